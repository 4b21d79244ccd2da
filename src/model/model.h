/* A trained model: a shape, its parameters, and how data became its features. */
#ifndef TGR_MODEL_MODEL_H
#define TGR_MODEL_MODEL_H

#include "data/encoding.h"
#include "model/shape.h"
#include "trackgrad/model.h"

/* The "format" and "version" of the model's file, which docs/model-file.md describes. */
#define TGR_MODEL_FORMAT "trackgrad-model"
#define TGR_POINT_FORMAT "trackgrad-point" /* just x̄, from a run without data */
enum { TGR_MODEL_VERSION = 2 };

struct tgr_model {
    tgr_shape shape;
    double *stored; /* the parameters, in the engine's layout */
    tgr_encoding *encoding;
    json_t *training; /* an object that says how it was trained, or NULL */
};

/* Copies the parameters, and retains `encoding` and `training`. */
tgr_status tgr_model_new(const tgr_shape *shape, const double *stored_parameters,
                         tgr_encoding *encoding, json_t *training, tgr_model **model,
                         tgr_error *error);

/* Refuses data under another encoding. */
tgr_status tgr_model_check_encoding(const tgr_model *model, const tgr_data *data, tgr_error *error);

/* What tgr_model_describe gives, as a new object; NULL without memory. */
json_t *tgr_model_description(const tgr_model *model);

#endif
