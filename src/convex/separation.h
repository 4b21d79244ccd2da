/* Finding that a model without a penalty has no finite optimum. That is so if, along some
 * direction, no row's loss ever rises and some row's keeps falling. */
#ifndef TGR_CONVEX_SEPARATION_H
#define TGR_CONVEX_SEPARATION_H

#include "convex/hessian.h"

/* Follows Newton's method from 0, in doubles, until the curvature settles or the step is such a
 * direction. Then the certificate says so, and gets the features that the direction rests on. A
 * run's own x would not do, since it may have saturated those rows beyond seeing. It leaves the
 * expansion at another point. `*ray` gets the last point and then that direction, to free.
 * Collective. */
tgr_status tgr_find_separation(tgr_expansion *at, tgr_scaling *scaling,
                               tgr_certificate *certificate, double **ray, tgr_error *error);

#endif
