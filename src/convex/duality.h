/* The duality gap of a linear model, which bounds f(x) − f*.
 *
 * Write f = mean ℓ(z_i) + R(x), with z = A x. For any α, one entry per score, and u = Aᵀα/N,
 *
 *     f(x) − f* ≤ mean [ℓ(z_i) + ℓ*(α_i) − α_iᵀ z_i] + [R(x) + R*(−u) + uᵀx].
 *
 * Here α_i = ℓ′(z_i) + ℓ″(z_i) (A Δ)_i, for a move Δ. The bound holds for every Δ, and is tight
 * when Δ is Newton's step. Where R does not penalise a coordinate, u must be 0 there.
 *
 * Each u_j is taken as known only to the rounding of its sum. So the bound is exact for features
 * that differ from the given ones in their last few bits. Values far outside their column are not
 * allowed for in this, because their last bits could outweigh all the other rows. */
#ifndef TGR_CONVEX_DUALITY_H
#define TGR_CONVEX_DUALITY_H

#include "convex/expansion.h"
#include "risk/moments.h"

typedef struct {
    tgr_expansion *at;
    tgr_scaling *scaling;
    double l1;
    double *sums;       /* u, then the rows' bracket, then the sizes of u's terms: 2 d + 1 in all */
    double *rounding;   /* of each u_j; 0 for the features until it is asked for */
    double weights_gap; /* the last bound as it would be if u were 0 for the intercepts */
    double *work;       /* a vector */
} tgr_duality;

/* One pass, which makes the dual point of a move and sets `*gap`. It leaves u in `sums`. Finding
 * the features' rounding makes it slower, and `with_rounding` asks for that. Collective. */
tgr_status tgr_duality_gap(tgr_duality *duality, const double *move, bool with_rounding,
                           double *gap, tgr_error *error);

/* The penalty's bracket, given u plus the l2 penalty's gradient at x, which it overwrites. It
 * leaves out the intercepts. */
double tgr_penalty_gap(const tgr_duality *duality, double *residual);

#endif
