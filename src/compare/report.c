/* The report of a comparison: a table of the settings, and their curves. */
#include "compare/report.h"

#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/aggregate.h"
#include "compare/curve.h"
#include "options/settings.h"
#include "report/report.h"

/* Larger grids get several sets of figures, and past that only the table and runs.csv. */
enum { CURVES_PER_FIGURE = 28, MOST_FIGURE_SETS = 10 };

typedef struct {
    tgr_metric metric;
    const char *header;
    int digits;
} column;

static const column columns[] = {{TGR_METRIC_STEP, ">step", 3},
                                 {TGR_METRIC_ITERATION, ">iterations", 7},
                                 {TGR_METRIC_OBJECTIVE, ">objective", 8},
                                 {TGR_METRIC_GAP, ">gap", 2},
                                 {TGR_METRIC_RELATIVE_ERROR, ">relative error", 2},
                                 {TGR_METRIC_CONSENSUS_ERROR, ">consensus error", 2},
                                 {TGR_METRIC_TEST_ACCURACY, ">test accuracy", 4},
                                 {TGR_METRIC_TEST_RMSE, ">test RMSE", 4},
                                 {TGR_METRIC_BYTES_SENT, ">bytes sent", 3},
                                 {TGR_METRIC_SECONDS, ">seconds", 2}};

typedef struct {
    tgr_metric metric;
    bool log;
    const char *name, *label, *caption; /* for files, for the axis, and for below the figure */
} quantity;

static const quantity iterations = {TGR_METRIC_ITERATION, false, "iterations", "iteration",
                                    "iterations"};
static const quantity costs[] = {
    {TGR_METRIC_BYTES_SENT, false, "bytes", "bytes sent", "the bytes that all nodes have sent"},
    {TGR_METRIC_SECONDS, false, "seconds", "seconds", "time in the loop"}};
static const quantity gap = {TGR_METRIC_GAP, true, "gap", "objective − optimum",
                             "The gap to the least objective"};
static const quantity relative = {TGR_METRIC_RELATIVE_ERROR, true, "error", "relative error",
                                  "The gap plus the nodes' disagreement, relative to the start"};
static const quantity objective = {TGR_METRIC_OBJECTIVE, true, "objective", "objective",
                                   "The objective"};
static const quantity gradient = {TGR_METRIC_GRADIENT_NORM, true, "gradient-norm", "gradient norm",
                                  "The norm of the full gradient"};
static const quantity others[] = {
    {TGR_METRIC_CONSENSUS_ERROR, true, "consensus-error", "consensus error",
     "The mean squared distance of the nodes from their mean"},
    {TGR_METRIC_TEST_ACCURACY, false, "test-accuracy", "test accuracy", "Accuracy on the test set"},
    {TGR_METRIC_TEST_RMSE, false, "test-rmse", "test RMSE",
     "The root mean squared error on the test set"}};

/* Settings `first` to `end`, which share their figures. */
typedef struct {
    const tgr_comparison *comparison;
    const tgr_aggregate *aggregate;
    size_t first, end;
    tgr_report *report;
} figure_set;

static bool any_has(const tgr_aggregate *aggregate, tgr_metric metric) {
    for (size_t s = 0; s < aggregate->count; s++)
        if (!isnan(aggregate->settings[s].median[metric]))
            return true;
    return false;
}

static void add_status(tgr_report *report, const tgr_setting_result *setting, size_t seeds) {
    const char *status = setting->status == TGR_RECORD_NOT_CONVERGED
                             ? "not converged"
                             : tgr_record_status_name(setting->status);
    size_t count = setting->counts[setting->status];
    if (count < seeds)
        tgr_report_cell(report, "%s (%zu of %zu)", status, count, seeds);
    else
        tgr_report_cell(report, "%s", status);
}

static void add_table(tgr_report *report, const tgr_aggregate *aggregate, size_t seeds) {
    const char *headers[TGR_LENGTH(columns) + 2] = {"setting", "status"};
    const column *shown[TGR_LENGTH(columns)];
    size_t count = 0;
    for (const column *c = columns; c < columns + TGR_LENGTH(columns); c++) {
        if (any_has(aggregate, c->metric)) {
            headers[count + 2] = c->header;
            shown[count++] = c;
        }
    }
    tgr_report_table(report, headers, count + 2);
    const tgr_setting_result *end = aggregate->settings + aggregate->count;
    for (const tgr_setting_result *setting = aggregate->settings; setting < end; setting++) {
        tgr_report_cell(report, "%s", setting->label);
        add_status(report, setting, seeds);
        for (size_t c = 0; c < count; c++)
            tgr_report_number(report, setting->median[shown[c]->metric], shown[c]->digits);
    }
    for (const tgr_setting_result *setting = aggregate->settings; setting < end; setting++)
        if (setting->reason)
            tgr_report_notice(report, "%s was refused: %s", setting->label, setting->reason);
}

static void add_notes(tgr_report *report, const tgr_notes *notes) {
    for (size_t k = 0; notes && k < notes->count; k++)
        tgr_report_notice(report, "%s", notes->items[k]);
}

static void add_shared_facts(tgr_report *report, const tgr_comparison *comparison,
                             const tgr_aggregate *aggregate) {
    const tgr_sample *sample = &comparison->sample;
    tgr_report_heading(report, "Common to all runs");
    tgr_report_facts(report);
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        const tgr_factor_name *name = &tgr_factor_names[i];
        if (comparison->counts[name->factor] == 1 && *comparison->choices[name->factor]->label) {
            tgr_report_cell(report, "%s", name->option);
            tgr_report_cell(report, "%s", comparison->choices[name->factor]->label);
        }
    }
    if (!sample->model) /* the comparison was stopped before any run was set up */
        return;
    const char *problem = tgr_settings_of(comparison->options)->problem;
    tgr_report_cell(report, "model");
    tgr_report_cell(report, "%s", problem ? problem : sample->model);
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"rows", sample->rows},
                   {"features", sample->features},
                   {"dimension", sample->dimension},
                   {"l2", sample->l2},
                   {"seeds", (double)comparison->seeds},
                   {"optimum", aggregate->optimum}};
    for (size_t k = 0; k < TGR_LENGTH(numbers); k++) {
        if (!isnan(numbers[k].value)) {
            tgr_report_cell(report, "%s", numbers[k].name);
            tgr_report_number(report, numbers[k].value, 12);
        }
    }
    add_notes(report, sample->data_notes);
    add_notes(report, aggregate->notes);
}

static bool is_logged(const figure_set *set, tgr_metric metric) {
    size_t seeds = set->comparison->seeds;
    for (size_t run = set->first * seeds; run < set->end * seeds; run++) {
        const tgr_record *record = &set->comparison->records[run];
        if (record->rows > 0 && !isnan(record->history[metric]))
            return true;
    }
    return false;
}

/* Where they suffice, colours tell the method, or else the fastest-changing factor, and dashes
 * tell the rest. */
static int style_of(const figure_set *set, size_t setting) {
    const size_t *counts = set->comparison->counts, most_dashes = 4;
    size_t colours = counts[TGR_VARY_METHOD], inner = colours > 1 ? counts[TGR_VARY_STEP] : 1;
    for (int factor = 0; factor < TGR_FACTOR_COUNT && colours == 1; factor++)
        colours = counts[factor];
    if (colours <= 1 || colours > TGR_COLOURS || set->aggregate->count > colours * most_dashes)
        return (int)(setting - set->first) + 1;
    size_t dash = setting / inner / colours * inner + setting % inner;
    return (int)(setting / inner % colours + dash * TGR_COLOURS) + 1;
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
    tgr_plot plot = {.x = {.label = x->label, .whole = x == &iterations},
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
        const char *label = set->aggregate->settings[s].label;
        for (int diverged = 0; diverged < 2 && status == TGR_OK; diverged++) {
            status = tgr_curve_over_seeds(&set->comparison->records[s * seeds], seeds, diverged,
                                          (tgr_view){x->metric, y->metric, y->log}, &series[count],
                                          &storage[count], error);
            if (series[count].count == 0)
                continue;
            series[count].label = label;
            series[count++].style = style_of(set, s);
            label = NULL;
        }
    }
    if (status == TGR_OK && is_logged(set, y->metric))
        show_figure(set, x, y, series, count);
    while (count > 0)
        free(storage[--count]);
    return status;
}

/* The nodes of the quadratic problem share one Hessian, so their mean converges whatever the
 * network does. So show the relative error, which counts their disagreement too. */
static const quantity *choose_measure(const figure_set *set) {
    if (tgr_settings_of(set->comparison->options)->problem)
        return &relative;
    if (is_logged(set, gap.metric))
        return &gap;
    return set->comparison->problem.data ? &objective : &gradient; /* an oracle's may be negative */
}

static tgr_status add_figure_set(const figure_set *set, tgr_error *error) {
    const quantity *measure = choose_measure(set);
    TGR_TRY(add_figure(set, &iterations, measure, error));
    for (size_t i = 0; i < TGR_LENGTH(others); i++)
        TGR_TRY(add_figure(set, &iterations, &others[i], error));
    for (size_t i = 0; i < TGR_LENGTH(costs); i++)
        TGR_TRY(add_figure(set, &costs[i], measure, error));
    return TGR_OK;
}

static tgr_status add_figures(tgr_report *report, const tgr_comparison *comparison,
                              const tgr_aggregate *aggregate, tgr_error *error) {
    size_t count = aggregate->count;
    size_t drawn = TGR_MIN(count, (size_t)CURVES_PER_FIGURE * MOST_FIGURE_SETS);
    for (size_t first = 0; first < drawn; first += CURVES_PER_FIGURE) {
        figure_set set = {comparison, aggregate, first, TGR_MIN(first + CURVES_PER_FIGURE, count),
                          report};
        if (count > CURVES_PER_FIGURE)
            tgr_report_heading(report, "Settings %zu to %zu", first + 1, set.end);
        TGR_TRY(add_figure_set(&set, error));
    }
    if (drawn < count)
        tgr_report_notice(report, "The curves of the other settings are in runs.csv.");
    return TGR_OK;
}

static tgr_status fill_report(tgr_report *report, const tgr_comparison *comparison,
                              const tgr_aggregate *aggregate, tgr_error *error) {
    tgr_report_paragraph(report, "The objective is taken at the mean of the nodes.%s",
                         comparison->seeds > 1 ? " Numbers are medians over the seeds." : "");
    add_table(report, aggregate, comparison->seeds);
    TGR_TRY(add_figures(report, comparison, aggregate, error));
    add_shared_facts(report, comparison, aggregate);
    return TGR_OK;
}

tgr_status tgr_write_comparison_report(const tgr_comparison *comparison, const char *folder,
                                       const char *command, tgr_error *error) {
    tgr_report *report = tgr_report_new("Comparison", command);
    tgr_aggregate aggregate;
    tgr_status status = tgr_aggregate_runs(comparison, &aggregate, error);
    if (status == TGR_OK)
        status = fill_report(report, comparison, &aggregate, error);
    tgr_aggregate_release(&aggregate);
    if (status == TGR_OK)
        return tgr_report_finish(report, folder, error);
    tgr_report_discard(report);
    return status;
}
