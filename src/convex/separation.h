/* Finding that a model without a penalty has no finite optimum. That is so if, along some
 * direction, no row's loss ever rises and some row's keeps falling. */
#ifndef TGR_CONVEX_SEPARATION_H
#define TGR_CONVEX_SEPARATION_H

#include "convex/hessian.h"

/* Start with zeros. */
typedef struct {
    double *x, *direction; /* where the search is; and at its end, the direction if it found one */
    double share;       /* of the step that led to x, as tgr_newton_memory has it; 0 at the start */
    bool arrived, done; /* at the steps that must be tested; at the end */
    tgr_certificate certificate;
} tgr_separation;

/* A run of Newton's method in doubles, with the whole Hessian, takes the steps that the search
 * would. Given each of them in turn, the search goes along until it has something to test.
 * Collective. */
tgr_status tgr_separation_follow(tgr_separation *search, const tgr_risk *risk, const double *x,
                                 double share, tgr_error *error);

/* Follows Newton's method, in doubles, until the curvature settles or the step is such a direction.
 * Then the certificate says so, and gets the features that the direction rests on. A run's last x
 * would not do, since it may have saturated those rows beyond seeing. It leaves the expansion at
 * another point. Collective. */
tgr_status tgr_find_separation(tgr_separation *search, tgr_expansion *at, tgr_scaling *scaling,
                               tgr_error *error);
void tgr_separation_release(tgr_separation *search);

#endif
