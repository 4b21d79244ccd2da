/* Making, freeing and describing a trained model. */
#include "model/model.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"

tgr_status tgr_model_new(const tgr_shape *shape, const double *stored_parameters,
                         tgr_encoding *encoding, json_t *training, tgr_model **model,
                         tgr_error *error) {
    *model = NULL;
    size_t dimension = tgr_shape_offset(shape, shape->layers);
    for (size_t i = 0; i < dimension; i++)
        if (!isfinite(stored_parameters[i]))
            return tgr_fail(error, TGR_INVALID, "the model's parameters are not all finite");
    tgr_model *made = tgr_zeros(1, sizeof *made);
    double *stored = tgr_aligned(dimension, sizeof *stored);
    if (!made || !stored) {
        free(made);
        free(stored);
        return tgr_no_memory(error);
    }
    memcpy(stored, stored_parameters, dimension * sizeof *stored);
    *made = (tgr_model){*shape, stored, tgr_encoding_retain(encoding), json_incref(training)};
    *model = made;
    return TGR_OK;
}

void tgr_model_free(tgr_model *model) {
    if (!model)
        return;
    free(model->stored);
    tgr_encoding_free(model->encoding);
    json_decref(model->training);
    free(model);
}

json_t *tgr_model_description(const tgr_model *model) {
    char name[256];
    tgr_shape_name(&model->shape, name, sizeof name);
    json_t *widths = json_array();
    for (int layer = 0; layer <= model->shape.layers; layer++) {
        if (json_array_append_new(widths, json_integer((json_int_t)model->shape.width[layer]))) {
            json_decref(widths);
            return NULL;
        }
    }
    size_t sites = tgr_site_features(model->encoding);
    return json_pack("{s:s, s:b, s:o, s:o*, s:O, s:o, s:O?}", "model", name, "intercept",
                     model->shape.intercept, "widths", widths, "site_features",
                     sites ? json_integer((json_int_t)sites) : NULL, "classes",
                     model->encoding->class_names, "feature_names",
                     tgr_encoding_feature_names(model->encoding), "training", model->training);
}

tgr_status tgr_model_describe(const tgr_model *model, char **json, tgr_error *error) {
    return tgr_json_text(tgr_model_description(model), json, error);
}

size_t tgr_model_classes(const tgr_model *model) {
    return tgr_encoding_classes(model->encoding);
}

const char *tgr_model_label(const tgr_model *model, size_t index) {
    return tgr_encoding_class(model->encoding, index);
}

size_t tgr_model_dimension(const tgr_model *model) {
    return tgr_shape_offset(&model->shape, model->shape.layers);
}

void tgr_model_parameters(const tgr_model *model, double *parameters) {
    tgr_shape_export(&model->shape, model->stored, parameters);
}

const tgr_encoding *tgr_model_encoding(const tgr_model *model) {
    return model->encoding;
}
