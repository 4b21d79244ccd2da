/* Under an l1 penalty, which coordinates are free, and with which signs. A proximal step from x
 * decides; the other coordinates belong at 0. */
#ifndef TGR_CONVEX_FREE_SET_H
#define TGR_CONVEX_FREE_SET_H

#include "convex/hessian.h"

typedef struct {
    const tgr_hessian *hessian;
    double *penalty; /* the l1 weight by coordinate */
    double *next; /* where the proximal step ends. A penalised coordinate is free unless it is 0 */
    double *work, *prox_scratch;
    tgr_preconditioner restricted; /* the Hessian's inverse on the free set, and 0 off it */
} tgr_free_set;

/* Release it even after a failure. */
bool tgr_free_set_init(tgr_free_set *set, const tgr_hessian *hessian, double l1);
void tgr_free_set_release(tgr_free_set *set);

/* `gradient` is that of the smooth part at x. A diagonal preconditioner takes the given step, and a
 * whole one Newton's. */
void tgr_free_set_find(tgr_free_set *set, const double *x, const double *gradient, double step);

/* Makes `restricted` for the set that was found. Collective if the form is whole. */
tgr_status tgr_free_set_restrict(tgr_free_set *set, tgr_error *error);

static inline bool tgr_is_free(const tgr_free_set *set, size_t j) {
    return set->penalty[j] == 0 || set->next[j] != 0;
}

/* The l1 penalty's derivative at a free coordinate, and 0 at any other. */
static inline double tgr_free_set_pull(const tgr_free_set *set, size_t j) {
    return set->next[j] > 0 ? set->penalty[j] : set->next[j] < 0 ? -set->penalty[j] : 0;
}

/* An estimate of f(x) − f*, from the set that was found at x. */
double tgr_free_set_gap(tgr_free_set *set, const double *x, const double *gradient);

#endif
