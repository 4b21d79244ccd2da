/* The second-order expansion of a linear model's objective about a point, in doubles and without
 * the l1 penalty. It keeps each row's curvature, so that products with the Hessian need no loss.
 * Calls that take an error are collective. */
#ifndef TGR_CONVEX_EXPANSION_H
#define TGR_CONVEX_EXPANSION_H

#include "linalg/conjugate_gradients.h"
#include "risk/row_sums.h"

/* Set `sums` and leave the rest zero. Memory is taken at the first expansion. */
typedef struct {
    tgr_row_sums *sums;
    double *x, *gradient, value;
    double *curvature; /* rows × outputs: the h of tgr_loss, by position */
    double *work;      /* a vector */
    bool valid;

    /* Under a stratified loss, by position. The merges give the Hessian, and `curvature` is only a
     * bound on its diagonal. `derivatives` include the rows' weights, and `moves` is a workspace.
     */
    tgr_merge *merges;
    double *derivatives, *moves;
} tgr_expansion;

void tgr_expansion_release(tgr_expansion *expansion);

/* Takes that memory now, if it has not been taken. */
tgr_status tgr_expansion_allocate(tgr_expansion *expansion, tgr_error *error);

/* Sums nothing anew if x is the point of the last call. `rider`, which may be NULL, is summed in
 * any case, and may read the rows' curvature at x. */
tgr_status tgr_expand(tgr_expansion *expansion, const double *x, const tgr_row_job *rider,
                      tgr_error *error);

/* Of the weights that have a penalty. */
double tgr_l1_norm(const tgr_risk *risk, const double *x);

/* f at the expansion's point, with an l1 penalty of that weight. */
double tgr_penalised_value(const tgr_expansion *expansion, double l1);

/* Conjugate gradients on the Hessian there, with a preconditioner in doubles. `copy` is a vector.
 */
typedef struct {
    tgr_expansion *at;
    const tgr_preconditioner *P;
    double *copy;
} tgr_newton_system;
tgr_cg tgr_newton_cg(tgr_newton_system *system, double *solution, double *residual, double *work);

/* The part of a product with the Hessian that a node adds, without the l2 penalty. */
typedef struct {
    const tgr_expansion *expansion;
    const double *v;
} tgr_hessian_product;
void tgr_add_hessian_product(const void *product, tgr_row_worker *worker, int32_t node,
                             double *sum);

/* A chunk's derivatives at x, without their weights, written over its scores in the workspace.
 * `scores` gets a copy of those, and `*loss` the weighted losses unless it is NULL. */
double *tgr_chunk_derivatives(const tgr_chunk *chunk, const double *x, double *scores,
                              double *loss);

/* Row r of a chunk, as its loss sees it. */
static inline tgr_loss_point tgr_chunk_point(const tgr_chunk *chunk, const double *scores,
                                             const double *derivatives, size_t r) {
    size_t outputs = chunk->worker->risk->spec.shape.width[1];
    return (tgr_loss_point){scores + r * outputs, derivatives + r * outputs, outputs,
                            ((const double *)chunk->model.target)[r], chunk->model.parameter};
}

/* v = (a row's Hessian in its scores) × v, where h is the row's curvature. */
void tgr_row_hessian_times(const double *h, size_t outputs, double *v);

/* The diagonal of that Hessian. With several outputs, the other entries are −h_k h_l. */
void tgr_row_hessian_diagonal(const double *h, size_t outputs, double *diagonal);

#endif
