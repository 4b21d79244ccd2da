/* Carrying out the tuner's decisions on a run. */
#include "solver/tuning.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "solver/step.h"

/* A refresh also measures the curvature, which takes so many passes over the data. */
static const double NODE_PASSES = 6, POOLED_PASSES = TGR_LANCZOS_STEPS;

static tgr_tuner_facts facts_of(const tgr_tuning *tuning, const tgr_course *course) {
    const tgr_objective *objective = course->objective;
    double passes =
        NODE_PASSES + (tgr_acts_as_whole(&objective->preconditioner) ? 0 : POOLED_PASSES);
    bool renewable = objective->refresh_work > 0 &&
                     (tuning->invariance.bears_changes || tuning->invariance.starts_anywhere);
    return (tgr_tuner_facts){
        .exact = course->rule.exact,
        .noisy = objective->noisy,
        .linear_tails = objective->linear_tails,
        .first_loss = objective->is_loss ? course->termination.first_objective : NAN,
        .rounding = 2 * tgr_error_floor(course->rule.precision),
        .refresh_cost = renewable ? objective->refresh_work / course->iteration_work +
                                        passes * course->rule.check_cost
                                  : 0};
}

static double merit_of(const tgr_measurement *now) {
    return isnan(now->objective) ? now->gradient_norm : now->objective;
}

static void remember(tgr_tuning *tuning, const tgr_course *course, const tgr_measurement *now) {
    memcpy(tuning->best, now->x, course->objective->dimension * sizeof(double));
}

/* Momentum remembers 1/(1 − β) steps, and that memory shrinks as the step does. */
static double with_caution(double momentum, double caution) {
    return caution < 1 ? fmax(1 - (1 - momentum) / caution, 0) : momentum;
}

/* Measures the curvature under the current preconditioner, and sets the step from it. */
static tgr_status choose_step(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now,
                              double change, tgr_smoothness *smoothness, tgr_error *error) {
    double step = 0;
    TGR_TRY(tgr_measure_smoothness(&course->monitor, now, course->iteration, smoothness, error));
    course->curvatures = (tgr_curvatures){smoothness->L, smoothness->L_max, smoothness->mu};
    TGR_TRY(tgr_suggest_step(course->objective, tuning->method, tuning->setting, smoothness, &step,
                             &course->schedule.momentum, error));
    course->schedule.size =
        tuning->tuner.caution * (tgr_decays(&tuning->stepwise) ? tuning->stepwise.size : 1) * step;
    course->schedule.momentum = with_caution(course->schedule.momentum, tuning->tuner.caution);
    if (course->objective->operations->gap)
        tgr_estimate_error(course, now);
    tgr_tuner_facts facts = facts_of(tuning, course);
    tgr_renewal renewal = {
        .iteration = (double)course->iteration,
        .error = now->error,
        .change = change,
        .time_constant = 1 / (tgr_step_at(&course->schedule, course->iteration) * smoothness->L),
        .whole = tgr_acts_as_whole(&course->objective->preconditioner)};
    tuning->tuner = tgr_tuner_plan(tuning->tuner, &facts, &renewal);
    return TGR_OK;
}

tgr_status tgr_tuning_start(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now,
                            tgr_error *error) {
    tgr_smoothness smoothness;
    tuning->tuner = tgr_tuner_start(merit_of(now));
    remember(tuning, course, now);
    TGR_TRY(choose_step(tuning, course, now, INFINITY, &smoothness, error));
    tuning->first_step = course->schedule.size;
    tgr_schedule *schedule = &course->schedule;
    if (tuning->chooses_decay)
        tgr_choose_decay(course->objective, tuning->setting, smoothness.mu, schedule);
    if (tuning->invariance.bears_changes)
        return TGR_OK;
    if (schedule->warmup > 0)
        return tgr_fail(error, TGR_INVALID,
                        "a changing step moves this method's optimum, so the automatic step does "
                        "not warm it up: give --step");
    if (tuning->invariance.starts_anywhere) {
        tuning->stepwise = *schedule;
        tuning->stepwise.size = 1;
    }
    *schedule = (tgr_schedule){.size = schedule->size, .momentum = schedule->momentum};
    return TGR_OK;
}

static tgr_status renew(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now,
                        tgr_refresh how, tgr_error *error) {
    tgr_objective *objective = course->objective;
    tgr_smoothness smoothness;
    double change = 1;
    TGR_TRY(objective->operations->refresh(objective, now->x, how, &change, error));
    TGR_TRY(choose_step(tuning, course, now, change, &smoothness, error));
    tgr_rebase_error(&course->termination, &course->rule, now->error);
    if (tgr_curvature_moves(&tuning->tuner, change))
        tgr_mark_progress(&course->termination, (double)course->iteration, now);
    return TGR_OK;
}

/* Puts every node at x, or at the start if the method must begin there. */
static tgr_status move_to(const tgr_tuning *tuning, tgr_course *course, const double *x,
                          tgr_measurement *now, tgr_error *error) {
    tgr_put_nodes_at(course, tuning->invariance.starts_anywhere ? x : NULL);
    TGR_TRY(tgr_measure_fully(course, now, error));
    tgr_mark_progress(&course->termination, (double)course->iteration, now);
    return TGR_OK;
}

/* A restart may set the run back, and what follows is judged from there. */
static tgr_status start_again(tgr_tuning *tuning, tgr_course *course, const tgr_measurement *now,
                              tgr_error *error) {
    if (!tuning->invariance.starts_anywhere)
        tuning->tuner.best_merit = merit_of(now);
    tgr_schedule current = {.momentum = course->schedule.momentum,
                            .size = tgr_step_at(&course->schedule, course->iteration)};
    return tgr_engine_start(course->engine, &current, error);
}

tgr_status tgr_tuning_adopt(tgr_tuning *tuning, tgr_course *course, const double *x,
                            tgr_measurement *now, tgr_error *error) {
    TGR_TRY(move_to(tuning, course, x, now, error));
    if (merit_of(now) < tuning->tuner.best_merit) {
        tuning->tuner.best_merit = merit_of(now);
        remember(tuning, course, now);
    }
    tuning->tuner.changed_at = (double)course->iteration;
    if (course->objective->preconditioner.confined) /* or x's weights would be outside its set */
        TGR_TRY(renew(tuning, course, now, (tgr_refresh){.memory = 1}, error));
    return start_again(tuning, course, now, error);
}

/* Whether a stepwise decay is due for its next halving. Its size is the share that is applied. */
static bool halves_now(tgr_tuning *tuning, const tgr_course *course) {
    tgr_schedule smooth = tuning->stepwise;
    smooth.size = 1;
    if (!tgr_decays(&smooth) || tgr_step_at(&smooth, course->iteration) > tuning->stepwise.size / 2)
        return false;
    tuning->stepwise.size /= 2;
    return true;
}

tgr_status tgr_tune(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now, bool exploded,
                    bool stalled, tgr_action *action, tgr_error *error) {
    double t = (double)course->iteration, caution = tuning->tuner.caution;
    tgr_tuner_facts facts = facts_of(tuning, course);
    bool growing =
        tgr_is_growing(&course->termination, &course->rule, t, tuning->tuner.changed_at, now);
    tgr_decision decision = tgr_tuner_decide(
        tuning->tuner, &facts,
        &(tgr_observation){t, merit_of(now), now->error, exploded, stalled || growing});
    tuning->tuner = decision.next;
    if (decision.new_best)
        remember(tuning, course, now);
    double share = tuning->stepwise.size;
    bool halved = halves_now(tuning, course);
    *action = decision.action == TGR_KEEP && halved ? TGR_SLOW_DOWN : decision.action;
    if (*action == TGR_KEEP || *action == TGR_GIVE_UP)
        return TGR_OK;

    bool restarts = *action == TGR_RESTART || !tuning->invariance.bears_changes;
    tuning->step_changes++;
    tuning->restarts += restarts;
    course->schedule.momentum =
        with_caution(course->schedule.momentum, tuning->tuner.caution / caution);
    course->schedule.size *=
        tuning->tuner.caution / caution * (halved ? tuning->stepwise.size / share : 1);
    if (restarts)
        TGR_TRY(
            move_to(tuning, course, *action == TGR_RESTART ? tuning->best : now->x, now, error));
    if (decision.renews)
        TGR_TRY(renew(tuning, course, now, decision.refresh, error));
    if (*action == TGR_SLOW_DOWN)
        tgr_mark_progress(&course->termination, t, now);
    return restarts ? start_again(tuning, course, now, error) : TGR_OK;
}

double tgr_tuning_deadline(const tgr_tuning *tuning, const tgr_course *course) {
    tgr_tuner_facts facts = facts_of(tuning, course);
    return tgr_tuner_deadline(&tuning->tuner, &facts, (double)course->iteration);
}
