/* Measuring the constants of the theorems on a problem as it stands, with no preconditioner. */
#ifndef TGR_BOUNDS_CONSTANTS_H
#define TGR_BOUNDS_CONSTANTS_H

#include "solver/run.h"

typedef struct {
    double value; /* NaN if it is unknown */
    /* "exact", "bound" (on the safe side), "estimate", "given", "assumed" or "unknown" */
    const char *kind;
    const char *origin; /* a phrase that says how it was found */
} tgr_constant;

typedef struct {
    tgr_constant L, mu, sigma, zeta, R0, F0;
    double L_mean, L_pooled; /* the mean smoothness of the f_i, and that of f; or NaN */
    double mu_at_optimum;    /* the least eigenvalue of f's Hessian at x*; or NaN */
    double optimum;          /* f*; or NaN */
} tgr_measured;

/* `run` is at iteration 0, in float64 and with no preconditioner. `problem` is what it was made
 * from. Remarks go to the run's notes. */
tgr_status tgr_measure_constants(tgr_run *run, const tgr_problem *problem, tgr_measured *measured,
                                 tgr_error *error);

#endif
