/* Gram matrices: means over all rows of weight × u uᵀ, where u is a row's features less their
 * centre, followed by a 1 if the model has an intercept. */
#ifndef TGR_RISK_GRAM_H
#define TGR_RISK_GRAM_H

#include "risk/moments.h"

typedef struct {
    const double *centre; /* per feature; 0 where a sparse table has gaps */

    /* Only these features, in ascending order; NULL for all. */
    const size_t *columns;
    size_t column_count;
    const int32_t *places; /* left NULL: tgr_gram finds each feature's place among those */

    /* So many matrices, each with its own weights, which `weigh` writes TGR_LAYER_ROWS apart. It
     * may be NULL, for one matrix with weights of 1. */
    size_t matrices;
    tgr_row_weights *weigh;
    const void *context;

    /* If not NULL, by position: the one matrix is of these merges' contrasts of the rows, with
     * their curvature plus `damping` as weights. That is the Hessian of a stratified loss. */
    const tgr_merge *merges;
    double damping;
} tgr_gram_job;

/* Only the upper triangles of the square matrices are valid. Collective. */
tgr_status tgr_gram(tgr_row_sums *sums, const tgr_gram_job *job, double *grams, tgr_error *error);

/* The same as a rider of another sum, for all features. */
tgr_row_job tgr_gram_rows(const tgr_risk *risk, const tgr_gram_job *job, double *grams);

static inline double tgr_gram_entry(const double *gram, size_t size, size_t i, size_t j) {
    return i < j ? gram[i * size + j] : gram[j * size + i];
}

#endif
