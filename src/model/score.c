/* Predictions from parameters, and how good they are. */
#include "model/score.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/encoding.h"
#include "model/layers.h"
#include "model/wide_rows.h"

static const size_t THREADED_WORK = 10000000; /* multiply-adds that are worth starting threads */

size_t tgr_prediction_width(const tgr_shape *shape, tgr_prediction kind) {
    size_t outputs = shape->width[shape->layers];
    if (kind != TGR_PREDICT_PROBABILITIES)
        return kind == TGR_PREDICT_SCORES ? outputs : 1;
    return shape->loss->probabilities ? TGR_MAX(outputs, 2) : 0;
}

/* One row's prediction from its scores. Returns whether those are finite. */
static bool apply_link(const tgr_shape *shape, tgr_prediction kind, const double *scores,
                       double *result) {
    size_t outputs = shape->width[shape->layers];
    if (kind == TGR_PREDICT_PROBABILITIES)
        shape->loss->probabilities(scores, outputs, result);
    else if (kind == TGR_PREDICT_VALUES && shape->loss->predict)
        *result = shape->loss->predict(scores, outputs);
    else
        memcpy(result, scores, outputs * sizeof *result);
    bool finite = true;
    for (size_t k = 0; k < outputs; k++)
        finite = finite && isfinite(scores[k]);
    return finite;
}

tgr_status tgr_shape_predict(const tgr_shape *shape, const double *stored, const tgr_table *table,
                             tgr_prediction kind, int threads, double *result, size_t *overflow,
                             tgr_error *error) {
    /* A linear model's intercept may cancel a large offset, which takes doubles. */
    const tgr_kernels *kernels = tgr_best_kernels(shape->layers == 1 ? TGR_F64 : table->precision);
    size_t dimension = tgr_shape_offset(shape, shape->layers), first_bad = table->rows;
    size_t outputs = shape->width[shape->layers], width = tgr_prediction_width(shape, kind);
    void *x = tgr_aligned(dimension, kernels->size);
    if (!x)
        return tgr_no_memory(error);
    kernels->narrow(x, stored, dimension);
    bool ready = true;
#pragma omp parallel num_threads(threads) if (table->rows * dimension > THREADED_WORK) \
    reduction(&& : ready) reduction(min : first_bad)
    {
        tgr_layers layers;
        tgr_wide_rows wide = {0};
        double *scores = tgr_aligned(TGR_LAYER_ROWS, outputs * sizeof(double));
        ready = tgr_layers_init(&layers, shape, kernels, table->first != NULL) && scores;
#pragma omp for schedule(static)
        for (size_t begin = 0; begin < table->rows; begin += TGR_LAYER_ROWS) {
            tgr_rows rows = tgr_rows_of(table);
            rows.begin = begin;
            rows.count = TGR_MIN(TGR_LAYER_ROWS, table->rows - begin);
            if (kernels->precision != table->precision)
                ready = ready && tgr_widen_rows(&wide, table->precision, &rows);
            if (!ready)
                continue;
            kernels->widen(scores, tgr_layers_forward(&layers, &rows, x), rows.count * outputs);
            for (size_t r = 0; r < rows.count; r++)
                if (!apply_link(shape, kind, scores + r * outputs, result + (begin + r) * width))
                    first_bad = TGR_MIN(first_bad, begin + r);
        }
        tgr_layers_release(&layers);
        tgr_wide_rows_release(&wide);
        free(scores);
    }
    free(x);
    *overflow = first_bad;
    return ready ? TGR_OK : tgr_no_memory(error);
}

tgr_quality_sums tgr_quality_sums_of(const tgr_data *data, const double *values) {
    tgr_quality_sums sums = {0};
    for (size_t row = 0; row < data->table.rows; row++) {
        double miss = values[row] - data->target[row],
               weight = data->weight ? data->weight[row] : 1;
        sums.sum += weight * (data->classes ? miss == 0 : miss * miss);
        sums.weight += weight;
    }
    return sums;
}

double tgr_quality_of(const tgr_data *data, tgr_quality_sums sums) {
    if (data->encoding->extras[TGR_EXTRA_TIME])
        return NAN;
    return data->classes ? sums.sum / sums.weight : sqrt(sums.sum / sums.weight);
}
