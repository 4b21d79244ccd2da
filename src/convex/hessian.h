/* An approximation of a linear model's Hessian, and its inverse, which is the preconditioner. It
 * starts as the bound on the Hessian that holds everywhere, and each refresh mixes in the Hessian
 * at a point. Calls that take an error are collective. */
#ifndef TGR_CONVEX_HESSIAN_H
#define TGR_CONVEX_HESSIAN_H

#include "convex/expansion.h"
#include "risk/moments.h"

typedef struct {
    tgr_row_sums *sums;
    tgr_scaling *scaling;
    const size_t *columns; /* the features of a block; NULL for all */
    bool fixed;            /* it is never refreshed, and serves a numeric step */
    bool single;           /* it serves iterates in f32 */
    double l1;
    double diagonal_share;      /* of the loss's part, under the diagonal form */
    tgr_preconditioner inverse; /* in doubles */

    /* The loss's part, as means over rows: for the diagonal form, the first two moments of the
     * features and the mean weight; otherwise Gram matrices, one for each pair of classes if the
     * form is whole. `spare` numbers follow, for a working set, so that one array holds all
     * that a checkpoint must. */
    double *state;
    size_t length, spare;

    double *diagonal; /* by coordinate, with the penalty */
} tgr_hessian;

/* Set `sums`, `scaling`, `l1` and `diagonal_share` first. Makes the bound and its inverse. `gram`
 * is the features' Gram matrix, or NULL. With an l1 penalty, a whole form keeps the matrix that it
 * inverts. Release the Hessian even after a failure. */
tgr_status tgr_hessian_init(tgr_hessian *hessian, tgr_form form, const double *gram,
                            tgr_error *error);
void tgr_hessian_release(tgr_hessian *hessian);

/* Expands at x and mixes in the Hessian there, in one sum. `*change` gets the largest
 * factor by which an entry of the inverse's diagonal moved. */
tgr_status tgr_hessian_refresh(tgr_hessian *hessian, tgr_expansion *at, const double *x,
                               tgr_refresh how, double *change, tgr_error *error);

/* The block for some features and the intercepts, at the expansion's point, of the Hessian that
 * `all` approximates. inverse.inverse holds it, for a proximal map, and inverse.matrix its inverse
 * if `inverted`. */
tgr_status tgr_hessian_block(tgr_hessian *block, const tgr_hessian *all, const tgr_expansion *at,
                             const size_t *columns, size_t count, double damping, bool inverted,
                             tgr_error *error);

/* The least share of the bound that a gradient method under an l1 penalty needs in a whole matrix
 * over so many features. Rows in a loss's linear tails have no curvature, and with few others left
 * the inverse would throw the nodes from one tail to the other. It is 0 for other losses. */
double tgr_least_damping(const tgr_hessian *hessian, size_t features);

/* Where coordinate i of a block lies among all parameters. */
size_t tgr_block_place(const tgr_hessian *block, size_t i);

/* Makes the inverse and the diagonal from `state`. */
tgr_status tgr_hessian_invert(tgr_hessian *hessian, tgr_error *error);

/* Inverts a matrix as that call does, with the same bits on all ranks. */
tgr_status tgr_invert_on_all_ranks(const tgr_host *host, double *matrix, size_t size,
                                   double least_pivot, double ridge, tgr_error *error);

/* Adds the l2 penalty's Hessian, for one output, to a matrix over the listed features, or over the
 * first `size` if `columns` is NULL. Entry (i, j) is at (i × row + j × column). */
tgr_status tgr_add_penalty_matrix(const tgr_risk *risk, const size_t *columns, size_t size,
                                  double *matrix, size_t row, size_t column, tgr_error *error);

/* A row with less than this share of its curvature unexplained by the others is redundant: a few
 * hundred times the rounding of a Gram matrix. */
#define TGR_REDUNDANT 1e-13

#endif
