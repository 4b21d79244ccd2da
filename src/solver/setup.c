/* Making a run: its engine and defaults, and its state at iteration 0. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "solver/assembly.h"
#include "solver/check.h"
#include "solver/decay.h"
#include "solver/identity.h"
#include "solver/log.h"
#include "solver/planning.h"
#include "solver/resume.h"
#include "solver/save.h"
#include "solver/step.h"

/* Of a gap, which gives six digits of a weight in f64 and three in f32; and of a squared gradient.
 */
static const double GAP_TOLERANCE[] = {[TGR_F32] = 1e-6, [TGR_F64] = 1e-12};
static const double SQUARES_TOLERANCE[] = {[TGR_F32] = 1e-9, [TGR_F64] = 1e-16};

/* Without a tolerance, a run takes so many passes over the data, within these limits. */
static const double EPOCHS = 30, LEAST_ITERATIONS = 5000, MOST_ITERATIONS = 1e6;

/* With one, the limit is ten times what a hard problem needs, with or without the inverse Hessian,
 * or so many mixing times. It is cut to some minutes of multiply-adds, but not below 10⁴. */
static const double QUICK_LIMIT = 2e5, SLOW_LIMIT = 2e6, MIXING_TIMES = 1000;
static const double MOST_WORK = 1e13, LEAST_LIMIT = 1e4;

/* Newton's method takes some ten steps, and one for each factor of e in a saturating row. It starts
 * with a little damping, in case no row has curvature at 0. */
enum { NEWTON_ITERATIONS = 50, NEWTON_LIMIT = 1000 };
static const double FIRST_DAMPING = 1e-3;

/* A measurement of fewer multiply-adds takes microseconds. It is then made at every iteration at
 * first, which gives a small run its curve, and with a tolerance an exact count. */
static const double FREE_MEASUREMENT = 5e4, FREE_FOR_STOPPING = 2e5;

/* A built-in method is known by its name and state, so that its text may be edited in a later
 * release. One that changes what its state means must rename that state. */
static uint64_t hash_method(const tgr_assignment *job) {
    const tgr_method_traits *traits = tgr_method_traits_of(job->method);
    const char *text = traits->built_in ? traits->name : traits->text;
    uint64_t hash = XXH3_64bits(text, strlen(text));
    for (int k = 0; k < job->released_state_count; k++) {
        const char *name = job->plan->state_names[k];
        hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    }
    return hash;
}

/* Hashing the data takes a pass over it, so it is done only where a hash will be compared. */
static tgr_status identify(tgr_run *run, const tgr_problem *problem, tgr_error *error) {
    const tgr_assignment *job = &run->job;
    const tgr_data *data = job->host.group || job->settings->out ? problem->data : NULL;
    uint64_t rows = data ? tgr_data_fingerprint(data, job->settings->precision) : 0;
    run->identity = tgr_option_identity(job->options, false);
    tgr_identify(run->identity, "the method's equations", hash_method(job));
    tgr_identify(run->identity, "the network and its weights", tgr_mixing_fingerprint(job->mixing));
    json_object_set_new(run->identity, "the number of parameters",
                        json_sprintf("%zu", job->objective->user_dimension));
    if (data && !data->per_rank)
        tgr_identify(run->identity, "the data", rows);
    TGR_TRY(tgr_ranks_match(job->host.group, run->identity, error));
    tgr_study_expect(job->host.group, tgr_number((double)job->objective->user_dimension).text);
    if (data && data->per_rank)
        tgr_identify(run->identity, "the data", rows);
    return TGR_OK;
}

static double default_tolerance(const tgr_assignment *job) {
    const tgr_objective *objective = job->objective;
    if (job->noisy || objective->unmeasured || objective->deep)
        return 0;
    return (objective->operations->gap ? GAP_TOLERANCE
                                       : SQUARES_TOLERANCE)[job->settings->precision];
}

static tgr_status prepare_objective(tgr_assignment *job, double tolerance, tgr_error *error) {
    tgr_objective *objective = job->objective;
    if (objective->unmeasured && tolerance > 0)
        return tgr_fail(error, TGR_INVALID, "a tolerance needs a gradient that can be measured");
    tgr_preparation request = {.precondition = job->settings->precondition,
                               .l1 = job->settings->l1.value,
                               .tuned = job->settings->step.automatic,
                               .stops = tolerance > 0 || job->plan->uses_curvature,
                               .linear = job->invariance.linear,
                               .refreshable = tgr_method_traits_of(job->method)->exact &&
                                              job->invariance.bears_changes && !objective->noisy,
                               .newton = job->newton,
                               .compresses = job->plan->compresses};
    if (job->risk && !request.linear && request.tuned &&
        request.precondition == TGR_PRECONDITION_AUTO)
        tgr_note(job->notes,
                 "The method has terms of its own besides the gradient, or is not "
                 "linear in it. A preconditioner would move its optimum, so it runs without one.");
    return tgr_group_agree(job->host.group,
                           objective->operations->prepare(objective, &request, error), error);
}

/* The schedule of checks and the default budget follow from the work, never from a clock. */
static tgr_termination_rule make_rule(const tgr_assignment *job, const tgr_course *course,
                                      double tolerance) {
    const tgr_objective *objective = job->objective;
    bool tuned = job->settings->step.automatic;
    return (tgr_termination_rule){
        .tolerance = tolerance,
        .flexible = job->settings->tolerance.automatic,
        .precision = job->settings->precision,
        .newton = job->newton,

        .tuned = tuned,
        .noisy = job->noisy,
        .exact = tgr_method_traits_of(job->method)->exact && job->invariance.linear,
        .is_loss = objective->is_loss,
        .known_scale = objective->is_loss || objective->convex,
        .may_separate = objective->separable_below > 0 && tuned,
        .steady_pace = tuned && objective->whole_hessian && !job->newton,
        .mixing_time = 1 / job->mixing->p + job->plan->waiting_time,
        .check_cost = course->monitor.work / course->iteration_work,
        .free_checks = course->monitor.work * job->host.nodes <
                       (tolerance > 0 ? FREE_FOR_STOPPING : FREE_MEASUREMENT)};
}

static int64_t default_limit(const tgr_assignment *job, const tgr_course *course) {
    if (job->newton)
        return course->rule.tolerance > 0 ? NEWTON_LIMIT : NEWTON_ITERATIONS;
    if (course->rule.tolerance == 0)
        return (int64_t)fmin(fmax(EPOCHS * job->setting.epoch, LEAST_ITERATIONS), MOST_ITERATIONS);
    double generous = job->noisy || course->rule.steady_pace ? QUICK_LIMIT : SLOW_LIMIT;
    double affordable = fmax(MOST_WORK / (course->iteration_work * job->host.nodes), LEAST_LIMIT);
    return (int64_t)fmin(affordable, fmax(generous, MIXING_TIMES / job->mixing->p));
}

/* The engine for the job's plan, and what follows from the cost of its iterations. */
static tgr_status make_engine(tgr_run *run, double tolerance, tgr_error *error) {
    tgr_assignment *job = &run->job;
    tgr_course *course = &run->course;
    tgr_objective *objective = job->objective;
    tgr_engine_parts parts = {job->plan,
                              job->mixing,
                              job->halo,
                              objective,
                              &objective->preconditioner,
                              objective->penalty ? &run->lasso : NULL,
                              job->plan->compresses ? &job->compressor : NULL,
                              &course->curvatures};
    TGR_TRY(tgr_engine_new(&parts, &course->engine, error));
    bool ready = course->monitor.objective || /* it keeps the first engine's measurement */
                 tgr_monitor_init(&course->monitor, course->engine, objective);
    TGR_TRY(tgr_group_allocated(job->host.group, ready, error));
    course->monitor.engine = course->engine;
    course->iteration_work = job->plan->gradients * objective->work +
                             TGR_MAX(job->plan->exchanges, 1) * tgr_update_work(&parts);
    course->rule = make_rule(job, course, tolerance);
    run->limit = tgr_integer_or(job->settings->iterations, default_limit(job, course));
    return TGR_OK;
}

static tgr_status make_course(tgr_run *run, double tolerance, tgr_error *error) {
    tgr_assignment *job = &run->job;
    tgr_course *course = &run->course;
    tgr_objective *objective = course->objective = job->objective;
    course->schedule.size = tgr_real_or(job->settings->step, 1);
    TGR_TRY(tgr_parse_schedule(job->settings, &course->schedule, error));
    run->tuning =
        (tgr_tuning){.method = job->method,
                     .setting = &job->setting,
                     .invariance = job->invariance,
                     .chooses_decay = job->noisy && strcmp(job->settings->decay, "auto") == 0,
                     .best = tgr_zeros(objective->dimension, sizeof(double)),
                     .first_step = course->schedule.size};
    TGR_TRY(tgr_group_allocated(job->host.group, run->tuning.best, error));
    course->common = job->newton ? run->tuning.best : NULL;
    course->newton = (tgr_newton_memory){.damping = FIRST_DAMPING, .share = 1};
    /* Only a whole preconditioner reads the guess, and that is in doubles. */
    run->lasso = (tgr_lasso){&objective->preconditioner, objective->penalty, run->tuning.best};
    return make_engine(run, tolerance, error);
}

/* For a method whose equations name L, L_max or mu. Those that choose or repeat a block by them
 * were planned for typical values until now. */
static tgr_status apply_curvatures(tgr_run *run, const tgr_measurement *now, tgr_error *error) {
    tgr_assignment *job = &run->job;
    tgr_course *course = &run->course;
    if (!tgr_is_tuning(course)) {
        tgr_smoothness found;
        TGR_TRY(tgr_measure_smoothness(&course->monitor, now, 0, &found, error));
        course->curvatures = (tgr_curvatures){found.L, found.L_max, found.mu};
    }
    job->setting.curvatures = course->curvatures;
    if (!job->plan->fixes_curvature)
        return TGR_OK;
    tgr_engine_free(course->engine);
    course->engine = NULL;
    TGR_TRY(tgr_group_agree(job->host.group, tgr_plan_for_curvatures(job, error), error));
    TGR_TRY(make_engine(run, course->rule.tolerance, error));
    tgr_put_nodes_at(course, NULL);
    return TGR_OK;
}

static tgr_status begin(tgr_run *run, tgr_error *error) {
    tgr_course *course = &run->course;
    tgr_measurement now;
    tgr_put_nodes_at(course, NULL);
    tgr_ledger before = run->job.ledger;
    TGR_TRY(course->common ? tgr_measure_at(&course->monitor, course->common, &now, error)
                           : tgr_measure(&course->monitor, 0, true, &now, error));
    if (!course->rule.tuned && course->rule.tolerance == 0) /* it served only the log */
        run->job.ledger = before;
    if (!isfinite(now.size) || (!course->objective->unmeasured && !isfinite(now.gradient_norm)))
        return tgr_fail(error, TGR_INVALID,
                        "the start or its gradient is not finite in this precision");
    course->termination = (tgr_termination){.first_objective = now.objective, .last_error = NAN};
    if (tgr_is_tuning(course))
        TGR_TRY(tgr_tuning_start(&run->tuning, course, &now, error));
    if (run->job.plan->uses_curvature)
        TGR_TRY(apply_curvatures(run, &now, error));
    course->termination.first_squares = tgr_stationarity(course, &now);
    tgr_estimate_error(course, &now);
    tgr_rebase_error(&course->termination, &course->rule, now.error);
    tgr_mark_progress(&course->termination, 0, &now);
    tgr_plan_check(run, &now);
    TGR_TRY(tgr_engine_start(course->engine, &course->schedule, error));
    return tgr_log(run, &now, error);
}

static tgr_status resume(tgr_run *run, tgr_error *error) {
    bool found = false;
    TGR_TRY(tgr_resume(run, &found, error));
    long long iteration = run->course.iteration;
    if (!run->job.settings->iterations.automatic ||
        !(run->extensions >= 0 && run->extensions <= TGR_MOST_EXTENSIONS))
        run->extensions = 0;
    if (iteration > tgr_limit_of(run))
        return tgr_fail(error, TGR_INVALID,
                        "the checkpoint is at iteration %lld, past --iterations %lld", iteration,
                        (long long)tgr_limit_of(run));
    if (found)
        tgr_note(run->job.notes, "Resumed from the checkpoint of iteration %lld.", iteration);
    else
        tgr_note(run->job.notes,
                 "There was no checkpoint to resume, so the run began at the start.");
    return TGR_OK;
}

static tgr_status set_up(tgr_run *run, const tgr_problem *problem, const tgr_options *options,
                         tgr_error *error) {
    TGR_TRY(tgr_assign(&run->job, problem, options, error));
    TGR_TRY(identify(run, problem, error));
    TGR_TRY(tgr_claim_output(run, problem, error));
    double tolerance = tgr_real_or(run->job.settings->tolerance, default_tolerance(&run->job));
    run->ending.tolerance = tolerance;
    TGR_TRY(prepare_objective(&run->job, tolerance, error));
    TGR_TRY(tgr_group_agree(run->job.host.group, tgr_accelerate(&run->job, error), error));
    TGR_TRY(make_course(run, tolerance, error));
    TGR_TRY(begin(run, error));
    return run->job.settings->resume ? resume(run, error) : TGR_OK;
}

tgr_status tgr_run_new(const tgr_problem *problem, const tgr_options *options, tgr_run **run,
                       tgr_error *error) {
    double began = tgr_clock();
    const tgr_problem nothing = {0};
    problem = problem ? problem : &nothing;
    tgr_run *made = tgr_zeros(1, sizeof *made);
    *run = NULL;
    if (!made)
        return tgr_no_memory(error);
    made->history.loop_began = NAN;
    tgr_status status =
        tgr_group_agree(problem->group, set_up(made, problem, options, error), error);
    if (status == TGR_OK && !made->job.newton && tgr_group_is_study(problem->group))
        status = tgr_group_confirm(problem->group, status, error); /* an exchange carries no news */
    made->history.setup_seconds = tgr_clock() - began;
    if (status == TGR_OK)
        *run = made;
    else
        tgr_run_free(made);
    return status;
}

void tgr_run_free(tgr_run *run) {
    if (!run)
        return;
    tgr_monitor_release(&run->course.monitor);
    tgr_engine_free(run->course.engine);
    tgr_assessment_release(&run->assessment);
    tgr_inferred_release(&run->inferred);
    tgr_assignment_release(&run->job);
    tgr_folder_release(run->folder);
    tgr_paths_release(&run->inputs);
    json_decref(run->identity);
    free(run->tuning.best);
    free(run->history.rows);
    free(run->ending.advice);
    free(run);
}
