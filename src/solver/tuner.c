/* The policy of the automatic step. */
#include "solver/tuner.h"

#include <math.h>

/* A loss is off course above this many times its best, plus a share of its first value. The nodes
 * drift apart until the trackers settle, which costs a few percent. Noise costs more. */
static const double OFF_COURSE = 1.5, SETTLING_SHARE = 0.05, NOISY_SHARE = 0.5;

/* Halving finds any stable step within 2⁻⁴⁰ of the first. A stall that four halvings have not ended
 * is not the step's doing. */
static const double BACK_OFF = 0.5, MOST_RESTARTS = 40, MOST_SLOWDOWNS = 4;

/* The trouble behind a restart often passes, so each refresh gives back half a halving. That ends
 * after half of all restarts, which leaves the rest for backing off. */
static const double RECOVERY = 1.4142135623730951;

/* A refresh keeps this share of the old matrix, so the preconditioner grows at most 32-fold at a
 * time, as a trust region would. A restart takes back two such refreshes, and gives the curvature
 * at the best point the same weight as the old. */
static const double MEMORY = 1.0 / 32, RESTART_MEMORY = 0.5;

/* Rows in a loss's linear tails have no curvature, so the preconditioner grows until its steps jump
 * from one tail to the other. The run then circles without blowing up. So after that many refreshes
 * in a row at this factor above the best loss, the bound's share rises again. One or two are usual
 * while the rows with curvature are being found. */
static const double FRUITLESS = 1.0001, MOST_FRUITLESS = 3, SHARE_RISE = 8;

/* An inexact method's limit moves with the preconditioner, so it is not chased for smaller gains.
 */
static const double INEXACT_GAIN = 1e-3;

/* A refresh waits until x̄ has gone 1 − e^−1.5 of the way that the last one opened, and until the
 * iterations have cost as much as it does. */
static const double SETTLING_CONSTANTS = 1.5;

/* A curvature falls through the whole range of a double in this many refreshes. */
static const double MOST_MOVING_REFRESHES = 350;

/* Under the inverse Hessian the error falls by e² a time constant. Half that rate is good enough,
 * since a refresh also disturbs the trackers. */
static const double GOOD_PACE = 1;

/* Above this error, half way to the default tolerance, the disturbance is no setback. So there a
 * refresh is made at any pace. */
static const double EARLY_ERROR = 1e-6;

/* A rough preconditioner promises no pace. Once its curvature has settled, a refresh gains little
 * and can set the error back by many digits. So it waits while the error is below the second number
 * and falls by the first in each wait. */
static const double ROUGH_PACE = 0.1, ROUGH_EARLY_ERROR = 1e-3;

/* Noise can throw a new step off at any time, so it is watched closely at first: after this many
 * iterations, and then at four times its age. */
static const double FIRST_WATCH = 20, WATCH_GROWTH = 3;

tgr_tuner tgr_tuner_start(double merit) {
    return (tgr_tuner){
        .caution = 1, .best_merit = merit, .bound_share = 1, .next_refresh = INFINITY};
}

static bool is_off_course(const tgr_tuner *tuner, const tgr_tuner_facts *facts,
                          const tgr_observation *seen) {
    double allowance = (facts->noisy ? NOISY_SHARE : SETTLING_SHARE) * facts->first_loss;
    return seen->exploded || seen->merit > OFF_COURSE * tuner->best_merit + allowance;
}

static bool is_fruitless(const tgr_tuner *tuner, const tgr_tuner_facts *facts,
                         const tgr_observation *seen) {
    return facts->linear_tails && !facts->noisy && seen->merit > FRUITLESS * tuner->best_merit;
}

static tgr_decision restart(tgr_tuner tuner, const tgr_tuner_facts *facts,
                            const tgr_observation *seen) {
    if (tuner.restarts >= MOST_RESTARTS)
        return (tgr_decision){.action = TGR_GIVE_UP, .next = tuner};
    double share = fmin(1, tuner.bound_share / (MEMORY * MEMORY));
    tgr_refresh damped = {.memory = RESTART_MEMORY, .damping = share};
    tuner.bound_share = share;
    tuner.caution *= BACK_OFF;
    tuner.changed_at = seen->iteration;
    tuner.restarts++;
    return (tgr_decision){
        .action = TGR_RESTART, .renews = facts->refresh_cost > 0, .refresh = damped, .next = tuner};
}

tgr_decision tgr_tuner_decide(tgr_tuner tuner, const tgr_tuner_facts *facts,
                              const tgr_observation *seen) {
    if (is_off_course(&tuner, facts, seen))
        return restart(tuner, facts, seen);
    double needed = facts->exact || facts->noisy ? 0 : INEXACT_GAIN;
    tgr_decision decision = {.new_best = seen->merit <= tuner.best_merit * (1 - needed)};
    if (decision.new_best)
        tuner.best_merit = seen->merit;

    /* An inexact method may rest where the curvature says little, so it follows only a gain. */
    bool due = seen->iteration >= tuner.next_refresh && (decision.new_best || facts->exact);
    if (seen->stuck && facts->exact && seen->error > facts->rounding &&
        tuner.slowdowns < MOST_SLOWDOWNS) {
        decision.action = TGR_SLOW_DOWN;
        tuner.caution *= BACK_OFF;
        tuner.slowdowns++;
    } else if (due && seen->error < tuner.due_error) {
        tuner.next_refresh = seen->iteration + tuner.refresh_wait;
        tuner.due_error = seen->error * tuner.pace;
    } else if (due) {
        decision.action = TGR_REFRESH;
        decision.renews = true;
        tuner.fruitless = is_fruitless(&tuner, facts, seen) ? tuner.fruitless + 1 : 0;
        if (tuner.fruitless >= MOST_FRUITLESS) {
            tuner.bound_share = fmin(1, tuner.bound_share * SHARE_RISE);
            decision.refresh =
                (tgr_refresh){.memory = RESTART_MEMORY, .damping = tuner.bound_share};
        } else {
            tuner.bound_share *= MEMORY;
            decision.refresh.memory = MEMORY;
        }
        tuner.refreshes++;
        if (decision.new_best && tuner.restarts < MOST_RESTARTS / 2)
            tuner.caution = fmin(tuner.caution * RECOVERY, pow(BACK_OFF, tuner.slowdowns));
    }
    if (decision.action != TGR_KEEP)
        tuner.changed_at = seen->iteration;
    decision.next = tuner;
    return decision;
}

bool tgr_curvature_moves(const tgr_tuner *tuner, double change) {
    return change >= TGR_MOVING_CURVATURE && tuner->refreshes < MOST_MOVING_REFRESHES;
}

tgr_tuner tgr_tuner_plan(tgr_tuner tuner, const tgr_tuner_facts *facts,
                         const tgr_renewal *renewal) {
    if (facts->refresh_cost == 0)
        return tuner;
    double wait = fmax(SETTLING_CONSTANTS * renewal->time_constant, facts->refresh_cost);
    bool settled = !tgr_curvature_moves(&tuner, renewal->change);
    if (settled)
        wait = fmax(wait, 2 * tuner.refresh_wait);
    tuner.refresh_wait = wait;
    tuner.next_refresh = renewal->iteration + wait;
    tuner.pace = renewal->whole ? exp(-GOOD_PACE * wait / renewal->time_constant)
                 : settled      ? ROUGH_PACE
                                : 0;
    double early = renewal->whole ? EARLY_ERROR : ROUGH_EARLY_ERROR;
    tuner.due_error = tuner.bound_share < 1 ? fmin(renewal->error * tuner.pace, early) : 0;
    return tuner;
}

double tgr_tuner_deadline(const tgr_tuner *tuner, const tgr_tuner_facts *facts, double iteration) {
    double deadline = tuner->next_refresh > iteration ? tuner->next_refresh : INFINITY;
    double watch = fmax(FIRST_WATCH, WATCH_GROWTH * (iteration - tuner->changed_at));
    return facts->noisy ? fmin(deadline, iteration + watch) : deadline;
}
