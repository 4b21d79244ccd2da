/* Newton's method for a linear model. Its step comes from the inverse Hessian where that is small,
 * from conjugate gradients where it is not, and from a working set under an l1 penalty. */
#include "convex/newton.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "convex/line_search.h"
#include "convex/working_set.h"
#include "linalg/conjugate_gradients.h"

/* Levenberg's damping, as a share of the Hessian's bound. It falls fast while steps are taken
 * whole, and comes back in proportion when one is cut. */
static const double DAMPING_FALL = 1.0 / 64, DAMPING_RISE = 4, LEAST_RISEN = 1e-12;

/* A whole step is kept if it gains this share of what its slope promises (Armijo's condition), less
 * the rounding of f. */
static const double SUFFICIENT = 1e-4;

/* Once the decrement is below this share of f, and has just fallen by this factor, convergence is
 * quadratic, and the Hessian moves too little to be worth summing again. */
static const double FINAL_SHARE = 1e-5, QUADRATIC_FALL = 1e-2;

/* The same for the diagonal, which only guides conjugate gradients or picks a working set. */
static const double ROUGH_SHARE = 3e-2, ROUGH_FALL = 0.25;

/* Conjugate gradients stop when step k adds less than 1/k of this share to the decrease, which is
 * Nash's rule. Near the optimum the share falls, for faster than linear convergence. */
static const double TRUNCATION = 0.25;
enum { MOST_CG_STEPS = 500 };

/* That rule takes a plateau of an ill-conditioned system for its end. An exact step with a
 * decrement below this share of f would cut the next one manyfold. So if the decrement has not
 * fallen by this factor, conjugate gradients get twice the steps from then on. */
static const double SMALL_SHARE = 0.01, DUE_FALL = 0.25;

/* Rows that saturate make Newton's step too short, so a line search also tries longer ones. */
static const double LONGEST = 4;

static tgr_status truncated_step(tgr_expansion *at, const tgr_hessian *hessian,
                                 tgr_newton_memory *memory, double *move, double *space,
                                 tgr_error *error) {
    const tgr_preconditioner *P = &hessian->inverse;
    size_t d = P->dimension;
    tgr_newton_system system = {at, P, space + d};
    tgr_cg cg = tgr_newton_cg(&system, move, space, space + 2 * d);
    tgr_scale(P->kernels, cg.residual, -1, at->gradient, d);
    memset(move, 0, d * sizeof(double));
    double truncation = fmin(TRUNCATION, pow(memory->share, 0.25));
    for (tgr_cg_start(&cg); !cg.ended && cg.steps < MOST_CG_STEPS;) {
        TGR_TRY(tgr_cg_step(&cg, error));
        bool enough = cg.steps >= memory->least_steps &&
                      cg.steps * cg.last_decrease < truncation * cg.decrease;
        if (enough || cg.squares < DBL_EPSILON * cg.first_squares || cg.decrease > at->value)
            break;
    }
    if (memory->share < SMALL_SHARE && 2 * cg.decrease > DUE_FALL * memory->share * at->value)
        memory->least_steps = 2 * cg.steps;
    /* A loss cannot fall below 0, so a model that promises it has met a direction of almost no
     * curvature. */
    if (cg.decrease > at->value)
        tgr_scale(P->kernels, move, at->value / cg.decrease, move, d);
    if (cg.steps == 0) /* there is no curvature along the preconditioned gradient */
        memcpy(move, cg.work, d * sizeof(double));
    return TGR_OK;
}

static tgr_status find_move(tgr_expansion *at, const tgr_hessian *hessian,
                            tgr_newton_memory *memory, double *move, double *space,
                            tgr_error *error) {
    const tgr_preconditioner *P = &hessian->inverse;
    if (hessian->l1 > 0)
        return tgr_working_set_step(at, hessian, memory->damping, move, error);
    if (P->form != TGR_WHOLE)
        return truncated_step(at, hessian, memory, move, space, error);
    tgr_scale(P->kernels, space, -1, at->gradient, P->dimension);
    tgr_precondition(P, space, 1, move);
    return TGR_OK;
}

/* Goes to x + length × move, as the run's precision holds it. */
static tgr_status go(tgr_expansion *at, tgr_hessian *hessian, double damping, bool refreshes,
                     const double *from, double length, const double *move, double *x,
                     double *change, tgr_error *error) {
    const tgr_host *host = &at->sums->risk->base.host;
    size_t d = hessian->inverse.dimension;
    tgr_axpby(host->wide, x, 1, from, length, move, d);
    for (size_t j = 0; hessian->single && j < d; j++)
        x[j] = (float)x[j];
    if (!refreshes)
        return tgr_expand(at, x, NULL, error);
    return tgr_hessian_refresh(hessian, at, x, (tgr_refresh){.damping = damping}, change, error);
}

static tgr_status take_step(tgr_expansion *at, tgr_hessian *hessian, tgr_newton_memory *memory,
                            double *x, double *length, double *change, double *space,
                            tgr_error *error) {
    const tgr_loss *loss = at->sums->risk->spec.shape.loss;
    size_t d = hessian->inverse.dimension;
    double *from = memcpy(space, x, d * sizeof(double)), *move = space + d;
    TGR_TRY(tgr_expand(at, x, NULL, error));
    TGR_TRY(find_move(at, hessian, memory, move, space + 2 * d, error));
    double value = at->value, l1_change = tgr_l1_change(at, hessian->l1, 1, move);
    double slope = hessian->inverse.kernels->dot(at->gradient, move, d) + l1_change;
    double share = fabs(slope) / fmax(value, DBL_MIN);
    bool whole = hessian->inverse.form == TGR_WHOLE;
    bool settled = whole ? share < FINAL_SHARE && share < QUADRATIC_FALL * memory->share
                         : share < ROUGH_SHARE && share < ROUGH_FALL * memory->share;
    bool refreshes = !loss->quadratic && !settled;
    memory->share = share;
    *length = *change = 1;

    /* The whole step's sum is needed anyway if it is kept, so it goes first. Where rounding hides
     * the change of f, the slope at its end judges it, and the secant of the two slopes cuts it. */
    double rounding = tgr_value_rounding(at, hessian->l1);
    bool hidden = hessian->l1 == 0 && fabs(slope) < rounding;
    bool likely_whole = whole || settled || hessian->l1 > 0;
    if (likely_whole || hidden) {
        TGR_TRY(go(at, hessian, memory->damping * DAMPING_FALL, refreshes, from, 1, move, x, change,
                   error));
        double end_slope = hessian->inverse.kernels->dot(at->gradient, move, d);
        if (hidden ? end_slope <= fabs(slope) / 2
                   : at->value + l1_change <= value + SUFFICIENT * fmin(slope, 0) + rounding) {
            memory->damping *= DAMPING_FALL;
            return TGR_OK;
        }
        *length = fabs(slope) / (fabs(slope) + end_slope);
    }
    double longest = likely_whole ? 0.5 : loss->quadratic ? 1 : LONGEST;
    if (!hidden) {
        TGR_TRY(tgr_expand(at, from, NULL, error));
        TGR_TRY(tgr_search_line(at, move, hessian->l1, longest, length, error));
    }
    double risen = fmax(memory->damping, LEAST_RISEN) * DAMPING_RISE / fmax(*length, LEAST_RISEN);
    memory->damping = *length >= 1 ? memory->damping * DAMPING_FALL : fmin(risen, 1);
    return go(at, hessian, memory->damping, !loss->quadratic, from, *length, move, x, change,
              error);
}

tgr_status tgr_newton_step(tgr_expansion *at, tgr_hessian *hessian, tgr_newton_memory *memory,
                           double *x, double *length, double *change, tgr_error *error) {
    double *space =
        tgr_aligned((4 + TGR_CG_WORK_VECTORS) * hessian->inverse.dimension, sizeof(double));
    tgr_status status = tgr_group_allocated(at->sums->risk->base.host.group, space, error);
    if (at->sums->risk->spec.shape.loss->quadratic)
        memory->damping = 0;
    if (status == TGR_OK)
        status = take_step(at, hessian, memory, x, length, change, space, error);
    free(space);
    return status;
}
