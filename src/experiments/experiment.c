/* Runs, curves and checks for the experiments. */
#include "experiments/experiment.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "options/changes.h"
#include "trackgrad/network.h"

bool tgr_trial_succeeded(tgr_experiment *experiment, tgr_status status) {
    if (status != TGR_OK) {
        tgr_run_free(experiment->run);
        experiment->run = NULL;
    }
    return status == TGR_OK;
}

static tgr_status options_for(tgr_experiment *experiment, const tgr_trial *trial,
                              tgr_options **options) {
    const tgr_quadratic_spec *spec = &trial->quadratic;
    char weights[64], problem[256];
    tgr_format(weights, sizeof weights, "self:%.17g", trial->self_weight);
    tgr_format(problem, sizeof problem, "quadratic:dim=%g,sigma=%g,zeta=%g,distance=%g,mu=%g,L=%g",
               spec->dim, spec->sigma, spec->zeta, spec->distance, spec->mu, spec->L);
    tgr_number_text step = tgr_number(trial->step), tolerance = tgr_number(trial->tolerance);
    tgr_number_text iterations = tgr_number((double)trial->iterations);
    tgr_number_text log_every = tgr_number((double)trial->log_every);
    tgr_number_text seed = tgr_number((double)experiment->seed++);
    // clang-format off
    const char *const changes[] = {
        "weights", trial->self_weight > 0 ? weights : "auto",
        "method", trial->method,
        "problem", trial->oracle ? NULL : problem,
        "optimum", "0",
        "step", step.text,
        "iterations", iterations.text,
        "log-every", trial->log_every ? log_every.text : NULL,
        "tolerance", tolerance.text,
        "seed", seed.text,
        "unchecked", "true",
        "threads", "1", /* the experiments run side by side */
        NULL};
    // clang-format on
    return tgr_options_with(NULL, changes, options, &experiment->error);
}

void tgr_derive_p_and_c(tgr_experiment *experiment) {
    size_t n = experiment->nodes;
    double second = n > 1 ? experiment->eigenvalues[1] : 0;
    double last = fmin(experiment->eigenvalues[n - 1], 0);
    experiment->c = 1 - last * last;
    experiment->p = fmin(1 - second * second, experiment->c);
}

static tgr_status start(tgr_experiment *experiment, const tgr_trial *trial, tgr_network *network,
                        const tgr_options *options) {
    tgr_error *error = &experiment->error;
    experiment->nodes = (size_t)tgr_network_nodes(network);
    TGR_TRY(tgr_network_eigenvalues(network, options, experiment->eigenvalues, error));
    tgr_derive_p_and_c(experiment);
    const tgr_problem problem = {.network = network, .oracle = trial->oracle};
    if (!trial->tuned)
        return tgr_run_new(&problem, options, &experiment->run, error);
    tgr_tuned tuned;
    TGR_TRY(tgr_find_best_step(&problem, options, &experiment->hook, &tuned, error));
    experiment->run = tuned.run;
    return TGR_OK;
}

static tgr_status open_network(const tgr_trial *trial, const tgr_options *options,
                               tgr_network **network, tgr_error *error) {
    if (trial->matrix)
        return tgr_network_from_dense(trial->nodes, trial->matrix, network, error);
    char spec[64];
    tgr_format(spec, sizeof spec, trial->nodes ? "%s:%d" : "%s", trial->network, trial->nodes);
    return tgr_network_open(spec, options, network, error);
}

void tgr_trial_start(tgr_experiment *experiment, const tgr_trial *trial) {
    tgr_options *options = NULL;
    tgr_run_free(experiment->run);
    experiment->run = NULL;
    tgr_network *network = NULL;
    if (experiment->error.status == TGR_OK && options_for(experiment, trial, &options) == TGR_OK &&
        open_network(trial, options, &network, &experiment->error) == TGR_OK)
        tgr_trial_succeeded(experiment, start(experiment, trial, network, options));
    tgr_network_free(network);
    tgr_options_free(options);
}

void tgr_trial_run(tgr_experiment *experiment, const tgr_trial *trial) {
    tgr_trial_start(experiment, trial);
    if (experiment->run)
        tgr_trial_succeeded(experiment, tgr_advance_to(experiment->run, INT64_MAX,
                                                       &experiment->hook, &experiment->error));
}

size_t tgr_trial_rows(const tgr_experiment *experiment) {
    size_t rows = 0;
    if (experiment->run)
        tgr_run_history(experiment->run, &rows);
    return rows;
}

double tgr_trial_metric(const tgr_experiment *experiment, size_t row, tgr_metric metric) {
    size_t rows = 0;
    const double *history = experiment->run ? tgr_run_history(experiment->run, &rows) : NULL;
    return row < rows ? history[row * TGR_METRIC_COUNT + metric] : NAN;
}

tgr_estimate tgr_trial_average_sum(const tgr_experiment *experiment,
                                   const double weights[TGR_METRIC_COUNT], int64_t first) {
    enum { BATCHES = 20 };
    size_t begin = 0, end = tgr_trial_rows(experiment);
    while (begin < end && tgr_trial_metric(experiment, begin, TGR_METRIC_ITERATION) < (double)first)
        begin++;
    size_t length = (end - begin) / BATCHES;
    if (length == 0 || tgr_run_outcome(experiment->run) == TGR_DIVERGED)
        return tgr_exactly(NAN);
    double means[BATCHES] = {0};
    for (size_t k = 0; k < length * BATCHES; k++)
        for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
            if (weights[metric] != 0)
                means[k / length] += weights[metric] *
                                     tgr_trial_metric(experiment, end - 1 - k, metric) /
                                     (double)length;
    return tgr_sample_mean(means, BATCHES);
}

tgr_estimate tgr_trial_average(const tgr_experiment *experiment, tgr_metric metric, int64_t first) {
    double weights[TGR_METRIC_COUNT] = {0};
    weights[metric] = 1;
    return tgr_trial_average_sum(experiment, weights, first);
}

double tgr_trial_iterations(const tgr_experiment *experiment) {
    return experiment->run && tgr_run_outcome(experiment->run) == TGR_CONVERGED
               ? (double)tgr_run_iteration(experiment->run)
               : NAN;
}

tgr_figure *tgr_add_figure(tgr_experiment *experiment, const char *x, const char *y,
                           const char *caption) {
    tgr_figure *figure = &experiment->figures[experiment->figure_count++];
    figure->caption = caption;
    figure->x = (tgr_plot_axis){.label = x, .log = true};
    figure->y = (tgr_plot_axis){.label = y, .log = true};
    return figure;
}

tgr_trace *tgr_add_trace(tgr_experiment *experiment, const char *label, tgr_mark mark) {
    tgr_figure *figure = &experiment->figures[experiment->figure_count - 1];
    tgr_trace *trace = &figure->traces[figure->trace_count++];
    trace->label = label;
    trace->mark = mark;
    return trace;
}

void tgr_add_check(tgr_experiment *experiment, tgr_check check) {
    experiment->checks[experiment->check_count++] = check;
}

double tgr_check_tolerance(const tgr_check *check) {
    return tgr_noise_margin(&check->measured) + check->allowance;
}

tgr_verdict tgr_check_verdict(const tgr_check *check) {
    double excess = check->measured.value - check->predicted;
    if ((check->relation == TGR_AT_MOST ? excess : fabs(excess)) <= tgr_check_tolerance(check))
        return TGR_HOLDS;
    return check->relation == TGR_ROBUST ? TGR_INCONCLUSIVE : TGR_DOES_NOT_HOLD;
}

tgr_verdict tgr_experiment_verdict(const tgr_experiment *experiment) {
    tgr_verdict worst = TGR_HOLDS;
    for (size_t k = 0; k < experiment->check_count; k++)
        worst = TGR_MAX(worst, tgr_check_verdict(&experiment->checks[k]));
    return worst;
}
