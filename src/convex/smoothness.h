/* A linear model's curvatures in a preconditioner's metric, at the point of an expansion. */
#ifndef TGR_CONVEX_SMOOTHNESS_H
#define TGR_CONVEX_SMOOTHNESS_H

#include "convex/expansion.h"

/* Sets L_max and L_mean, by so many steps of power iteration on each node. P is in doubles.
 * Collective. */
tgr_status tgr_node_smoothness(tgr_expansion *at, const tgr_preconditioner *P, int steps,
                               tgr_smoothness *smoothness, tgr_error *error);

/* Sets L and mu to what so many steps of conjugate gradients on the gradient see of them, which is
 * NaN if the gradient is 0. Collective. */
tgr_status tgr_pooled_smoothness(tgr_expansion *at, const tgr_preconditioner *P, int steps,
                                 tgr_smoothness *smoothness, tgr_error *error);

#endif
