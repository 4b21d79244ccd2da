/* The rules that judge a run by its measurements. */
#include "solver/termination.h"

#include <float.h>
#include <math.h>

/* The loosest that the default tolerance becomes when rounding stalls a run. Past these, an answer
 * would be wrong in digits that people print. */
static const double LOOSEST_FACTOR[] = {[TGR_F32] = 100, [TGR_F64] = 1e4};

/* A run that may have no finite optimum asks about that at this error, before it slows down on its
 * way to infinity. */
static const double SEPARATION_ERROR = 1e-5;

/* Progress is an error that falls by this factor, or an objective that falls by this share. The
 * inverse Hessian converges at a known pace, so under it only clear gains count. Otherwise any gain
 * above rounding does. */
static const double STEADY_FACTOR = 0.5, STEADY_GAIN = 1e-3, ANY_FACTOR = 0.999;
static const double ANY_GAIN[] = {[TGR_F32] = 1e-6, [TGR_F64] = 1e-14};

/* A run has stalled after this long without progress, and after half its length at least: a fixed
 * allowance, so many mixing times, and under the inverse Hessian so many time constants 1/step. */
static const double PATIENCE = 200, PATIENT_MIXINGS = 20, PATIENT_CONSTANTS = 10;
static const double NEWTON_PATIENCE = 12; /* steps, in which its damping can rise from 0 to 1 */

/* A change of step sets off a transient, which dies away in a few mixing times. An error that is
 * this many times its best after that is unstable. */
static const double TRANSIENT = 20, TRANSIENT_MIXINGS = 4, GROWN = 100;

/* Under a bounded gradient ‖x‖ grows at most linearly. So many times that is instability, as is so
 * many times a known ceiling. */
static const double EXPLOSION = 1e3;

/* How many times its first value a loss may be: while the trackers are still far from the mean
 * gradient, afterwards, and in the result of a tuned run that had time to recover. */
static const double OVERSHOOT_ITERATIONS = 50, EARLY_OVERSHOOT = 1e6, LATE_OVERSHOOT = 100;
static const double RECOVERY_ITERATIONS = 20, WORSE = 2;

/* Bouncing is so many checks in a row that are WORSE than the start, after so many iterations. Or
 * it is a stall far from the optimum, clearly above the best objective. */
static const double MOST_STRIKES = 5, BOUNCE_ITERATIONS = 100, FAR_ERROR = 1e-2, ABOVE_BEST = 1.01;

/* Checks take at most 1/this of the run, or half that if they steer nothing. They thin out to a
 * sixth of the run's length, which gives a curve 15 points a decade. */
static const double CHECK_SPACING = 8, CHECK_GROWTH = 6;

/* A check is aimed this far past where the error is due to be small enough, so that it seldom falls
 * just short, but it waits at least for 1/100 of the run's length. */
static const double AIM = 1.02, LEAST_GROWTH = 100;

/* After a failed proof the estimate must fall by what the proof missed by, within these limits. */
static const double LEAST_CUT = 0.5, MOST_CUT = 1e-4;

double tgr_error_floor(tgr_precision precision) {
    return (precision == TGR_F32 ? FLT_EPSILON : DBL_EPSILON) / 4;
}

double tgr_tolerance_now(const tgr_termination_rule *rule, bool stalled) {
    return rule->tolerance * (stalled && rule->flexible ? LOOSEST_FACTOR[rule->precision] : 1);
}

void tgr_mark_progress(tgr_termination *state, double t, const tgr_measurement *now) {
    state->marked_error = now->error;
    state->marked_objective = now->objective;
    state->marked_at = t;
}

double tgr_first_proof(const tgr_termination_rule *rule) {

    return fmax(rule->tolerance, rule->may_separate ? SEPARATION_ERROR : 0);
}

void tgr_rebase_error(tgr_termination *state, const tgr_termination_rule *rule, double error) {
    state->marked_error = error;
    state->prove_below = tgr_first_proof(rule);
}

void tgr_observe(tgr_termination *state, const tgr_termination_rule *rule, double t,
                 const tgr_measurement *now) {
    if (state->marked_error == 0) /* nothing could have improved on that */
        tgr_mark_progress(state, t, now);
    double factor = rule->steady_pace ? STEADY_FACTOR : ANY_FACTOR;
    double gain = rule->steady_pace ? STEADY_GAIN : ANY_GAIN[rule->precision];
    if (now->error < factor * state->marked_error ||
        now->objective < state->marked_objective - gain * fabs(state->marked_objective)) {
        state->marked_error = fmin(state->marked_error, now->error);
        state->marked_objective = fmin(state->marked_objective, now->objective);
        state->marked_at = t;
    }
    if (rule->is_loss && !isnan(now->objective))
        state->strikes = now->objective > WORSE * state->first_objective ? state->strikes + 1 : 0;
}

bool tgr_has_exploded(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                      const tgr_measurement *now, double ceiling, bool last) {
    /* Leaving a saddle is exponential too, so a callback's small start is no scale to go by. */
    double first_size = rule->known_scale ? state->first_size : fmax(state->first_size, 1);
    if (now->gradient && !isfinite(now->gradient_norm + (rule->is_loss ? now->objective : 0)))
        return true;
    /* A new preconditioner can lengthen the steps at will, so a tuned loss goes by its value. */
    bool bounded_steps = !(rule->is_loss && rule->tuned);
    if (!isfinite(now->size) || (bounded_steps && t > 0 && first_size > 0 &&
                                 now->size > pow(EXPLOSION * t, 2) * first_size))
        return true;
    if (!isnan(ceiling))
        return now->objective + now->disagreement > EXPLOSION * ceiling;
    double allowed = t >= OVERSHOOT_ITERATIONS ? LATE_OVERSHOOT : EARLY_OVERSHOOT;
    if (last)
        allowed = rule->tuned && t >= RECOVERY_ITERATIONS ? WORSE : LATE_OVERSHOOT;
    return rule->is_loss && now->objective > allowed * state->first_objective;
}

bool tgr_has_stalled(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                     double step) {
    double patience = PATIENCE + PATIENT_MIXINGS * rule->mixing_time +
                      (rule->steady_pace ? PATIENT_CONSTANTS / step : 0);
    if (rule->newton)
        return t - state->marked_at > NEWTON_PATIENCE;
    return !rule->noisy && !isnan(state->marked_error) &&
           t - state->marked_at > fmax(patience, state->marked_at / 2);
}

bool tgr_is_growing(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                    double changed_at, const tgr_measurement *now) {
    return !rule->noisy && now->error > GROWN * state->marked_error &&
           t - fmax(changed_at, state->marked_at) >
               TRANSIENT + TRANSIENT_MIXINGS * rule->mixing_time;
}

bool tgr_is_bouncing(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                     const tgr_measurement *now, bool stalled) {
    bool cycling = stalled && rule->is_loss && rule->exact && now->error > FAR_ERROR &&
                   now->objective > ABOVE_BEST * state->marked_objective;
    return cycling || (state->strikes >= MOST_STRIKES && t >= BOUNCE_ITERATIONS);
}

void tgr_postpone_proof(tgr_termination *state, const tgr_termination_rule *rule, double error,
                        double found) {
    state->prove_below = error * fmin(LEAST_CUT, fmax(rule->tolerance / found, MOST_CUT));
}

void tgr_schedule_check(tgr_termination *state, const tgr_termination_rule *rule, double t,
                        double error, double latest) {
    bool steers = rule->tuned || rule->tolerance > 0;
    double least = rule->free_checks ? 1 : (steers ? 1 : 2) * CHECK_SPACING * rule->check_cost;
    double wait = fmax(least, t / CHECK_GROWTH);
    double rate = log(state->last_error / error) / (t - state->last_error_at);
    if (rule->tolerance > 0 && rate > 0)
        wait = fmin(wait, fmax(AIM * log(error / state->prove_below) / rate,
                               fmax(least / 4, t / LEAST_GROWTH)));
    state->next_check = rule->newton ? t + 1 : t + ceil(latest > t ? fmin(wait, latest - t) : wait);
    state->last_error = error;
    state->last_error_at = t;
}
