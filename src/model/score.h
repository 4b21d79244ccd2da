/* Predictions from parameters, and how good they are. */
#ifndef TGR_MODEL_SCORE_H
#define TGR_MODEL_SCORE_H

#include "data/data.h"
#include "model/shape.h"
#include "trackgrad/model.h"

/* The numbers per row of that kind of prediction; 0 for the probabilities of a regression. */
size_t tgr_prediction_width(const tgr_shape *shape, tgr_prediction kind);

/* Predicts every row of a table, from parameters in the engine's layout. `*overflow` gets the first
 * row whose scores are not finite, or else the number of rows. */
tgr_status tgr_shape_predict(const tgr_shape *shape, const double *stored, const tgr_table *table,
                             tgr_prediction kind, int threads, double *result, size_t *overflow,
                             tgr_error *error);

/* Weighted sums over the rows: of the right classes or the squared errors, and of 1. */
typedef struct {
    double sum, weight;
} tgr_quality_sums;

tgr_quality_sums tgr_quality_sums_of(const tgr_data *data, const double *values);

/* The accuracy or the root-mean-square error. NaN for survival times, which have neither. */
double tgr_quality_of(const tgr_data *data, tgr_quality_sums sums);

#endif
