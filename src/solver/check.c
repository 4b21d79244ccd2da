/* A check: whether the run stops, and if not, how it is steered. */
#include "solver/check.h"

#include <math.h>

/* A minibatch run with nothing to tune ends within this share of the optimum, or else doubles its
 * iterations. */
static const double NOISY_ACCURACY = 0.04;
static const double DECAY_DELAY = 8; /* which makes the step four times as long as it was */

/* With --unchecked, a run that is watched failing stops only this near to overflow. */
static const double NEAR_OVERFLOW = 1e200;

static bool has_exploded(const tgr_run *run, const tgr_measurement *now) {
    const tgr_course *course = &run->course;
    const tgr_objective *objective = course->objective;
    const tgr_setting *setting = &run->job.setting;
    bool last = course->iteration == tgr_limit_of(run);
    if (setting->unchecked && !course->rule.tuned && course->rule.tolerance == 0 && !last)
        return !(now->size < NEAR_OVERFLOW);
    double ceiling = NAN, mixing_penalty = 1 / (pow(setting->p, 2) * pow(setting->c, 3));
    if (objective->operations->stable_excess)
        ceiling =
            course->termination.first_objective +
            objective->operations->stable_excess(objective, course->schedule.size, mixing_penalty);
    /* The theory does not cover a method's own noise or terms. Its size still tells a blow-up. */
    if (!isnan(ceiling) && !course->rule.tuned && !run->job.invariance.linear)
        ceiling = INFINITY;
    return tgr_has_exploded(&course->termination, &course->rule, (double)course->iteration, now,
                            ceiling, last);
}

/* Replaces the estimate of the error by what can be proved. */
static tgr_status prove(tgr_run *run, tgr_measurement *now, double tolerance, bool thorough,
                        tgr_proof *proof, tgr_error *error) {
    *proof = (tgr_proof){.proved = now->error, .likely = now->error};
    if (run->course.objective->operations->certify)
        TGR_TRY(tgr_prove(&run->course, now, tolerance, thorough, proof, error));
    run->ending.certificate = proof->certificate;
    return TGR_OK;
}

static void end_as(tgr_run *run, tgr_outcome outcome, tgr_measurement *now,
                   const tgr_proof *proof) {
    run->ending.outcome = outcome;
    now->error = proof->proved;
}

static tgr_status try_to_stop(tgr_run *run, tgr_measurement *now, bool stalled, tgr_error *error) {
    tgr_course *course = &run->course;
    double tolerance = tgr_tolerance_now(&course->rule, stalled);
    /* Nodes that run off along a separating direction never come to agree. */
    double estimate = course->rule.may_separate ? tgr_error_of_mean(course, now) : now->error;
    bool near = estimate <= (stalled ? tolerance : course->termination.prove_below);
    bool separable = course->rule.tuned && now->objective < course->objective->separable_below;
    if (!near && !separable)
        return TGR_OK;
    tgr_proof proof;
    TGR_TRY(prove(run, now, tolerance, false, &proof, error));
    if (proof.certificate.unbounded) {
        end_as(run, TGR_NOT_CONVERGED, now, &proof);
    } else if (proof.proved <= tolerance) {
        end_as(run, TGR_CONVERGED, now, &proof);
        run->ending.tolerance =
            proof.proved <= course->rule.tolerance ? course->rule.tolerance : tolerance;
    } else {
        tgr_postpone_proof(&course->termination, &course->rule, estimate, proof.likely);
    }
    return TGR_OK;
}

/* The last word on a run that has a tolerance. */
static tgr_status judge(tgr_run *run, tgr_measurement *now, tgr_error *error) {
    tgr_proof proof;
    double tolerance = run->course.rule.tolerance;
    TGR_TRY(prove(run, now, tolerance, true, &proof, error));
    bool met = proof.proved <= tolerance && !proof.certificate.unbounded;
    end_as(run, met ? TGR_CONVERGED : TGR_NOT_CONVERGED, now, &proof);
    return TGR_OK;
}

void tgr_plan_check(tgr_run *run, const tgr_measurement *now) {
    tgr_course *course = &run->course;
    double latest = tgr_is_tuning(course) ? tgr_tuning_deadline(&run->tuning, course) : INFINITY;
    tgr_schedule_check(&course->termination, &course->rule, (double)course->iteration, now->error,
                       latest);
}

static tgr_status steer(tgr_run *run, tgr_measurement *now, bool exploded, bool stalled,
                        tgr_error *error) {
    tgr_course *course = &run->course;
    tgr_action action = TGR_KEEP;
    double t = (double)course->iteration;
    if (tgr_is_tuning(course))
        TGR_TRY(tgr_tune(&run->tuning, course, now, exploded, stalled, &action, error));
    else if (exploded || tgr_is_bouncing(&course->termination, &course->rule, t, now, stalled))
        action = TGR_GIVE_UP;
    if (action == TGR_GIVE_UP)
        run->ending.outcome = TGR_DIVERGED;
    /* The tuning may have given the run a new chance. */
    run->ending.stalled =
        action != TGR_GIVE_UP && course->rule.tolerance > 0 &&
        tgr_has_stalled(&course->termination, &course->rule, t, course->schedule.size);
    return run->ending.stalled ? judge(run, now, error) : TGR_OK;
}

tgr_status tgr_check(tgr_run *run, tgr_measurement *now, tgr_error *error) {
    tgr_course *course = &run->course;
    tgr_termination before = course->termination;
    double t = (double)course->iteration;
    bool exploded = has_exploded(run, now);
    tgr_observe(&course->termination, &course->rule, t, now);
    bool stalled = tgr_has_stalled(&course->termination, &course->rule, t, course->schedule.size);
    if (!exploded && course->rule.tolerance > 0)
        TGR_TRY(try_to_stop(run, now, stalled, error));
    if (run->ending.outcome == TGR_RUNNING)
        TGR_TRY(steer(run, now, exploded, stalled, error));
    if (run->ending.outcome == TGR_RUNNING)
        tgr_plan_check(run, now);
    else
        course->termination = before;
    return TGR_OK;
}

/* Noise rules out a fine tolerance, but a run in which nothing was set must still not pass a poor
 * answer off as finished. */
static bool owes_accuracy(const tgr_run *run) {
    const tgr_settings *settings = run->job.settings;
    const tgr_termination_rule *rule = &run->course.rule;
    return rule->noisy && rule->tuned && rule->exact && rule->flexible &&
           settings->iterations.automatic && run->course.objective->operations->certify;
}

/* If the gap looks small but has no proof, a saturating row hides the way on. Following that takes
 * long steps rather than less noise, so the decay is put off. */
static void extend(tgr_run *run, const tgr_proof *proof) {
    run->extensions++;
    if (proof->likely < NOISY_ACCURACY / 4 && run->tuning.chooses_decay)
        run->course.schedule.span *= DECAY_DELAY;
}

static tgr_status judge_noisy(tgr_run *run, tgr_measurement *now, tgr_error *error) {
    tgr_measurement mean = *now; /* noise keeps the nodes apart, and the model is their mean */
    mean.disagreement = 0;
    tgr_proof proof;
    TGR_TRY(prove(run, &mean, NOISY_ACCURACY, true, &proof, error));
    if (proof.proved <= NOISY_ACCURACY && !proof.certificate.unbounded)
        end_as(run, TGR_FINISHED, now, &proof);
    else if (run->extensions < TGR_MOST_EXTENSIONS && !proof.certificate.unbounded)
        extend(run, &proof);
    else
        end_as(run, TGR_NOT_CONVERGED, now, &proof);
    return TGR_OK;
}

tgr_status tgr_check_at_limit(tgr_run *run, tgr_measurement *now, tgr_error *error) {
    if (has_exploded(run, now))
        run->ending.outcome = TGR_DIVERGED;
    else if (run->course.rule.tolerance > 0)
        return judge(run, now, error);
    else if (owes_accuracy(run))
        return judge_noisy(run, now, error);
    else
        run->ending.outcome = TGR_FINISHED;
    return TGR_OK;
}
