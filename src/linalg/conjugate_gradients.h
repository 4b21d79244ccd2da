/* Preconditioned conjugate gradients for H x = b, a step at a time so that the caller decides when
 * to stop. H and the preconditioner P are positive semidefinite. */
#ifndef TGR_LINALG_CONJUGATE_GRADIENTS_H
#define TGR_LINALG_CONJUGATE_GRADIENTS_H

#include "kernel/kernel.h"

enum { TGR_CG_WORK_VECTORS = 2, TGR_CG_SPECTRUM_STEPS = 64 };

typedef struct {
    /* Set by the caller. */
    const tgr_kernels *f64;
    size_t size;
    tgr_status (*multiply)(void *context, const double *v, double *out, tgr_error *error);
    void (*precondition)(void *context, const double *v, double *out);
    void *context;
    double *solution, *residual; /* x, and b − H x */
    double *work;

    int steps;
    double squares, first_squares; /* residualᵀ P residual, now and at the start */
    double decrease, last_decrease; /* of ½ xᵀ H x − bᵀ x: since the start, and in the last step */
    bool ended;                     /* the residual is 0, or H has no curvature along it */

    /* The Lanczos matrix of P H, from the first steps. */
    double diagonal[TGR_CG_SPECTRUM_STEPS], beside[TGR_CG_SPECTRUM_STEPS], carried;
} tgr_cg;

/* Starts, or starts again, from the current solution and residual. */
void tgr_cg_start(tgr_cg *cg);

/* Takes one product with H. */
tgr_status tgr_cg_step(tgr_cg *cg, tgr_error *error);

/* Starts, takes at most so many steps, and gives the extreme eigenvalues of P H that they have
 * seen, which lie within the true ones. Both are NaN if no step could be taken. */
tgr_status tgr_cg_explore(tgr_cg *cg, int steps, double *least, double *largest, tgr_error *error);

#endif
