/* Runs, curves and checks for the experiments. */
#include "experiments/experiment.h"

#include <math.h>

#include "base/error.h"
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
        "weights", trial->self_weight > 0 ? weights : "metropolis",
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

void tgr_trial_start(tgr_experiment *experiment, const tgr_trial *trial) {
    tgr_options *options = NULL;
    tgr_run_free(experiment->run);
    experiment->run = NULL;
    tgr_network *network = NULL;
    char spec[64];
    tgr_format(spec, sizeof spec, trial->nodes ? "%s:%d" : "%s", trial->network, trial->nodes);
    if (experiment->error.status == TGR_OK && options_for(experiment, trial, &options) == TGR_OK &&
        tgr_network_open(spec, options, &network, &experiment->error) == TGR_OK)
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

double tgr_trial_average(const tgr_experiment *experiment, tgr_metric metric, int64_t first) {
    double sum = 0, count = 0;
    for (size_t row = 0; row < tgr_trial_rows(experiment); row++)
        if (tgr_trial_metric(experiment, row, TGR_METRIC_ITERATION) >= (double)first) {
            sum += tgr_trial_metric(experiment, row, metric);
            count++;
        }
    return count > 0 && tgr_run_outcome(experiment->run) != TGR_DIVERGED ? sum / count : NAN;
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

void tgr_trace_add(tgr_trace *trace, double x, double y) {
    if (trace->count < TGR_EXPERIMENT_POINTS) {
        trace->x[trace->count] = x;
        trace->y[trace->count++] = y;
    }
}

double tgr_trace_slope(const tgr_trace *trace) {
    double centre = 0, along = 0, squares = 0;
    for (size_t k = 0; k < trace->count; k++)
        centre += log(trace->x[k]) / (double)trace->count;
    for (size_t k = 0; k < trace->count; k++) {
        double offset = log(trace->x[k]) - centre;
        along += offset * log(trace->y[k]);
        squares += offset * offset;
    }
    return along / squares;
}

double tgr_trace_rise(const tgr_trace *trace) {
    return trace->y[trace->count - 1] / trace->y[0];
}

double tgr_largest_ratio(const tgr_trace *a, const tgr_trace *b) {
    double largest = a->y[0] / b->y[0];
    for (size_t k = 1; k < a->count; k++) {
        double ratio = a->y[k] / b->y[k];
        largest = ratio > largest || isnan(ratio) ? ratio : largest; /* fmax would hide a NaN */
    }
    return largest;
}

double tgr_worst_ratio(const tgr_trace *a, const tgr_trace *b) {
    double above = tgr_largest_ratio(a, b), below = 1 / tgr_largest_ratio(b, a);
    return above - 1 > 1 - below ? above : below;
}

void tgr_add_check(tgr_experiment *experiment, tgr_check check) {
    experiment->checks[experiment->check_count++] = check;
}

bool tgr_check_holds(const tgr_check *check) {
    double excess = check->measured - check->predicted;
    double unit = check->relation == TGR_WITHIN_SHARE ? fabs(check->predicted) : 1;
    return (check->relation == TGR_AT_MOST ? excess : fabs(excess)) <= check->tolerance * unit;
}

bool tgr_experiment_holds(const tgr_experiment *experiment) {
    for (size_t k = 0; k < experiment->check_count; k++)
        if (!tgr_check_holds(&experiment->checks[k]))
            return false;
    return true;
}
