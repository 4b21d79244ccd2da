/* A trained model: its file, its parameters and its predictions. */
#ifndef TRACKGRAD_MODEL_H
#define TRACKGRAD_MODEL_H

#include "trackgrad/data.h"

/* It comes from tgr_run_model or from a file, and never changes, so threads may share it. */
typedef struct tgr_model tgr_model;

/* Reads a model's file, plain or compressed, or the model.json of a folder. The file is checked in
 * full, so it may come from anyone. */
TGR_API tgr_status tgr_model_load(const char *path, tgr_model **model, tgr_error *error);

/* Writes the model to `path`, whole or not at all. Loading gives back the same bits. */
TGR_API tgr_status tgr_model_save(const tgr_model *model, const char *path, tgr_error *error);

/* The same two with the file's text in memory. Free `*json` with tgr_text_free. */
TGR_API tgr_status tgr_model_from_json(const char *json, tgr_model **model, tgr_error *error);
TGR_API tgr_status tgr_model_to_json(const tgr_model *model, char **json, tgr_error *error);

/* NULL is fine. */
TGR_API void tgr_model_free(tgr_model *model);

/* All but the parameters and the encoding, as a JSON object for tgr_text_free.
 *
 *   model          "least-squares", "logistic", "softmax", "huber", "poisson", "cox", or such as
 *                  "mlp:128"
 *   intercept      whether each row of weights is followed by one
 *   widths         the number of features, of units in each hidden layer, and of outputs
 *   site_features  how many last features are the sites' intercepts; absent if none
 *   classes        the labels as written, in order; empty for regression
 *   feature_names  null if the features came as a matrix
 *   training       the run that made it, or null */
TGR_API tgr_status tgr_model_describe(const tgr_model *model, char **json, tgr_error *error);

/* The number of classes, which is 0 for regression. */
TGR_API size_t tgr_model_classes(const tgr_model *model);

/* The label of class `index` as the user wrote it, in UTF-8; NULL past the last. Valid as long as
 * the model is. */
TGR_API const char *tgr_model_label(const tgr_model *model, size_t index);

/* The number of parameters. */
TGR_API size_t tgr_model_dimension(const tgr_model *model);

/* Copies that many values, as tgr_run_mean lays them out: layer after layer, a row of weights per
 * output, each followed by its intercept. */
TGR_API void tgr_model_parameters(const tgr_model *model, double *parameters);

/* Rows to predict must be encoded as the training data was. Take them from a file with
 * tgr_model_read_data, or from memory by giving this encoding to tgr_data_from_arrays_like. It is
 * valid as long as the model is. */
TGR_API const tgr_encoding *tgr_model_encoding(const tgr_model *model);

/* Reads rows to predict. Columns are matched by name, labels are optional, and no row is dropped.
 * `options` may be NULL. */
TGR_API tgr_status tgr_model_read_data(const tgr_model *model, const char *path,
                                       const tgr_options *options, tgr_data **data,
                                       tgr_error *error);

typedef enum {
    TGR_PREDICT_VALUES = 0,       /* the value, or the index of the likeliest class */
    TGR_PREDICT_SCORES = 1,       /* the value, the margin of the second class, or all logits */
    TGR_PREDICT_PROBABILITIES = 2 /* of each class; refused for regression */
} tgr_prediction;

/* How many numbers of that kind a row gets. */
TGR_API size_t tgr_model_width(const tgr_model *model, tgr_prediction kind);

/* Fills `result` with tgr_data_rows × tgr_model_width numbers, row after row. Uses the option
 * `threads`; `options` may be NULL. Data under another encoding is refused. */
TGR_API tgr_status tgr_model_predict(const tgr_model *model, const tgr_data *data,
                                     tgr_prediction kind, const tgr_options *options,
                                     double *result, tgr_error *error);

/* Compares `values`, as TGR_PREDICT_VALUES gave them for `data`, with its labels: the accuracy as a
 * fraction, or for regression the root mean squared error. NaN if the data has no labels, or has
 * survival times. */
TGR_API double tgr_prediction_quality(const tgr_data *data, const double *values);

#endif
