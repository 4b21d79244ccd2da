/* The last sections of a run's report: how it converged, and its settings. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "report/run_sections.h"

typedef struct {
    tgr_metric metric;
    bool log;
    const char *name, *label, *caption;
} metric_figure;

static const metric_figure figures[] = {
    {TGR_METRIC_GAP, true, "gap", "objective − optimum",
     "How far the objective at the mean of the nodes is above its least value."},
    {TGR_METRIC_OBJECTIVE, false, "objective", "objective",
     "The objective at the mean of the nodes."},
    {TGR_METRIC_GRADIENT_NORM, true, "gradient-norm", "gradient norm",
     "The norm of the full gradient at the mean of the nodes."},
    {TGR_METRIC_CONSENSUS_ERROR, true, "consensus-error", "consensus error",
     "The mean squared distance of the nodes from their mean."},
    {TGR_METRIC_TEST_ACCURACY, false, "test-accuracy", "test accuracy",
     "The share of the test set that the mean model gets right."},
    {TGR_METRIC_TEST_RMSE, false, "test-rmse", "test RMSE",
     "The root mean squared error of the mean model on the test set."}};

static bool is_known(const double *history, size_t rows, tgr_metric metric) {
    for (size_t row = 0; row < rows; row++)
        if (isfinite(history[row * TGR_METRIC_COUNT + metric]))
            return true;
    return false;
}

static bool is_ever_positive(const double *history, size_t rows, tgr_metric metric) {
    for (size_t row = 0; row < rows; row++)
        if (history[row * TGR_METRIC_COUNT + metric] > 0)
            return true;
    return false;
}

static void add_figures(tgr_report *report, const double *history, size_t rows, bool diverged) {
    for (const metric_figure *f = figures; f < figures + TGR_LENGTH(figures); f++) {
        bool gap_says_more =
            f->metric == TGR_METRIC_OBJECTIVE && is_known(history, rows, TGR_METRIC_GAP);
        if (gap_says_more || !is_known(history, rows, f->metric) ||
            (f->metric == TGR_METRIC_CONSENSUS_ERROR &&
             !is_ever_positive(history, rows, f->metric)))
            continue;
        tgr_series curve = {.count = rows,
                            .x = history + TGR_METRIC_ITERATION,
                            .y = history + f->metric,
                            .stride = TGR_METRIC_COUNT};
        bool blows_up = diverged && f->metric != TGR_METRIC_TEST_ACCURACY;
        tgr_plot plot = {.x = {.label = "iteration", .whole = true},
                         .y = {.label = f->label, .log = f->log || blows_up},
                         .series = &curve,
                         .series_count = 1};
        tgr_report_plot(report, f->name, f->caption, &plot);
    }
}

static void add_metric(tgr_report *report, const double *metrics, tgr_metric metric) {
    char name[64];
    snprintf(name, sizeof name, "%s", tgr_metric_name(metric));
    for (char *underscore = strchr(name, '_'); underscore; underscore = strchr(underscore, '_'))
        *underscore = ' ';
    tgr_report_numeric_fact(report, name, metrics[metric], metric == TGR_METRIC_OBJECTIVE ? 10 : 4);
}

static void add_result(tgr_report *report, const tgr_result *result) {
    static const tgr_metric shown[] = {TGR_METRIC_OBJECTIVE,
                                       TGR_METRIC_GAP,
                                       TGR_METRIC_GRADIENT_NORM,
                                       TGR_METRIC_RELATIVE_ERROR,
                                       TGR_METRIC_CONSENSUS_ERROR,
                                       TGR_METRIC_TRACKING_RESIDUAL,
                                       TGR_METRIC_MEAN_NODE_ACCURACY,
                                       TGR_METRIC_WORST_NODE_ACCURACY,
                                       TGR_METRIC_MEAN_NODE_RMSE,
                                       TGR_METRIC_WORST_NODE_RMSE,
                                       TGR_METRIC_BYTES_SENT,
                                       TGR_METRIC_CONTROL_BYTES,
                                       TGR_METRIC_ROUNDS};
    tgr_report_facts(report);
    tgr_report_fact(report, "status", tgr_outcome_name(result->outcome));
    tgr_report_numeric_fact(report, "iterations", result->metrics[TGR_METRIC_ITERATION], 4);
    for (size_t k = 0; k < TGR_LENGTH(shown); k++)
        add_metric(report, result->metrics, shown[k]);
    tgr_report_numeric_fact(report, "loop seconds", result->loop_seconds, 4);
}

static double if_any(double value) {
    return value > 0 ? value : NAN;
}

static void add_settings(tgr_report *report, const tgr_run_facts *run) {
    const tgr_result *result = &run->result;
    tgr_report_facts(report);
    tgr_report_fact(report, "method", result->method);
    tgr_report_fact(report, "parameters", run->parameters);
    tgr_report_numeric_fact(report, "step", result->step, 4);
    tgr_report_fact(report, "decay", run->decay);
    tgr_report_fact(report, "precondition", result->precondition);
    tgr_report_numeric_fact(report, "batch", if_any((double)result->batch), 4);
    tgr_report_numeric_fact(report, "tolerance", result->tolerance, 4);
    tgr_report_fact(report, "model", result->model);
    tgr_report_numeric_fact(report, "l2", result->rows ? result->l2 : NAN, 4);
    tgr_report_numeric_fact(report, "l1", if_any(result->l1), 4);
    tgr_report_numeric_fact(report, "dimension", (double)result->dimension, 4);
    tgr_report_fact(report, "split", result->split);
    tgr_report_fact(report, "network", result->network);
    tgr_report_fact(report, "weights", result->weights);
    tgr_report_numeric_fact(report, "nodes", (double)result->nodes, 4);
    tgr_report_numeric_fact(report, "p", result->p, 4);
    tgr_report_numeric_fact(report, "c", result->c, 4);
    tgr_report_fact(report, "precision", run->precision);
    tgr_report_numeric_fact(report, "threads", run->threads, 4);
    tgr_report_numeric_fact(report, "ranks", run->ranks, 4);
    tgr_report_fact(report, "isa", run->isa);
}

void tgr_report_convergence(tgr_report *report, const tgr_run_facts *run) {
    tgr_report_heading(report, "Convergence");
    add_result(report, &run->result);
    add_figures(report, run->history, run->history_rows, run->result.outcome == TGR_DIVERGED);
    tgr_report_heading(report, "Settings");
    add_settings(report, run);
}
