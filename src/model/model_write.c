/* Writing the model's file. The weights go straight to the stream, one output a line, since a JSON
 * tree of them would take six times their memory. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "model/model.h"

/* Writes `count` numbers that lie `stride` apart. */
static void write_numbers(FILE *file, const double *numbers, size_t count, size_t stride) {
    fputc('[', file);
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i * stride];
        fputs(i ? ", " : "", file);
        if (number == 0) /* "-0" would be read as an integer, and lose its sign */
            fputs(signbit(number) ? "-0.0" : "0", file);
        else
            fputs(tgr_number(number).text, file);
    }
    fputc(']', file);
}

/* `rows` is the layer in the users' layout. */
static void write_layer(FILE *file, const tgr_shape *shape, int layer, const double *rows) {
    size_t inputs = shape->width[layer], outputs = shape->width[layer + 1];
    size_t row_length = inputs + shape->intercept;
    fputs("    {\n      \"weights\": [", file);
    for (size_t output = 0; output < outputs; output++) {
        fputs(output ? ",\n        " : "\n        ", file);
        write_numbers(file, rows + output * row_length, inputs, 1);
    }
    fputs("\n      ]", file);
    if (shape->intercept) {
        fputs(",\n      \"intercepts\": ", file);
        write_numbers(file, rows + inputs, outputs, row_length);
    }
    fputs(layer + 1 < shape->layers ? "\n    },\n" : "\n    }\n", file);
}

/* Everything but the layers, as the text of an object. */
static tgr_status head_text(const tgr_model *model, char **text, tgr_error *error) {
    json_t *head =
        json_pack("{s:s, s:i}", "format", TGR_MODEL_FORMAT, "version", TGR_MODEL_VERSION);
    if (json_object_update_new(head, tgr_model_description(model)) != 0 ||
        json_object_set_new(head, "encoding", tgr_encoding_to_json(model->encoding)) != 0) {
        json_decref(head);
        return tgr_no_memory(error);
    }
    return tgr_json_text(head, text, error);
}

/* Faults of the stream are left for the caller to find. */
static tgr_status write_model(FILE *file, const tgr_model *model, tgr_error *error) {
    char *head = NULL;
    double *shown = tgr_zeros(tgr_model_dimension(model), sizeof *shown);
    tgr_status status = shown ? head_text(model, &head, error) : tgr_no_memory(error);
    if (status == TGR_OK) {
        tgr_model_parameters(model, shown);
        *strrchr(head, '\n') = '\0'; /* leaves the object open */
        fprintf(file, "%s,\n  \"layers\": [\n", head);
        for (int layer = 0; layer < model->shape.layers; layer++)
            write_layer(file, &model->shape, layer, shown + tgr_shape_offset(&model->shape, layer));
        fputs("  ]\n}\n", file);
    }
    tgr_text_free(head);
    free(shown);
    return status;
}

tgr_status tgr_model_save(const tgr_model *model, const char *path, tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, NULL, path, error));
    tgr_status status = write_model(output.file, model, error);
    if (status == TGR_OK)
        status = tgr_output_commit(&output, error);
    tgr_output_discard(&output);
    return status;
}

tgr_status tgr_model_to_json(const tgr_model *model, char **json, tgr_error *error) {
    size_t size = 0;
    *json = NULL;
    FILE *file = open_memstream(json, &size);
    if (!file)
        return tgr_no_memory(error);
    tgr_status status = write_model(file, model, error);
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        status = tgr_no_memory(error);
    if (status != TGR_OK) {
        tgr_text_free(*json);
        *json = NULL;
    }
    return status;
}
