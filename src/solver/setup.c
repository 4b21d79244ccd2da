/* Making a run: its engine, and its state at iteration 0. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "solver/assembly.h"
#include "solver/check.h"
#include "solver/decay.h"
#include "solver/defaults.h"
#include "solver/identity.h"
#include "solver/log.h"
#include "solver/planning.h"
#include "solver/resume.h"
#include "solver/save.h"
#include "solver/step.h"

/* Newton's method starts with a little damping, in case no row has curvature at 0. */
static const double FIRST_DAMPING = 1e-3;

static tgr_status prepare_objective(tgr_assignment *job, double tolerance, tgr_error *error) {
    tgr_objective *objective = job->objective;
    if (objective->unmeasured && tolerance > 0)
        return tgr_fail(error, TGR_INVALID,
                        "a tolerance needs a gradient that can be measured, and this one is marked "
                        "as unmeasured: give no --tolerance");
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
    course->rule = tgr_termination_rule_of(job, course, tolerance);
    run->limit = tgr_integer_or(job->settings->iterations, tgr_default_limit(job, course));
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
    /* `best` serves as the proximal map's first guess. Only a preconditioner that acts as a whole
     * one reads that, and in doubles. */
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
    if (!course->rule.tuned &&
        course->rule.tolerance == 0) /* the measurement served only the log, so it is not charged */
        run->job.ledger = before;
    if (!isfinite(now.size) || (!course->objective->unmeasured && !isfinite(now.gradient_norm)))
        return tgr_fail(error, TGR_INVALID,
                        "the start or its gradient is not finite in this precision: look for "
                        "enormous values in the data or the start");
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
        return tgr_fail(
            error, TGR_INVALID,
            "the checkpoint is at iteration %lld, past --iterations %lld: allow more iterations",
            iteration, (long long)tgr_limit_of(run));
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
    TGR_TRY(tgr_identify_run(&run->job, problem->data, &run->identity, error));
    TGR_TRY(tgr_claim_output(run, problem, error));
    double tolerance = tgr_real_or(run->job.settings->tolerance, tgr_default_tolerance(&run->job));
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
        status = tgr_group_confirm(problem->group, status,
                                   error); /* an exchange would not tell the sites of a failure */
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
