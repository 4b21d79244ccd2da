/* The extreme curvatures of a linear model's objective. The risk is in float64, in one process. */
#ifndef TGR_BOUNDS_CURVATURE_H
#define TGR_BOUNDS_CURVATURE_H

#include "risk/risk.h"
#include "theory/step_rule.h"

/* Sets L, L_max and L_mean from the largest curvature that f and each f_i have anywhere: the top
 * eigenvalue of κ AᵀA/rows + l2, where κ is the loss's `curvature_bound`. */
tgr_status tgr_largest_curvatures(const tgr_risk *risk, tgr_smoothness *smoothness,
                                  tgr_error *error);

/* The least eigenvalue of f's Hessian at x: 0 if that is singular to rounding, and NaN if it is too
 * large to form. Moves that shift all of softmax's scores alike do not count. */
tgr_status tgr_least_curvature(const tgr_risk *risk, const double *x, double *mu, tgr_error *error);

#endif
