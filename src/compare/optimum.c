/* The least value of a convex objective, computed centrally, so that runs can log their gap. */
#include "compare/optimum.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compare/run_options.h"
#include "compare/step_search.h"
#include "loss/loss.h"
#include "options/settings.h"
#include "trackgrad/network.h"

/* Options that affect the network or the logging, and not the objective. */
static const char *const unset[] = {"weights",   "drop", "absent",    "iterations",
                                    "log-every", "test", "test-nodes"};

/* When nodes count equally, or each is a stratum, the objective depends on which rows they hold. */
static bool depends_on_split(const tgr_comparison *comparison, size_t run) {
    return tgr_names_stratified_loss(tgr_value_of(comparison, run, "model")) ||
           strcmp(tgr_value_of(comparison, run, "weighting"), "nodes") == 0;
}

static size_t first_with_same_objective(const tgr_comparison *comparison, size_t run) {
    bool by_split = depends_on_split(comparison, run);
    size_t cell = 0;
    for (size_t f = 0; f < comparison->factor_count; f++) {
        const tgr_factor *factor = &comparison->factors[f];
        if (factor->option->topic == TGR_TOPIC_MODEL ||
            (by_split && (f == TGR_VARY_SPLIT || f == TGR_VARY_NETWORK)))
            cell += factor->stride * (size_t)(tgr_choice_of(comparison, run, f) - factor->choices);
    }
    return tgr_run_in_cell(comparison, cell) + (by_split ? run % comparison->seeds : 0);
}

bool tgr_needs_optimum(const tgr_comparison *comparison, size_t run) {
    return comparison->problem.data && !tgr_value_of(comparison, run, "optimum") &&
           first_with_same_objective(comparison, run) == run;
}

/* Turns a run's options into those of Newton's method: on one node, if the rows may be pooled. */
static tgr_status centralise(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                             tgr_options *options, tgr_error *error) {
    bool pooled = !depends_on_split(comparison, run) && !problem->group;
    double nodes =
        problem->network ? tgr_network_nodes(problem->network) : comparison->sample.nodes;
    char network[32];
    snprintf(network, sizeof network, "complete:%d", pooled ? 1 : (int)nodes);
    problem->network = NULL;
    problem->test = NULL;
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)); k++)
        if (option->topic == TGR_TOPIC_METHOD)
            TGR_TRY(tgr_options_set(options, option->name, NULL, error));
    for (size_t i = 0; i < TGR_LENGTH(unset); i++)
        TGR_TRY(tgr_options_set(options, unset[i], NULL, error));
    if (pooled)
        TGR_TRY(tgr_options_set(options, "split", "contiguous", error));
    TGR_TRY(tgr_options_set(options, "network", network, error));
    TGR_TRY(tgr_options_set(options, "method", "newton", error));
    TGR_TRY(tgr_options_set(options, "precision", "f64", error));
    return tgr_options_set(options, "tolerance", "1e-14", error); /* below any gap of the runs */
}

/* A solve that stalls in rounding errors just short of its tolerance is still good. */
static double optimum_from(const tgr_run *run) {
    const double *last = tgr_run_result(run).metrics;
    return last[TGR_METRIC_RELATIVE_ERROR] <= 100 * tgr_run_tolerance(run)
               ? last[TGR_METRIC_OBJECTIVE]
               : NAN;
}

tgr_status tgr_compute_optimum(tgr_comparison *comparison, size_t run,
                               const tgr_progress_hook *hook, tgr_error *error) {
    tgr_record *record = &comparison->records[run];
    tgr_problem problem;
    tgr_options *options = NULL;
    tgr_run *solve = NULL;
    tgr_status status = tgr_prepare_setting(comparison, run, &problem, &options, error);
    if (status == TGR_OK)
        status = centralise(comparison, run, &problem, options, error);
    if (status == TGR_OK)
        status = tgr_run_new(&problem, options, &solve, error);
    if (status == TGR_OK)
        status = tgr_advance_to(solve, INT64_MAX, hook, error);
    if (status == TGR_OK) {
        record->optimum = optimum_from(solve);
        record->optimum_missed = isnan(record->optimum);
    }
    tgr_run_free(solve);
    tgr_options_free(options);
    /* A refusal is no error here. Either the model is not convex, or its runs will be refused too
     * and give the reason. */
    return status == TGR_INVALID ? TGR_OK : status;
}

void tgr_share_optima(tgr_comparison *comparison) {
    bool missed = false;
    for (size_t run = 0; run < comparison->run_count; run++) {
        tgr_record *record = &comparison->records[run];
        const char *given = tgr_value_of(comparison, run, "optimum");
        record->optimum =
            given ? tgr_strtod(given, NULL)
                  : comparison->records[first_with_same_objective(comparison, run)].optimum;
        missed |= record->optimum_missed;
    }
    if (missed)
        tgr_note(comparison->notes, "No central optimum was found, so runs have no gap. A larger "
                                    "--l2 gives one, or give it as --optimum.");
}
