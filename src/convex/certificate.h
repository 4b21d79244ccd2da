/* Proving how near a linear model is to its optimum. Conjugate gradients look for Newton's step,
 * and convex/duality.h turns whatever they find into a bound. So a poor preconditioner can make a
 * proof slow, or fail, but never wrong. */
#ifndef TGR_CONVEX_CERTIFICATE_H
#define TGR_CONVEX_CERTIFICATE_H

#include "convex/free_set.h"

/* The most intercepts, of all classes and sites, that are solved for directly. */
enum { TGR_MOST_INTERCEPTS = 1024 };

/* For the point of the expansion. `set` is NULL without an l1 penalty, and otherwise has been found
 * and restricted at that point. Collective. */
tgr_status tgr_certify(tgr_expansion *at, const tgr_hessian *hessian, const tgr_free_set *set,
                       const tgr_gap_claim *claim, tgr_certificate *certificate, tgr_error *error);

#endif
