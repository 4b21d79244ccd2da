/* One run of a comparison: its limits, its step, its logging, and what is kept of it. */
#include "compare/run.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/budget.h"
#include "compare/run_options.h"
#include "compare/step_search.h"
#include "options/changes.h"
#include "options/settings.h"
#include "report/markup.h"
#include "solver/run.h"

/* A curve has from LEAST_POINTS to MOST_POINTS: as many as can be measured for the cost of the run
 * itself, or for FREE_WORK multiply-adds. A trial of fixed length logs TRIAL_POINTS, and is judged
 * by the mean of the last few. */
static const double LEAST_POINTS = 40, MOST_POINTS = 100, TRIAL_POINTS = 20, FREE_WORK = 1e9;

/* Fewer of the solver's own rows are enough, because they are dense where a curve bends. */
static const double SPARSE_POINTS = 25;

/* Up to so many nodes are tested one by one at the end, unless the user says otherwise. */
enum { MOST_TESTED_NODES = 1024 };

/* A borrowed step is tuned again if it needs so many times the iterations, or leaves so many times
 * the error or the objective, that it did on the first seed. Noise alone does not do that. */
static const double SLOWER = 1.5, LARGER_ERROR = 10, LARGER_OBJECTIVE = 2;

typedef struct {
    const tgr_comparison *comparison;
    size_t index;
    const tgr_progress_hook *hook;
    tgr_problem problem;
    tgr_options *options;
    tgr_run *run;
    tgr_tuned tuned;
} task;

bool tgr_borrows_step(const tgr_comparison *comparison, size_t run) {
    size_t first = run - run % comparison->seeds;
    return run != first && tgr_is_tuned(comparison, run) &&
           tgr_network_of(comparison, run) == tgr_network_of(comparison, first);
}

static tgr_status set_up(task *t, tgr_error *error) {
    tgr_run_free(t->run);
    return tgr_run_new(&t->problem, t->options, &t->run, error);
}

/* The rows that a curve of that length is worth. What a user's gradient costs is unknown. */
static double points_for(const task *t, double length) {
    const tgr_course *course = &t->run->course;
    double free_work = t->problem.oracle ? 0 : FREE_WORK / t->run->job.host.nodes;
    double affordable = fmax(length * course->iteration_work, free_work) / course->monitor.work;
    return t->problem.oracle ? LEAST_POINTS : fmin(fmax(affordable, LEAST_POINTS), MOST_POINTS);
}

/* Runs from the start to the end. The solver's own rows thin out as a run grows, so where its
 * `length` is known, or is fixed, they are spread evenly instead. That changes no iterate. */
static tgr_status run_through(task *t, double length, tgr_error *error) {
    TGR_TRY(set_up(t, error));
    if (tgr_run_tolerance(t->run) == 0)
        length = (double)tgr_run_iteration_limit(t->run);
    if (length > 0 && tgr_settings_of(t->options)->log_every.automatic)
        TGR_TRY(tgr_options_set_number(t->run->job.options, "log-every",
                                       fmax(1, floor(length / points_for(t, length))), error));
    return tgr_advance_to(t->run, INT64_MAX, t->hook, error);
}

/* A run that stops by its tolerance has no known length. If it ends with too few rows for a curve,
 * it is done again, now that its length is known. */
static tgr_status run_with_curve(task *t, tgr_error *error) {
    double limit = (double)tgr_settings_of(t->options)->iterations.value;
    TGR_TRY(run_through(t, t->problem.oracle ? 0 : limit, error));
    size_t rows = 0;
    tgr_run_history(t->run, &rows);
    double length = (double)tgr_run_iteration(t->run);
    bool sparse = (double)rows < fmin(limit > 0 ? LEAST_POINTS : SPARSE_POINTS, length / 2) &&
                  !t->problem.oracle && tgr_settings_of(t->options)->log_every.automatic &&
                  tgr_run_outcome(t->run) != TGR_DIVERGED;
    return sparse ? run_through(t, length, error) : TGR_OK;
}

/* Trials are neither tested nor logged as the user asked, so the winner is run once more. */
static tgr_status tune(task *t, tgr_error *error) {
    tgr_problem problem = t->problem;
    problem.test = NULL;
    double interval = ceil((double)tgr_run_iteration_limit(t->run) / TRIAL_POINTS);
    bool fixed_length = tgr_run_tolerance(t->run) == 0 && interval > 0;
    tgr_run_free(t->run);
    t->run = NULL;
    tgr_options *options = NULL;
    tgr_status status = tgr_options_with(
        t->options,
        (const char *[]){"step", NULL, "test", NULL, "test-nodes", NULL, "log-every", NULL, NULL},
        &options, error);
    if (status == TGR_OK && fixed_length)
        status = tgr_options_set_number(options, "log-every", interval, error);
    if (status == TGR_OK)
        status = tgr_find_best_step(&problem, options, t->hook, &t->tuned, error);
    tgr_options_free(options);
    TGR_TRY(status);
    double length = (double)tgr_run_iteration(t->tuned.run);
    tgr_run_free(t->tuned.run);
    TGR_TRY(tgr_options_set_number(t->options, "step", t->tuned.step, error));
    return run_through(t, length, error);
}

static bool does_clearly_worse(const tgr_run *run, const tgr_record *first) {
    const double *last = tgr_run_result(run).metrics;
    tgr_outcome outcome = tgr_run_outcome(run);
    if (outcome == TGR_DIVERGED)
        return true;
    if (first->status == TGR_RECORD_CONVERGED)
        return outcome != TGR_CONVERGED ||
               last[TGR_METRIC_ITERATION] > SLOWER * first->last[TGR_METRIC_ITERATION];
    double reached = first->last[first->tuned_for], objective = last[TGR_METRIC_OBJECTIVE];
    if (first->tuned_for == TGR_METRIC_OBJECTIVE)
        return objective - reached > (LARGER_OBJECTIVE - 1) * fabs(reached);
    return last[first->tuned_for] > LARGER_ERROR * fmax(reached, DBL_EPSILON * fabs(objective));
}

static tgr_status borrow_or_tune(task *t, tgr_error *error) {
    const tgr_record *first = &t->comparison->records[t->index - t->index % t->comparison->seeds];
    if (!tgr_borrows_step(t->comparison, t->index) || first->rows == 0)
        return tune(t, error);
    TGR_TRY(tgr_options_set_number(t->options, "step", first->last[TGR_METRIC_STEP], error));
    TGR_TRY(run_through(t, first->last[TGR_METRIC_ITERATION], error));
    return does_clearly_worse(t->run, first) ? tune(t, error) : TGR_OK;
}

/* The budget depends on the tolerance, which only a run that is set up can tell. */
static tgr_status set_budget(task *t, tgr_error *error) {
    if (tgr_is_tuned(t->comparison, t->index))
        TGR_TRY(tgr_options_set(t->options, "step", "1", error));
    TGR_TRY(set_up(t, error));
    int64_t budget = tgr_budget_of(t->comparison, t->index, tgr_run_tolerance(t->run));
    if (budget == 0)
        return TGR_OK;
    t->run->limit = budget;
    return tgr_options_set_number(t->options, "iterations", (double)budget, error);
}

static tgr_status train(task *t, tgr_error *error) {
    const tgr_comparison *comparison = t->comparison;
    double optimum = comparison->records[t->index].optimum;
    bool tuned = tgr_is_tuned(comparison, t->index);
    if (!isnan(optimum))
        TGR_TRY(tgr_options_set_number(t->options, "optimum", optimum, error));
    if (!TGR_GIVEN(t->options, test_nodes) && comparison->sample.nodes <= MOST_TESTED_NODES)
        TGR_TRY(tgr_options_set(t->options, "test-nodes", "last", error));
    if (tuned || tgr_follows_exact_runs(comparison, t->index))
        TGR_TRY(set_budget(t, error));
    return tuned ? borrow_or_tune(t, error) : run_with_curve(t, error);
}

static tgr_status keep_run(tgr_record *record, const task *t, tgr_error *error) {
    record->trials = t->tuned.trials;
    record->trial_iterations = t->tuned.cost;
    record->tuned_for = t->tuned.metric;
    return tgr_record_run(record, t->run, error);
}

/* Ends a run that was stopped, so that its summary and last row describe where it got to. */
static tgr_status keep_stopped_run(tgr_record *record, const task *t, tgr_error *error) {
    tgr_run_interrupt(t->run);
    TGR_TRY(tgr_run_advance(t->run, 0, 0, error));
    TGR_TRY(keep_run(record, t, error));
    return TGR_CALLBACK;
}

/* Tables show parameters in one column, so the given ones must tell such a run from the others. */
static tgr_status keep_refusal(tgr_record *record, const task *t, tgr_error *error) {
    const char *given = t->options ? tgr_options_get(t->options, "param") : NULL;
    record->status = TGR_RECORD_REFUSED;
    record->reason = tgr_clean_text(error->message, 0);
    char *parameters = record->facts[TGR_FACT_PARAMETERS] = given ? tgr_clean_text(given, 0) : NULL;
    for (char *comma = parameters; comma && (comma = strchr(comma, ','));)
        *comma = ' ';
    return record->reason && (parameters || !given) ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_do_run(tgr_comparison *comparison, size_t run, const tgr_progress_hook *hook,
                      tgr_error *error) {
    tgr_record *record = &comparison->records[run];
    task t = {.comparison = comparison, .index = run, .hook = hook};
    tgr_status status = tgr_prepare_run(comparison, run, &t.problem, &t.options, error);
    if (status == TGR_OK)
        status = train(&t, error);
    if (status == TGR_OK)
        status = keep_run(record, &t, error);
    else if (status == TGR_INVALID)
        status = keep_refusal(record, &t, error);
    else if (status == TGR_CALLBACK && t.run && !t.problem.oracle) /* the oracle may have failed */
        status = keep_stopped_run(record, &t, error);
    tgr_run_free(t.run);
    tgr_options_free(t.options);
    return status;
}
