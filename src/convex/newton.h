/* Newton's method for a linear model, on exact sums over all nodes. */
#ifndef TGR_CONVEX_NEWTON_H
#define TGR_CONVEX_NEWTON_H

#include "convex/hessian.h"

/* Moves x, and leaves the expansion and the Hessian at the new point. The Hessian must be at the
 * old one, or be the bound if that is the start. `*length` gets the share of Newton's step that was
 * taken, which is 0 if no step lowers f. `*change` is as for tgr_hessian_refresh. Collective. */
tgr_status tgr_newton_step(tgr_expansion *at, tgr_hessian *hessian, tgr_newton_memory *memory,
                           double *x, double *length, double *change, tgr_error *error);

#endif
