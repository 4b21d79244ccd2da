/* Working sets under an l1 penalty. */
#include "convex/working_set.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "precondition/prox.h"

/* The set doubles from this size, as in Celer and skglm. Its Hessian has at most that order. */
enum { LEAST_NEW = 24, MOST_PARAMETERS = 4096 };

/* A feature joins when its derivative passes l1. It is idle if that would stay under this share of
 * l1 at a weight of 0, even with so many times the present curvature, which rows that saturate
 * hide. */
static const double IDLE_SHARE = 0.8, HIDDEN_CURVATURE = 30;

/* A feature leaves only once, so that the set cannot go round in circles. */
enum { LEFT = -1, OUTSIDE, JOINED, JOINED_AGAIN };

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

/* How much a feature wants a weight, if each of its weights takes its own best step and the
 * intercepts follow. */
typedef struct {
    double gain; /* of f */
    bool used;   /* it has a weight now, or is a site's intercept */
    bool idle;
} appraisal;

static appraisal appraise(const tgr_expansion *at, const tgr_hessian *diagonal, size_t j) {
    const tgr_preconditioner *P = &diagonal->inverse;
    bool penalised = j < tgr_penalised_features(at->sums->risk);
    appraisal found = {.used = !penalised, .idle = true};
    double l1 = penalised ? diagonal->l1 : 0;
    for (size_t k = 0, at_j = j * P->outputs; k < P->outputs; k++, at_j++) {
        double x = at->x[at_j], g = at->gradient[at_j];
        if (P->centre)
            g -= ((const double *)P->centre)[j] * at->gradient[P->features * P->outputs + k];
        double least = x != 0 ? g + copysign(l1, x) : TGR_MAX(fabs(g) - l1, 0);
        found.gain += least * least * ((const double *)P->matrix)[at_j];
        double at_zero = fabs(g) + HIDDEN_CURVATURE * diagonal->diagonal[at_j] * fabs(x);
        found.idle = found.idle && at_zero < IDLE_SHARE * l1;
        found.used = found.used || x != 0;
    }
    return found;
}

/* Lists the features that have no weight and would gain from one. Those that have a weight go to
 * `features`, and `*in_use` counts them. */
static size_t list_candidates(const tgr_expansion *at, const tgr_hessian *diagonal,
                              candidate *candidates, size_t *features, size_t *in_use) {
    size_t count = 0;
    *in_use = 0;
    for (size_t j = 0; j < diagonal->inverse.features; j++) {
        appraisal found = appraise(at, diagonal, j);
        if (found.used)
            features[(*in_use)++] = j;
        else if (found.gain > 0)
            candidates[count++] = (candidate){found.gain, j};
    }
    return count;
}

static void join(double *member) {
    *member = *member == LEFT ? JOINED_AGAIN : JOINED;
}

/* Returns whether any feature outside the set would gain from a weight. */
static bool revise(const tgr_expansion *at, const tgr_hessian *diagonal, size_t small,
                   candidate *candidates, double *members) {
    size_t d = diagonal->inverse.features, size = 0, staying = 0, count = 0;
    for (size_t j = 0; j < d; j++)
        size += members[j] > 0;
    for (size_t j = 0; j < d; j++) {
        appraisal found = appraise(at, diagonal, j);
        if (members[j] == JOINED && found.idle && size <= small)
            members[j] = LEFT;
        else if (members[j] <= 0 && found.used && !found.idle) /* after a restart */
            join(&members[j]);
        else if (members[j] <= 0 && found.gain > 0 && !found.idle)
            candidates[count++] = (candidate){found.gain, j};
        staying += members[j] > 0;
    }
    /* Every member of a block slows each proximal step, so a small set grows by half only. */
    size_t joining = TGR_MIN(TGR_MAX(staying <= small ? staying / 2 : staying, LEAST_NEW), count);
    if (staying + small / 16 < small) /* it stays small while that leaves room for a fair number */
        joining = TGR_MIN(joining, small - staying);
    qsort(candidates, count, sizeof *candidates, by_gain);
    for (size_t k = 0; k < joining; k++)
        join(&members[candidates[k].feature]);
    return count > 0;
}

tgr_status tgr_revise_working_set(const tgr_expansion *at, const tgr_hessian *diagonal,
                                  size_t small, double *members, bool *grew, tgr_error *error) {
    candidate *candidates = tgr_aligned(diagonal->inverse.features, sizeof *candidates);
    tgr_status status = tgr_group_allocated(at->sums->risk->base.host.group, candidates, error);
    if (status == TGR_OK)
        *grew = revise(at, diagonal, small, candidates, members);
    free(candidates);
    return status;
}

/* If the features in use do not fit, those that gain most take their turn. */
static size_t choose_features(const tgr_expansion *at, const tgr_hessian *diagonal,
                              candidate *candidates, size_t *features) {
    const tgr_preconditioner *P = &diagonal->inverse;
    size_t most = TGR_MAX(MOST_PARAMETERS / P->outputs, 2) - 1, in_use = 0;
    size_t count = list_candidates(at, diagonal, candidates, features, &in_use);
    size_t wanted = TGR_MIN(TGR_MAX(in_use, LEAST_NEW), count);
    if (in_use + TGR_MIN(wanted, most / 8) > most) {
        for (size_t k = 0; k < in_use; k++)
            candidates[count++] =
                (candidate){appraise(at, diagonal, features[k]).gain, features[k]};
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
            x[i] = weight ? at->x[tgr_block_place(block, i)] : 0;
            gradient[i] = at->gradient[tgr_block_place(block, i)];
            penalty[i] =
                tgr_block_place(block, i) < tgr_penalised_weights(at->sums->risk) ? block->l1 : 0;
        }
        if (P->centre)
            tgr_centre(P, gradient);
        tgr_minimise_lasso(P, penalty, x, gradient, scratch, next);
        tgr_axpby(P->kernels, next, 1, next, -1, x, d);
        if (P->centre)
            tgr_uncentre(P, next);
        for (size_t i = 0; i < d; i++)
            move[tgr_block_place(block, i)] = next[i];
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
        status = tgr_hessian_block(&block, diagonal, at, features, count, damping, false, error);
        if (status == TGR_OK)
            status = solve_block(at, &block, move, error);
    }
    tgr_hessian_release(&block);
    free(candidates);
    free(features);
    return status;
}
