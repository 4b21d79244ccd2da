/* How long the runs of a comparison may be, where the user has not said. */
#include "compare/budget.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "options/changes.h"

/* Tuning takes a dozen trials, and a plain recursion may need millions of iterations to meet the
 * default tolerance. So a trial gets about half a second of multiply-adds, within these limits. */
static const double TRIAL_WORK = 3e9;
enum { LEAST_BUDGET = 1000, MOST_BUDGET = 100000, WITHOUT_EXACT_RUNS = 10000 };

enum { TRIAL_DIMENSION = 8 };

/* f_i(x) = (i + 1)/4 Σ_j (x_j − i − j)². The nodes differ in their optima, so that gossip alone
 * stalls, and in their curvatures, so that local steps between means do too. */
static int unlike_gradients(void *context, const tgr_request *request) {
    (void)context;
    const double *x = request->x;
    double *gradient = request->gradient;
    for (size_t row = 0; row < request->count; row++) {
        double i = request->nodes[row];
        for (int j = 0; j < TRIAL_DIMENSION; j++)
            *gradient++ = (i + 1) / 2 * (*x++ - i - j);
    }
    return 0;
}

static tgr_status try_exactness(tgr_choice *method, tgr_error *error) {
    const tgr_oracle oracle = {.dimension = TRIAL_DIMENSION, .gradient = unlike_gradients};
    const char *trial[] = {"network",     "path:3", "weights", "lazy",      "method",
                           method->value, "step",   "0.02",    "tolerance", "1e-9",
                           "iterations",  "20000",  "threads", "1",         NULL};
    tgr_options *options = NULL;
    tgr_run *run = NULL;
    tgr_status status = tgr_options_with(NULL, trial, &options, error);
    if (status == TGR_OK)
        status = tgr_train(&(tgr_problem){.oracle = &oracle}, options, &run, error);
    method->exact = status == TGR_OK && tgr_run_outcome(run) == TGR_CONVERGED;
    tgr_run_free(run);
    tgr_options_free(options);
    return status == TGR_INVALID ? TGR_OK : status;
}

tgr_status tgr_find_exact_methods(tgr_comparison *comparison, tgr_error *error) {
    const tgr_factor *methods = &comparison->factors[TGR_VARY_METHOD];
    for (tgr_choice *method = methods->choices; method < methods->choices + methods->count;
         method++) {
        const tgr_method_traits *traits = tgr_method_traits_of(method->method);
        method->exact = traits->exact;
        if (!traits->exact && !traits->built_in)
            TGR_TRY(try_exactness(method, error));
    }
    return TGR_OK;
}

static bool is_automatic(const tgr_comparison *comparison, size_t run, const char *option) {
    return strcmp(tgr_value_of(comparison, run, option), "auto") == 0;
}

static bool has_no_limits(const tgr_comparison *comparison, size_t run) {
    return is_automatic(comparison, run, "iterations") &&
           is_automatic(comparison, run, "tolerance");
}

static bool is_exact(const tgr_comparison *comparison, size_t run) {
    return tgr_choice_of(comparison, run, TGR_VARY_METHOD)->exact;
}

bool tgr_follows_exact_runs(const tgr_comparison *comparison, size_t run) {
    return has_no_limits(comparison, run) && !is_exact(comparison, run);
}

/* The same for every tuned run: that of `train` if there is noise, or else 1, 2 or 5 times a power
 * of ten. */
static int64_t tuning_budget(const tgr_comparison *comparison) {
    if (comparison->sample.fixed_length > 0)
        return (int64_t)comparison->sample.fixed_length;
    double affordable = fmin(fmax(TRIAL_WORK / comparison->sample.work, LEAST_BUDGET), MOST_BUDGET);
    int64_t power = LEAST_BUDGET;
    while (10 * (double)power <= affordable)
        power *= 10;
    double multiple = affordable / (double)power;
    return power * (multiple >= 5 ? 5 : multiple >= 2 ? 2 : 1);
}

static int64_t length_of(const tgr_record *record) {
    return (int64_t)record->last[TGR_METRIC_ITERATION];
}

static bool used_tuning_budget(const tgr_comparison *comparison, size_t run) {
    return tgr_is_tuned(comparison, run) && has_no_limits(comparison, run) &&
           length_of(&comparison->records[run]) == tuning_budget(comparison);
}

void tgr_set_followers_budget(tgr_comparison *comparison) {
    int64_t longest = 0;
    for (size_t run = 0; run < comparison->run_count; run++)
        if (comparison->records[run].status == TGR_RECORD_CONVERGED ||
            used_tuning_budget(comparison, run))
            longest = TGR_MAX(longest, length_of(&comparison->records[run]));
    comparison->followers_budget = longest ? TGR_MAX(longest, LEAST_BUDGET) : WITHOUT_EXACT_RUNS;
}

int64_t tgr_budget_of(const tgr_comparison *comparison, size_t run, double tolerance) {
    bool follows = tolerance > 0 && tgr_follows_exact_runs(comparison, run);
    if (!tgr_is_tuned(comparison, run))
        return follows ? comparison->followers_budget : 0;
    if (has_no_limits(comparison, run))
        return TGR_MIN(tuning_budget(comparison),
                       follows ? comparison->followers_budget : INT64_MAX);
    /* An inexact method gets closer to the tolerance with a smaller step, and takes longer. Without
     * a limit, the search would go on lowering the step. */
    bool unbounded =
        tolerance > 0 && !is_exact(comparison, run) && is_automatic(comparison, run, "iterations");
    return unbounded ? MOST_BUDGET : 0;
}

void tgr_note_budgets(tgr_comparison *comparison) {
    bool tuned = false, followed = false;
    for (size_t run = 0; run < comparison->run_count; run++) {
        if (comparison->records[run].status != TGR_RECORD_NOT_CONVERGED)
            continue;
        if (used_tuning_budget(comparison, run))
            tuned = true;
        else if (tgr_follows_exact_runs(comparison, run))
            followed |= length_of(&comparison->records[run]) == comparison->followers_budget;
    }
    if (tuned)
        tgr_note(comparison->notes,
                 "Tuned runs had at most %lld iterations. To change that, give --iterations or "
                 "--tolerance. For what train does, with its preconditioner, give --step auto.",
                 (long long)tuning_budget(comparison));
    if (followed)
        tgr_note(comparison->notes,
                 "Methods that stop short of the optimum had at most %lld iterations. To change "
                 "that, give --iterations or --tolerance.",
                 (long long)comparison->followers_budget);
}
