/* How far the gradients spread: between the nodes (ζ), and between a node's batches (σ). The run is
 * in float64 and in one process, and its monitor's vectors serve as scratch. */
#ifndef TGR_BOUNDS_SPREAD_H
#define TGR_BOUNDS_SPREAD_H

#include "solver/run.h"

/* The ζ at x: the root of (1/n) Σ ‖∇f_i(x) − ∇f(x)‖². */
double tgr_heterogeneity_at(tgr_run *run, const double *x);

/* The largest standard deviation of a node's gradient at x, from batches that are really drawn. */
double tgr_sampled_noise(tgr_run *run, const double *x);

/* For a linear model: raises `*variance` to the largest variance of a node's gradient at x. */
tgr_status tgr_exact_noise(tgr_run *run, const double *x, double *variance, tgr_error *error);

#endif
