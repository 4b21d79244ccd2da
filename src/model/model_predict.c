/* Predictions of a trained model. */
#include <math.h>

#include "base/error.h"

#include "io/data_file.h"
#include "model/model.h"
#include "model/score.h"
#include "options/settings.h"

tgr_status tgr_model_read_data(const tgr_model *model, const char *path, const tgr_options *options,
                               tgr_data **data, tgr_error *error) {
    return tgr_data_read_like(path, model->encoding, options, false, data, error);
}

size_t tgr_model_width(const tgr_model *model, tgr_prediction kind) {
    return tgr_prediction_width(&model->shape, kind);
}

tgr_status tgr_model_check_encoding(const tgr_model *model, const tgr_data *data,
                                    tgr_error *error) {
    if (data->encoding == model->encoding)
        return TGR_OK;
    json_t *ours = tgr_encoding_to_json(model->encoding);
    json_t *theirs = tgr_encoding_to_json(data->encoding);
    bool same = json_equal(ours, theirs);
    json_decref(ours);
    json_decref(theirs);
    if (same)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "the data is not encoded as the model's was: make it with tgr_model_read_data "
                    "or tgr_data_from_arrays_like");
}

tgr_status tgr_model_predict(const tgr_model *model, const tgr_data *data, tgr_prediction kind,
                             const tgr_options *options, double *result, tgr_error *error) {
    size_t width = tgr_model_width(model, kind);
    if (width == 0)
        return tgr_fail(error, TGR_INVALID,
                        "a regression model has no probabilities: ask for its values or scores");
    TGR_TRY(tgr_model_check_encoding(model, data, error));
    size_t overflow = 0;
    TGR_TRY(tgr_shape_predict(&model->shape, model->stored, &data->table, kind,
                              tgr_thread_limit(options), result, &overflow, error));
    for (size_t r = 0; data->exposure && model->shape.loss->counts_events && r < overflow; r++) {
        result[r] = kind == TGR_PREDICT_SCORES ? result[r] + log(data->exposure[r])
                                               : result[r] * data->exposure[r];
    }
    for (size_t r = 0; model->shape.loss->counts_events && r < overflow; r++)
        overflow = isfinite(result[r]) ? overflow : r;
    if (overflow < data->table.rows)
        return tgr_fail(
            error, TGR_INVALID,
            "the prediction for row %zu overflows: look for enormous values in that row",
            overflow + 1);
    return TGR_OK;
}

double tgr_prediction_quality(const tgr_data *data, const double *values) {
    return data->target ? tgr_quality_of(data, tgr_quality_sums_of(data, values)) : NAN;
}
