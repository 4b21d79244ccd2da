/* The form of a model, and where its parameters lie.
 *
 * Every model is a stack of layers with ReLU between them; a linear model has one. The engine
 * stores a layer as inputs × outputs weights followed by its biases, so that kernels run along the
 * outputs. Users see the transpose: a row of weights per output, each followed by its bias. */
#ifndef TGR_MODEL_SHAPE_H
#define TGR_MODEL_SHAPE_H

#include "data/table.h"
#include "loss/loss.h"

enum { TGR_MAX_LAYERS = 16 };

typedef struct {
    const tgr_loss *loss;
    double parameter; /* of the loss */
    int layers;
    size_t width[TGR_MAX_LAYERS + 1]; /* the features, each hidden layer, the outputs */
    bool intercept;
} tgr_shape;

/* From the option `model`, for data with that many features and classes (0 for regression). */
tgr_status tgr_shape_parse(const char *model, size_t features, size_t classes, bool intercept,
                           tgr_shape *shape, tgr_error *error);

/* The name that tgr_shape_parse reads, such as "logistic" or "mlp:128". */
void tgr_shape_name(const tgr_shape *shape, char *name, size_t size);

/* The part of a mean loss that says how well the model fits. A loss with linear tails can be
 * almost all one outlier's, which no model changes, so it counts only up to ½ (10 δ)², where δ is
 * its parameter.
 */
static inline double tgr_shape_loss_scale(const tgr_shape *shape, double value) {
    double most = 50 * shape->parameter * shape->parameter;
    return shape->loss->linear_tails && value > most ? most : value;
}

/* Whether the model is linear, with one score. */
static inline bool tgr_shape_is_scalar(const tgr_shape *shape) {
    return shape->layers == 1 && shape->width[1] == 1;
}

/* Whether adding a constant to a feature leaves the best fit as it is. */
static inline bool tgr_shape_absorbs_shifts(const tgr_shape *shape) {
    return shape->intercept || shape->loss->stratified;
}

/* Where a layer's parameters start. For layer == shape->layers, the number of parameters. */
size_t tgr_shape_offset(const tgr_shape *shape, int layer);

/* Rows with this model's loss, for the kernels. `target` has an entry per row of their table. */
static inline tgr_linear tgr_shape_loss_on(const tgr_shape *shape, tgr_rows rows,
                                           const void *target, double weight) {
    return (tgr_linear){.rows = rows,
                        .target = target,
                        .loss = shape->loss->kernel,
                        .evaluate = shape->loss->evaluate,
                        .parameter = shape->parameter,
                        .intercept = shape->intercept,
                        .weight = weight};
}

/* Convert between the engine's layout and the users'. The arrays must not overlap. */
void tgr_shape_export(const tgr_shape *shape, const double *stored, double *shown);
void tgr_shape_import(const tgr_shape *shape, const double *shown, double *stored);

#endif
