/* The form of a model, and where its parameters lie. */
#include "model/shape.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "kernel/kernel.h"

static const double MOST_PARAMETERS = 2e9;

static tgr_status parse_hidden_layers(const char *list, tgr_shape *shape, tgr_error *error) {
    for (const char *next = *list ? list : "128";; next++) {
        char *end = NULL;
        double width = tgr_strtod(next, &end);
        if (!(width >= 1 && width <= 1e6) || width != (double)(size_t)width || !strchr(",", *end))
            return tgr_fail(error, TGR_INVALID,
                            "mlp takes layer widths from 1 to 1000000, as in mlp:128,64, not '%s'",
                            list);
        if (shape->layers == TGR_MAX_LAYERS)
            return tgr_fail(error, TGR_INVALID, "mlp has a limit of %d hidden layers",
                            TGR_MAX_LAYERS - 1);
        shape->width[shape->layers++] = (size_t)width;
        if (*end == '\0')
            return TGR_OK;
        next = end;
    }
}

static tgr_status parse_linear(const char *model, size_t classes, tgr_shape *shape,
                               tgr_error *error) {
    if (strcmp(model, "auto") == 0)
        return TGR_OK;
    const tgr_loss *loss = shape->loss = tgr_loss_named(model);
    const char *parameter = loss ? tgr_after_name(model, loss->name) : "";
    if (!loss || (*parameter && loss->parameter == 0))
        return tgr_fail(error, TGR_INVALID, "--model takes auto, %s or mlp:WIDTH, not '%s'",
                        tgr_loss_names(NULL, ", ").text, model);
    shape->parameter = loss->parameter;
    shape->intercept = shape->intercept && !loss->stratified; /* the baseline hazard absorbs it */
    if (*parameter && !(tgr_parse_real(parameter, &shape->parameter) && shape->parameter > 0))
        return tgr_fail(error, TGR_INVALID,
                        "--model %s takes a positive number, as in %s:2, not '%s'", loss->name,
                        loss->name, parameter);
    if ((loss->task == TGR_REGRESSION) != (classes == 0))
        return tgr_fail(error, TGR_INVALID,
                        "%s does not fit labels that were read as %s: choose another --model, or "
                        "another --task",
                        model, classes ? "classes" : "values");
    if (loss->task == TGR_BINARY && classes != 2)
        return tgr_fail(error, TGR_INVALID,
                        "%s needs 2 classes, and the data has %zu: use --model softmax, or "
                        "--positive",
                        model, classes);
    return TGR_OK;
}

tgr_status tgr_shape_parse(const char *model, size_t features, size_t classes, bool intercept,
                           tgr_shape *shape, tgr_error *error) {
    *shape = (tgr_shape){.layers = 1, .width = {features}, .intercept = intercept};
    if (classes == 1)
        return tgr_fail(error, TGR_INVALID,
                        "every row has the same label, so there is nothing to learn");
    shape->loss = tgr_default_loss(classes);
    const char *hidden = tgr_after_name(model, "mlp");
    TGR_TRY(hidden ? parse_hidden_layers(hidden, shape, error)
                   : parse_linear(model, classes, shape, error));
    shape->width[shape->layers] = shape->loss->task == TGR_MULTICLASS ? classes : 1;

    double parameters = 0;
    for (int layer = 0; layer < shape->layers; layer++)
        parameters += ((double)shape->width[layer] + intercept) * (double)shape->width[layer + 1];
    if (features == 0)
        return tgr_fail(error, TGR_INVALID, "the data has no features");
    if (parameters > MOST_PARAMETERS)
        return tgr_fail(error, TGR_INVALID,
                        "the model has %.3g parameters, past the limit of %.0e: use fewer features "
                        "or narrower layers",
                        parameters, MOST_PARAMETERS);
    return TGR_OK;
}

void tgr_shape_name(const tgr_shape *shape, char *name, size_t size) {
    tgr_format(name, size, "%s", shape->layers > 1 ? "mlp" : shape->loss->name);
    if (shape->parameter != shape->loss->parameter)
        tgr_append(name, size, ":", "%s", tgr_number(shape->parameter).text);
    for (int layer = 1; layer < shape->layers; layer++)
        tgr_append(name, size, layer == 1 ? ":" : ",", "%zu", shape->width[layer]);
}

size_t tgr_shape_offset(const tgr_shape *shape, int layer) {
    size_t offset = 0;
    for (int earlier = 0; earlier < layer; earlier++)
        offset += (shape->width[earlier] + shape->intercept) * shape->width[earlier + 1];
    return offset;
}

static void transpose_layers(const tgr_shape *shape, bool from_stored, const double *from,
                             double *to) {
    for (int layer = 0; layer < shape->layers; layer++) {
        size_t inputs = shape->width[layer] + shape->intercept, outputs = shape->width[layer + 1];
        size_t offset = tgr_shape_offset(shape, layer);
        tgr_best_kernels(TGR_F64)->transpose(to + offset, from + offset,
                                             from_stored ? inputs : outputs,
                                             from_stored ? outputs : inputs);
    }
}

void tgr_shape_export(const tgr_shape *shape, const double *stored, double *shown) {
    transpose_layers(shape, true, stored, shown);
}

void tgr_shape_import(const tgr_shape *shape, const double *shown, double *stored) {
    transpose_layers(shape, false, shown, stored);
}
