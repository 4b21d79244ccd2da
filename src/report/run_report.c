/* The report of one training run. */
#include "report/run_report.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/report.h"

static const char *const result_keys[] = {
    "status",        "iterations",     "objective",       "gap",
    "gradient_norm", "relative_error", "consensus_error", "tracking_residual",
    "test_accuracy", "test_rmse",      "bytes_sent",      "control_bytes",
    "rounds",        "loop_seconds"};

static const char *const setting_keys[] = {
    "method", "newton_step", "parameters", "step",    "decay",   "precondition",
    "batch",  "tolerance",   "model",      "l2",      "l1",      "dimension",
    "rows",   "features",    "split",      "network", "weights", "nodes",
    "p",      "c",           "precision",  "threads", "ranks",   "isa"};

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

static const char *text_of(const json_t *summary, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(summary, key));
    return text ? text : otherwise;
}

static bool says_something(const json_t *value) {
    return json_is_string(value) || json_is_number(value) || json_is_boolean(value) ||
           json_object_size(value) > 0 || json_array_size(value) > 0;
}

static void add_fact(tgr_report *report, const char *key, const json_t *value) {
    char name[64];
    snprintf(name, sizeof name, "%s", key);
    for (char *underscore = strchr(name, '_'); underscore; underscore = strchr(underscore, '_'))
        *underscore = ' ';
    tgr_report_cell(report, "%s", name);
    if (json_is_string(value)) {
        tgr_report_cell(report, "%s", json_string_value(value));
    } else if (json_is_number(value)) {
        tgr_report_number(report, json_number_value(value), strcmp(key, "objective") ? 4 : 10);
    } else {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        tgr_report_cell(report, "%.300s%s", text ? text : "",
                        text && strlen(text) > 300 ? "…" : "");
        free(text);
    }
}

static void add_facts(tgr_report *report, const char *heading, const json_t *summary,
                      const char *const *keys, size_t count) {
    tgr_report_heading(report, "%s", heading);
    tgr_report_facts(report);
    for (size_t k = 0; k < count; k++)
        if (says_something(json_object_get(summary, keys[k])))
            add_fact(report, keys[k], json_object_get(summary, keys[k]));
}

static void add_data_facts(tgr_report *report, json_t *data) {
    if (json_object_size(data) == 0)
        return;
    const char *key = NULL;
    const json_t *value = NULL;
    tgr_report_heading(report, "Data");
    tgr_report_facts(report);
    json_object_foreach(data, key, value) {
        if (says_something(value) && strcmp(key, "notes") != 0)
            add_fact(report, key, value);
    }
}

static bool is_known(const double *history, size_t rows, tgr_metric metric) {
    for (size_t row = 0; row < rows; row++)
        if (isfinite(history[row * TGR_METRIC_COUNT + metric]))
            return true;
    return false;
}

static void add_figures(tgr_report *report, const double *history, size_t rows, bool diverged) {
    for (const metric_figure *f = figures; f < figures + TGR_LENGTH(figures); f++) {
        bool gap_says_more =
            f->metric == TGR_METRIC_OBJECTIVE && is_known(history, rows, TGR_METRIC_GAP);
        if (gap_says_more || !is_known(history, rows, f->metric))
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

tgr_status tgr_write_run_report(const char *folder, const char *command, const json_t *summary,
                                const double *history, size_t rows, tgr_error *error) {
    const char *status = text_of(summary, "status", "finished");
    char title[512];
    snprintf(title, sizeof title, "%.200s on %.200s: %s", text_of(summary, "method", "Training"),
             text_of(summary, "network", "a network"),
             strcmp(status, "not_converged") == 0 ? "not converged" : status);
    tgr_report *report = tgr_report_new(title, command);
    if (*text_of(summary, "advice", ""))
        tgr_report_notice(report, "%s", text_of(summary, "advice", ""));
    add_facts(report, "Result", summary, result_keys, TGR_LENGTH(result_keys));
    add_figures(report, history, rows, strcmp(status, "diverged") == 0);
    add_facts(report, "Settings", summary, setting_keys, TGR_LENGTH(setting_keys));
    add_data_facts(report, json_object_get(summary, "data"));
    tgr_report_notes(report, summary);
    return tgr_report_finish(report, folder, error);
}
