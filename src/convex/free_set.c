/* Under an l1 penalty, which coordinates are free. */
#include "convex/free_set.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "precondition/prox.h"

bool tgr_free_set_init(tgr_free_set *set, const tgr_hessian *hessian, double l1) {
    const tgr_preconditioner *P = &hessian->inverse;
    size_t d = P->dimension, stride = tgr_round_up(d, 8);
    *set = (tgr_free_set){.hessian = hessian,
                          .penalty = tgr_zeros(4 * stride, sizeof(double)),
                          .prox_scratch = tgr_zeros(tgr_prox_scratch_bytes(P), 1),
                          .restricted = *P};
    set->restricted.matrix = tgr_aligned(P->entries, sizeof(double));
    if (!set->penalty || !set->prox_scratch || !set->restricted.matrix)
        return false;
    set->next = set->penalty + stride;
    set->work = set->next + stride;
    P->kernels->fill(set->penalty, l1, tgr_penalised_weights(hessian->sums->risk));
    return true;
}

void tgr_free_set_release(tgr_free_set *set) {
    free(set->penalty); /* and with it the other vectors */
    free(set->prox_scratch);
    free(set->restricted.matrix);
}

void tgr_free_set_find(tgr_free_set *set, const double *x, const double *gradient, double step) {
    const tgr_preconditioner *P = &set->hessian->inverse;
    size_t d = P->dimension;
    double *copy = set->work, *target = copy + d;
    step = P->form == TGR_WHOLE ? 1 : step;
    memcpy(copy, gradient, d * sizeof(double));
    tgr_precondition(P, copy, 1, target);
    tgr_axpby(P->kernels, target, 1, x, -step, target, d);
    tgr_prox(&(tgr_lasso){P, set->penalty, x}, step, target, set->prox_scratch, set->next);
}

static void restrict_diagonal(tgr_free_set *set) {
    const tgr_preconditioner *P = &set->hessian->inverse;
    for (size_t j = 0; j < P->dimension; j++)
        ((double *)set->restricted.matrix)[j] = tgr_is_free(set, j) ? ((double *)P->matrix)[j] : 0;
}

tgr_status tgr_free_set_restrict(tgr_free_set *set, tgr_error *error) {
    const tgr_preconditioner *P = &set->hessian->inverse;
    if (P->form == TGR_DIAGONAL) {
        restrict_diagonal(set);
        return TGR_OK;
    }
    size_t d = P->dimension;
    double *matrix = set->restricted.matrix;
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            matrix[i * d + j] =
                tgr_is_free(set, i) && tgr_is_free(set, j) ? P->inverse[i * d + j] : 0;
    for (size_t j = 0; j < d; j++) /* without the ridge, which must not pass for curvature */
        matrix[j * d + j] = tgr_is_free(set, j) ? set->hessian->diagonal[j] : 0;
    return tgr_invert_on_all_ranks(&set->hessian->sums->risk->base.host, matrix, d, TGR_REDUNDANT,
                                   0, error);
}

/* What the proximal Newton step gains to first order. */
static double newton_gain(const tgr_free_set *set, const double *x, const double *gradient) {
    double gain = 0;
    for (size_t j = 0; j < set->restricted.dimension; j++)
        gain += gradient[j] * (x[j] - set->next[j]) +
                set->penalty[j] * (fabs(x[j]) - fabs(set->next[j]));
    return fabs(gain);
}

double tgr_free_set_gap(tgr_free_set *set, const double *x, const double *gradient) {
    const tgr_preconditioner *P = &set->restricted;
    if (P->form == TGR_WHOLE)
        return newton_gain(set, x, gradient);
    size_t d = P->dimension;
    double *reduced = set->work, *move = reduced + d, misplaced = 0;
    for (size_t j = 0; j < d; j++) { /* the cost of weights that belong at 0, or past it */
        double pull = tgr_free_set_pull(set, j);
        reduced[j] = gradient[j] + pull;
        misplaced += tgr_is_free(set, j) ? set->penalty[j] * fabs(x[j]) - pull * x[j]
                                         : (set->penalty[j] + fabs(gradient[j])) * fabs(x[j]);
    }
    restrict_diagonal(set);
    return misplaced + tgr_preconditioned_squares(P, reduced, move) / 2;
}
