/* Under an l1 penalty, a working set is the features that have a weight, and those that most want
 * one. */
#ifndef TGR_CONVEX_WORKING_SET_H
#define TGR_CONVEX_WORKING_SET_H

#include "convex/hessian.h"

/* Writes the proximal Newton step, for which it sums only the set's block of the Hessian, from the
 * expansion's point. `diagonal` is a Hessian of the diagonal form there, which ranks the features.
 * `damping` is the share of the Hessian's bound that is added. Collective. */
tgr_status tgr_working_set_step(const tgr_expansion *at, const tgr_hessian *diagonal,
                                double damping, double *move, tgr_error *error);

/* For a gradient method: revises the `members` at the expansion's point. They have a
 * number per feature, which starts at 0 and is positive inside the set. While
 * there are at most `small`, features may leave. A larger set only grows. Collective. */
tgr_status tgr_revise_working_set(const tgr_expansion *at, const tgr_hessian *diagonal,
                                  size_t small, double *members, bool *grew, tgr_error *error);

#endif
