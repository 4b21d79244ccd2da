/* The figures of a comparison: the settings' errors against their costs. */
#include "compare/figures.h"

#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/curve.h"

/* Larger grids get several sets of figures, and past that only the table and runs.csv. */
enum { CURVES_PER_FIGURE = 28, MOST_FIGURE_SETS = 10, DASHES = 4 };

/* Where one setting costs so many times another, a linear axis would squeeze that one flat. */
static const double WIDE_RANGE = 8;

typedef struct {
    tgr_metric metric;
    bool log;
    const char *name, *label, *caption; /* for files, for the axis, and for below the figure */
} quantity;

static const quantity iterations = {TGR_METRIC_ITERATION, false, "iterations", "iteration",
                                    "iterations"};
static const quantity costs[] = {
    {TGR_METRIC_METHOD_GRADIENTS, false, "gradients", "gradients",
     "the gradients of single rows, over all nodes"},
    {TGR_METRIC_METHOD_ROUNDS, false, "rounds", "communication rounds",
     "hops over links, one after another"},
    {TGR_METRIC_BYTES_SENT, false, "bytes", "bytes sent", "the bytes that all nodes have sent"},
    {TGR_METRIC_SECONDS, false, "seconds", "seconds", "time in the loop"}};
static const quantity measures[] = {
    {TGR_METRIC_GAP, true, "gap", "objective − optimum", "The gap to the least objective"},
    {TGR_METRIC_RELATIVE_ERROR, true, "error", "relative error",
     "The gap plus the nodes' disagreement, relative to the start"},
    {TGR_METRIC_OBJECTIVE, true, "objective", "objective", "The objective"},
    {TGR_METRIC_GRADIENT_NORM, true, "gradient-norm", "gradient norm",
     "The norm of the full gradient"}};
static const quantity others[] = {
    {TGR_METRIC_CONSENSUS_ERROR, true, "consensus-error", "consensus error",
     "The mean squared distance of the nodes from their mean"},
    {TGR_METRIC_TEST_ACCURACY, false, "test-accuracy", "test accuracy", "Accuracy on the test set"},
    {TGR_METRIC_MEAN_NODE_ACCURACY, false, "mean-node-accuracy", "mean test accuracy of the nodes",
     "The mean accuracy of the nodes' own models"},
    {TGR_METRIC_WORST_NODE_ACCURACY, false, "worst-node-accuracy", "worst test accuracy of a node",
     "The least accuracy of the nodes' own models"},
    {TGR_METRIC_MEAN_NODE_RMSE, false, "mean-node-rmse", "mean test RMSE of the nodes",
     "The mean error of the nodes' own models"},
    {TGR_METRIC_WORST_NODE_RMSE, false, "worst-node-rmse", "worst test RMSE of a node",
     "The largest error of the nodes' own models"},
    {TGR_METRIC_TEST_RMSE, false, "test-rmse", "test RMSE",
     "The root mean squared error on the test set"}};

/* Settings `first` to `end`, which share their figures. */
typedef struct {
    const tgr_comparison *comparison;
    const tgr_aggregate *aggregate;
    size_t first, end;
    tgr_report *report;
    int styles[CURVES_PER_FIGURE];
} figure_set;

static bool is_logged(const figure_set *set, tgr_metric metric) {
    size_t seeds = set->comparison->seeds;
    for (size_t run = set->first * seeds; run < set->end * seeds; run++) {
        const tgr_record *record = &set->comparison->records[run];
        if (record->rows > 0 && !isnan(record->history[metric]))
            return true;
    }
    return false;
}

/* The method, or else the factor that changes fastest. */
static size_t coloured_factor(const tgr_comparison *comparison) {
    size_t chosen = TGR_VARY_METHOD;
    const tgr_factor *factors = comparison->factors;
    for (size_t f = 1; factors[TGR_VARY_METHOD].count == 1 && f < comparison->factor_count; f++)
        if (factors[f].count > 1 &&
            (chosen == TGR_VARY_METHOD || factors[f].stride < factors[chosen].stride))
            chosen = f;
    return chosen;
}

/* If there are enough of them, colours stand for the values of that factor, and dashes for the
 * other factors. */
static void choose_styles(figure_set *set) {
    const tgr_comparison *comparison = set->comparison;
    size_t factor = coloured_factor(comparison);
    int used[TGR_COLOURS] = {0};
    bool suffice = comparison->factors[factor].count <= TGR_COLOURS;
    for (size_t s = set->first; suffice && s < set->end; s++) {
        int colour = (int)(tgr_choice_of(comparison, s * comparison->seeds, factor) -
                           comparison->factors[factor].choices);
        set->styles[s - set->first] = 1 + colour + TGR_COLOURS * used[colour]++;
        suffice = used[colour] <= DASHES;
    }
    for (size_t s = set->first; !suffice && s < set->end; s++)
        set->styles[s - set->first] = (int)(s - set->first) + 1;
}

static bool spans_wide_range(const tgr_series *series, size_t count) {
    double least = INFINITY, most = 0;
    for (const tgr_series *curve = series; curve < series + count; curve++) {
        double end = curve->x[(curve->count - 1) * curve->stride];
        least = end > 0 && !curve->failed ? fmin(least, end) : least;
        most = fmax(most, end);
    }
    return most > WIDE_RANGE * least;
}

static void show_figure(const figure_set *set, const quantity *x, const quantity *y,
                        const tgr_series *series, size_t count) {
    bool banded = false, crossed = false;
    for (size_t i = 0; i < count; i++) {
        banded |= series[i].low != NULL;
        crossed |= series[i].failed;
    }
    char name[64], caption[256];
    int length = snprintf(name, sizeof name, "%s-by-%s", y->name, x->name);
    if (set->first > 0)
        snprintf(name + length, sizeof name - (size_t)length, "-%zu",
                 set->first / CURVES_PER_FIGURE + 1);
    snprintf(caption, sizeof caption, "%s, against %s.%s%s", y->caption, x->caption,
             banded ? " Lines are medians over seeds, and bands span them all." : "",
             crossed ? " A cross marks divergence." : "");
    bool wide = x != &iterations && spans_wide_range(series, count);
    tgr_plot plot = {.x = {.label = x->label, .log = wide, .whole = x == &iterations},
                     .y = {.label = y->label, .log = y->log},
                     .series = series,
                     .series_count = count};
    tgr_report_plot(set->report, name, caption, &plot);
}

/* A setting has a curve for its seeds that did not diverge, and another for those that did. */
static tgr_status add_figure(const figure_set *set, const quantity *x, const quantity *y,
                             tgr_error *error) {
    tgr_series series[2 * CURVES_PER_FIGURE];
    double *storage[2 * CURVES_PER_FIGURE];
    size_t count = 0, seeds = set->comparison->seeds;
    tgr_status status = TGR_OK;
    for (size_t s = set->first; s < set->end; s++) {
        const char *label = set->aggregate->settings[s].legend;
        for (int diverged = 0; diverged < 2 && status == TGR_OK; diverged++) {
            status = tgr_curve_over_seeds(&set->comparison->records[s * seeds], seeds, diverged,
                                          (tgr_view){x->metric, y->metric, y->log}, &series[count],
                                          &storage[count], error);
            if (series[count].count == 0)
                continue;
            series[count].label = label;
            series[count++].style = set->styles[s - set->first];
            label = NULL;
        }
    }
    if (status == TGR_OK && is_logged(set, y->metric))
        show_figure(set, x, y, series, count);
    while (count > 0)
        free(storage[--count]);
    return status;
}

static tgr_status add_figure_set(figure_set *set, tgr_error *error) {
    const quantity *measure = measures;
    while (measure->metric != set->aggregate->measure)
        measure++;
    choose_styles(set);
    TGR_TRY(add_figure(set, &iterations, measure, error));
    for (size_t i = 0; i < TGR_LENGTH(costs); i++)
        TGR_TRY(add_figure(set, &costs[i], measure, error));
    for (size_t i = 0; i < TGR_LENGTH(others); i++) {
        TGR_TRY(add_figure(set, &iterations, &others[i], error));
        bool tested = others[i].metric == TGR_METRIC_TEST_ACCURACY ||
                      others[i].metric == TGR_METRIC_TEST_RMSE;
        for (size_t k = 0; tested && costs[k].metric != TGR_METRIC_BYTES_SENT; k++)
            TGR_TRY(add_figure(set, &costs[k], &others[i], error));
    }
    return TGR_OK;
}

tgr_status tgr_add_comparison_figures(tgr_report *report, const tgr_comparison *comparison,
                                      const tgr_aggregate *aggregate, tgr_error *error) {
    size_t count = aggregate->count;
    size_t drawn = TGR_MIN(count, (size_t)CURVES_PER_FIGURE * MOST_FIGURE_SETS);
    for (size_t first = 0; first < drawn; first += CURVES_PER_FIGURE) {
        figure_set set = {.comparison = comparison,
                          .aggregate = aggregate,
                          .first = first,
                          .end = TGR_MIN(first + CURVES_PER_FIGURE, count),
                          .report = report};
        if (count > CURVES_PER_FIGURE)
            tgr_report_heading(report, "Settings %zu to %zu", first + 1, set.end);
        TGR_TRY(add_figure_set(&set, error));
    }
    if (drawn < count)
        tgr_report_notice(report, "The curves of the other settings are in runs.csv.");
    return TGR_OK;
}
