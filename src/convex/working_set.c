/* Working sets under an l1 penalty. */
#include "convex/working_set.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "precondition/prox.h"

/* The set doubles from this size, as in Celer and skglm. Its Hessian has at most that order. */
enum { LEAST_NEW = 24, MOST_PARAMETERS = 4096 };

typedef struct {
    double gain;
    size_t feature;
} candidate;

static int by_gain(const void *a, const void *b) {
    const candidate *first = a, *second = b;
    if (first->gain != second->gain)
        return first->gain > second->gain ? -1 : 1;
    return first->feature < second->feature ? -1 : 1;
}

static int by_number(const void *a, const void *b) {
    return *(const size_t *)a < *(const size_t *)b ? -1 : 1;
}

/* What f gains if feature j's weights each take their own best step, with the intercepts following.
 * `*used` says whether it has a weight now, or is a site's intercept. */
static double gain_of(const tgr_expansion *at, const tgr_hessian *diagonal, size_t j, bool *used) {
    const tgr_preconditioner *P = &diagonal->inverse;
    double gain = 0;
    *used = j >= tgr_penalised_features(at->sums->risk);
    double l1 = *used ? 0 : diagonal->l1;
    for (size_t k = 0, at_j = j * P->outputs; k < P->outputs; k++, at_j++) {
        double x = at->x[at_j], g = at->gradient[at_j];
        if (P->centre)
            g -= ((const double *)P->centre)[j] * at->gradient[P->features * P->outputs + k];
        double least = x != 0 ? g + copysign(l1, x) : TGR_MAX(fabs(g) - l1, 0);
        gain += least * least * ((const double *)P->matrix)[at_j];
        *used = *used || x != 0;
    }
    return gain;
}

/* Lists the features that would gain from a weight and are not among the members, if those are
 * given, or else have none. The others go to `features`, and `*in_use` counts them. */
static size_t list_candidates(const tgr_expansion *at, const tgr_hessian *diagonal,
                              const double *members, candidate *candidates, size_t *features,
                              size_t *in_use) {
    size_t count = 0;
    *in_use = 0;
    for (size_t j = 0; j < diagonal->inverse.features; j++) {
        bool used = false;
        double gain = gain_of(at, diagonal, j, &used);
        if (used || (members && members[j] > 0))
            features[(*in_use)++] = j;
        else if (gain > 0)
            candidates[count++] = (candidate){gain, j};
    }
    return count;
}

tgr_status tgr_grow_working_set(const tgr_expansion *at, const tgr_hessian *diagonal,
                                double *members, bool *grew, tgr_error *error) {
    size_t d = diagonal->inverse.features, in_use = 0;
    candidate *candidates = tgr_aligned(d, sizeof *candidates);
    size_t *features = tgr_aligned(d, sizeof *features);
    tgr_status status =
        tgr_group_allocated(at->sums->risk->base.host.group, candidates && features, error);
    if (status == TGR_OK) {
        size_t count = list_candidates(at, diagonal, members, candidates, features, &in_use);
        qsort(candidates, count, sizeof *candidates, by_gain);
        for (size_t k = 0; k < in_use; k++)
            members[features[k]] = 1;
        for (size_t k = 0; k < TGR_MIN(TGR_MAX(in_use, LEAST_NEW), count); k++)
            members[candidates[k].feature] = 1;
        *grew = count > 0;
    }
    free(candidates);
    free(features);
    return status;
}

/* If the features in use do not fit, those that gain most take their turn. */
static size_t choose_features(const tgr_expansion *at, const tgr_hessian *diagonal,
                              candidate *candidates, size_t *features) {
    const tgr_preconditioner *P = &diagonal->inverse;
    size_t most = TGR_MAX(MOST_PARAMETERS / P->outputs, 2) - 1, in_use = 0;
    size_t count = list_candidates(at, diagonal, NULL, candidates, features, &in_use);
    size_t wanted = TGR_MIN(TGR_MAX(in_use, LEAST_NEW), count);
    if (in_use + TGR_MIN(wanted, most / 8) > most) {
        for (size_t k = 0; k < in_use; k++)
            candidates[count++] =
                (candidate){gain_of(at, diagonal, features[k], &(bool){false}), features[k]};
        in_use = 0;
        wanted = count;
    }
    qsort(candidates, count, sizeof *candidates, by_gain);
    size_t size = TGR_MIN(in_use + wanted, most);
    for (size_t k = in_use; k < size; k++)
        features[k] = candidates[k - in_use].feature;
    qsort(features, size, sizeof *features, by_number);
    return size;
}

/* Where entry i of the block lies among all parameters. */
static size_t place_of(const tgr_hessian *block, size_t i) {
    const tgr_preconditioner *P = &block->inverse;
    size_t input = i / P->outputs;
    return (input < P->features ? block->columns[input] : block->sums->risk->table.columns) *
               P->outputs +
           i % P->outputs;
}

/* The block's matrix is in centred variables, and so is the program. */
static tgr_status solve_block(const tgr_expansion *at, const tgr_hessian *block, double *move,
                              tgr_error *error) {
    const tgr_preconditioner *P = &block->inverse;
    size_t d = P->dimension;
    double *x = tgr_zeros(4 * d, sizeof(double));
    void *scratch = tgr_zeros(tgr_prox_scratch_bytes(P), 1);
    tgr_status status = tgr_group_allocated(at->sums->risk->base.host.group, x && scratch, error);
    if (status == TGR_OK) {
        double *gradient = x + d, *penalty = gradient + d, *next = penalty + d;
        for (size_t i = 0; i < d; i++) {
            bool weight = i < P->features * P->outputs;
            x[i] = weight ? at->x[place_of(block, i)] : 0;
            gradient[i] = at->gradient[place_of(block, i)];
            penalty[i] = place_of(block, i) < tgr_penalised_weights(at->sums->risk) ? block->l1 : 0;
        }
        if (P->centre)
            tgr_centre(P, gradient);
        tgr_minimise_lasso(P, penalty, x, gradient, scratch, next);
        tgr_axpby(P->kernels, next, 1, next, -1, x, d);
        if (P->centre)
            tgr_uncentre(P, next);
        for (size_t i = 0; i < d; i++)
            move[place_of(block, i)] = next[i];
    }
    free(x);
    free(scratch);
    return status;
}

tgr_status tgr_working_set_step(const tgr_expansion *at, const tgr_hessian *diagonal,
                                double damping, double *move, tgr_error *error) {
    const tgr_preconditioner *P = &diagonal->inverse;
    candidate *candidates = tgr_aligned(P->features, sizeof *candidates);
    size_t *features = tgr_aligned(P->features, sizeof *features);
    tgr_hessian block = {0};
    memset(move, 0, P->dimension * sizeof(double));
    tgr_status status =
        tgr_group_allocated(at->sums->risk->base.host.group, candidates && features, error);
    size_t count = status == TGR_OK ? choose_features(at, diagonal, candidates, features) : 0;
    if (status == TGR_OK && (count > 0 || P->centre)) {
        status = tgr_hessian_block(&block, diagonal, at, features, count, damping, error);
        if (status == TGR_OK)
            status = solve_block(at, &block, move, error);
    }
    tgr_hessian_release(&block);
    free(candidates);
    free(features);
    return status;
}
