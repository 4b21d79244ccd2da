/* The least value of a convex objective, computed centrally, so that runs can log their gap. */
#include "compare/optimum.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compare/run_options.h"
#include "compare/step_search.h"
#include "data/data.h"
#include "options/settings.h"
#include "trackgrad/network.h"

/* Options that affect the method or the logging, and not the objective. */
static const char *const unset[] = {"weights", "drop",         "absent",     "param",     "step",
                                    "decay",   "precondition", "iterations", "log-every", "test"};

/* When nodes count equally, the objective depends on which rows each one holds. */
static bool depends_on_split(const tgr_comparison *comparison) {
    return tgr_settings_of(comparison->options)->weighting == TGR_WEIGHTING_NODES;
}

/* Consecutive runs that differ only in step, method, weights and seed. */
static size_t runs_per_split(const tgr_comparison *comparison) {
    return comparison->run_count / comparison->counts[TGR_VARY_SPLIT] /
           comparison->counts[TGR_VARY_NETWORK];
}

tgr_status tgr_plan_optima(tgr_comparison *comparison, tgr_error *error) {
    const char *model = comparison->sample.model;
    if (!comparison->problem.data || !model || tgr_after_name(model, "mlp") ||
        TGR_GIVEN(comparison->options, optimum))
        return TGR_OK;
    size_t count = depends_on_split(comparison)
                       ? comparison->run_count / runs_per_split(comparison) * comparison->seeds
                       : 1;
    comparison->optima = tgr_zeros(count, sizeof *comparison->optima);
    if (!comparison->optima)
        return tgr_no_memory(error);
    comparison->optimum_count = count;
    for (size_t i = 0; i < count; i++)
        comparison->optima[i] = NAN;
    return TGR_OK;
}

double tgr_optimum_of(const tgr_comparison *comparison, size_t run) {
    if (comparison->optimum_count == 0)
        return tgr_real_or(tgr_settings_of(comparison->options)->optimum, NAN);
    if (!depends_on_split(comparison))
        return comparison->optima[0];
    size_t seeds = comparison->seeds;
    return comparison->optima[run / runs_per_split(comparison) * seeds + run % seeds];
}

/* Well below any gap that the runs can reach, and no lower, since full gradients may be expensive.
 */
static const char *tolerance_for(const tgr_comparison *comparison) {
    if (tgr_settings_of(comparison->options)->precision == TGR_F32)
        return "1e-8";
    bool noisy = tgr_settings_of(comparison->options)->batch.value > 0;
    for (size_t m = 0; m < comparison->counts[TGR_VARY_METHOD]; m++)
        noisy &=
            !tgr_method_traits_of(comparison->choices[TGR_VARY_METHOD][m].method)->reduces_variance;
    return noisy ? "1e-8" : "1e-14";
}

/* Turns a run's options into those of a central solve: one node, if the rows may be pooled. */
static tgr_status centralise(const tgr_comparison *comparison, tgr_problem *problem,
                             tgr_options *options, tgr_error *error) {
    bool pooled = !depends_on_split(comparison) && !problem->group;
    double nodes =
        problem->network ? tgr_network_nodes(problem->network) : comparison->sample.nodes;
    char network[32];
    snprintf(network, sizeof network, "complete:%d", pooled ? 1 : (int)nodes);
    problem->network = NULL;
    problem->test = NULL;
    const char *method = pooled ? "gt" : "central";
    if (tgr_settings_of(options)->l1 > 0)
        method = "prox-gt";
    for (size_t i = 0; i < TGR_LENGTH(unset); i++)
        TGR_TRY(tgr_options_set(options, unset[i], NULL, error));
    if (pooled)
        TGR_TRY(tgr_options_set(options, "split", "contiguous", error));
    TGR_TRY(tgr_options_set(options, "network", network, error));
    TGR_TRY(tgr_options_set(options, "method", method, error));
    TGR_TRY(tgr_options_set(options, "batch", "full", error));
    TGR_TRY(tgr_options_set(options, "precision", "f64", error));
    return tgr_options_set(options, "tolerance", tolerance_for(comparison), error);
}

/* A solve that stalls in rounding errors just short of its tolerance is still good. */
static double optimum_from(const tgr_run *run) {
    size_t rows = 0;
    const double *history = tgr_run_history(run, &rows);
    const double *last = history + (rows - 1) * TGR_METRIC_COUNT;
    return last[TGR_METRIC_RELATIVE_ERROR] <= 100 * tgr_run_tolerance(run)
               ? last[TGR_METRIC_OBJECTIVE]
               : NAN;
}

tgr_status tgr_compute_optimum(tgr_comparison *comparison, size_t index,
                               const tgr_progress_hook *hook, tgr_error *error) {
    size_t seeds = comparison->seeds;
    size_t like = index / seeds * runs_per_split(comparison) + index % seeds;
    tgr_problem problem;
    tgr_options *options = NULL;
    tgr_run *run = NULL;
    tgr_status status = tgr_prepare_run(comparison, like, &problem, &options, error);
    if (status == TGR_OK)
        status = centralise(comparison, &problem, options, error);
    if (status == TGR_OK)
        status = tgr_run_new(&problem, options, &run, error);
    if (status == TGR_OK)
        status = tgr_advance_to(run, INT64_MAX, hook, error);
    if (status == TGR_OK)
        comparison->optima[index] = optimum_from(run);
    tgr_run_free(run);
    tgr_options_free(options);
    return status == TGR_INVALID ? TGR_OK : status; /* the runs will be refused too, and say why */
}
