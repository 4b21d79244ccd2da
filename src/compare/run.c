/* One run of a comparison: its limits, its step, and what is kept of it. */
#include "compare/run.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compare/optimum.h"
#include "compare/run_options.h"
#include "compare/step_search.h"
#include "options/changes.h"
#include "options/settings.h"
#include "report/markup.h"

/* Whether a run may never meet its tolerance, and so would use the solver's whole default limit. */
static bool is_unbounded(const tgr_comparison *comparison, size_t run) {
    return comparison->sample.tolerance > 0 && !tgr_traits_of(comparison, run)->exact &&
           tgr_settings_of(comparison->options)->iterations.automatic;
}

bool tgr_follows_exact_runs(const tgr_comparison *comparison, size_t run) {
    return is_unbounded(comparison, run) &&
           tgr_settings_of(comparison->options)->tolerance.automatic;
}

static int64_t length_of(const tgr_record *record) {
    return (int64_t)record->last[TGR_METRIC_ITERATION];
}

void tgr_set_followers_budget(tgr_comparison *comparison) {
    enum { LEAST = 1000, WITHOUT_EXACT_RUNS = 10000 };
    int64_t longest = 0;
    for (size_t run = 0; run < comparison->run_count; run++)
        if (comparison->records[run].status == TGR_RECORD_CONVERGED)
            longest = TGR_MAX(longest, length_of(&comparison->records[run]));
    comparison->followers_budget = longest ? TGR_MAX(longest, LEAST) : WITHOUT_EXACT_RUNS;
}

void tgr_note_followers_budget(tgr_comparison *comparison) {
    for (size_t run = 0; run < comparison->run_count; run++) {
        if (tgr_follows_exact_runs(comparison, run) &&
            length_of(&comparison->records[run]) == comparison->followers_budget) {
            tgr_note(comparison->notes,
                     "Methods that do not claim to reach the optimum had at most %lld iterations. "
                     "To change that, give --iterations or --tolerance.",
                     (long long)comparison->followers_budget);
            return;
        }
    }
}

/* With minibatches the solver measures so rarely that a curve would have only a few points. This
 * interval gives 20, or more while they cost less than the training. 0 leaves it to the solver. */
static double interval_for_curves(const tgr_comparison *comparison, size_t run) {
    double limit = comparison->sample.limit, batch = comparison->sample.batch;
    if (batch == 0 || comparison->sample.tolerance > 0 ||
        tgr_traits_of(comparison, run)->reduces_variance ||
        !tgr_settings_of(comparison->options)->log_every.automatic)
        return 0;
    double epochs = limit * batch * comparison->sample.nodes / comparison->sample.rows;
    return ceil(limit / fmax(20, fmin(epochs / 2, 200)));
}

static tgr_status train(const tgr_comparison *comparison, size_t run, const tgr_problem *problem,
                        tgr_options *options, const tgr_progress_hook *hook, tgr_tuned *trained,
                        tgr_error *error) {
    const double most_inexact_trial = 1e5;
    double optimum = tgr_optimum_of(comparison, run),
           interval = interval_for_curves(comparison, run);
    if (!isnan(optimum))
        TGR_TRY(tgr_options_set_number(options, "optimum", optimum, error));
    if (tgr_follows_exact_runs(comparison, run))
        TGR_TRY(tgr_options_set_number(options, "iterations", (double)comparison->followers_budget,
                                       error));
    else if (tgr_is_tuned(comparison, run) && is_unbounded(comparison, run))
        TGR_TRY(tgr_options_set_number(options, "iterations", most_inexact_trial, error));
    if (tgr_is_tuned(comparison, run)) {
        TGR_TRY(tgr_find_best_step(problem, options, hook, trained, error));
        if (interval == 0)
            return TGR_OK;
        tgr_run_free(trained->run); /* one more run is cheaper than logging every trial */
        trained->run = NULL;
        TGR_TRY(tgr_options_set_number(options, "step", trained->step, error));
    }
    if (interval > 0)
        TGR_TRY(tgr_options_set_number(options, "log-every", interval, error));
    TGR_TRY(tgr_run_new(problem, options, &trained->run, error));
    return tgr_advance_to(trained->run, INT64_MAX, hook, error);
}

static tgr_status keep_run(tgr_record *record, const tgr_tuned *trained, tgr_error *error) {
    record->trials = trained->trials;
    record->trial_iterations = trained->cost;
    return tgr_record_run(record, trained->run, error);
}

/* Ends a run that was stopped, so that its summary and last row describe where it got to. */
static tgr_status keep_stopped_run(tgr_record *record, const tgr_tuned *trained, tgr_error *error) {
    tgr_run_interrupt(trained->run);
    TGR_TRY(tgr_run_advance(trained->run, 0, 0, error));
    TGR_TRY(keep_run(record, trained, error));
    return TGR_CALLBACK;
}

static tgr_status keep_refusal(tgr_record *record, tgr_error *error) {
    record->status = TGR_RECORD_REFUSED;
    record->reason = tgr_clean_text(error->message, 0);
    return record->reason ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_do_run(tgr_comparison *comparison, size_t run, const tgr_progress_hook *hook,
                      tgr_error *error) {
    tgr_record *record = &comparison->records[run];
    tgr_problem problem;
    tgr_options *options = NULL;
    tgr_tuned trained = {0};
    tgr_status status = tgr_prepare_run(comparison, run, &problem, &options, error);
    if (status == TGR_OK)
        status = train(comparison, run, &problem, options, hook, &trained, error);
    if (status == TGR_OK)
        status = keep_run(record, &trained, error);
    else if (status == TGR_INVALID)
        status = keep_refusal(record, error);
    else if (status == TGR_CALLBACK && trained.run && !problem.oracle) /* which may have failed */
        status = keep_stopped_run(record, &trained, error);
    tgr_run_free(trained.run);
    tgr_options_free(options);
    return status;
}
