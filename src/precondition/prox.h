/* The proximal map of an l1 penalty, in the metric that the preconditioner steps in. */
#ifndef TGR_PRECONDITION_PROX_H
#define TGR_PRECONDITION_PROX_H

#include "precondition/precondition.h"

typedef struct {
    const tgr_preconditioner *P; /* if it is whole, it keeps its inverse; never a shared block */
    const void *penalty;         /* per coordinate */
    const void *guess;           /* any point; a whole P is faster the more zeros it has right */
} tgr_lasso;

/* The scratch starts as zeros, and keeps work from one call to the next. */
size_t tgr_prox_scratch_bytes(const tgr_preconditioner *P);

/* out = argmin_u ½ (u − v)ᵀ P⁻¹ (u − v) + scale × Σ penalty_j |u_j|. */
void tgr_prox(const tgr_lasso *lasso, double scale, const void *v, void *scratch, void *out);

/* For a whole P that keeps its inverse H, and without centring:
 * out = argmin_u ½ (u − x)ᵀ H (u − x) + gradientᵀ u + Σ penalty_j |u_j|. */
void tgr_minimise_lasso(const tgr_preconditioner *P, const double *penalty, const double *x,
                        const double *gradient, void *scratch, double *out);

#endif
