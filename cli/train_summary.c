/* The summary of a run, for people to read: first what was inferred, then the result. */
#include "train_summary.h"

#include <math.h>
#include <string.h>

#include "coefficient_table.h"
#include "scores_table.h"

enum { MOST_LISTED = 8, MOST_TERMS = 10 };

/* A line is a name, then parts that are each left out if the summary lacks their value. */
typedef struct {
    const char *name;
    int parts;
    const char *unit; /* of the numbers in a list */
} line;

static void start_part(line *current) {
    if (current->parts++ == 0)
        printf("%-15s ", current->name);
    else
        fputs(", ", stdout);
}

static void end_line(const line *current) {
    if (current->parts)
        putchar('\n');
}

static void add(line *current, const char *before, const json_t *value, const char *after) {
    double number = json_number_value(value);
    if (!json_is_string(value) && !json_is_number(value))
        return;
    start_part(current);
    if (json_is_string(value))
        cli_print(stdout, "%s%s%s", before, json_string_value(value), after);
    else
        printf(number == floor(number) && fabs(number) < 1e15 ? "%s%.0f%s" : "%s%.4g%s", before,
               number, after);
}

/* The same for a member that says nothing when it is 0 or "none". */
static void add_if_any(line *current, const char *before, const json_t *value, const char *after) {
    const char *text = json_string_value(value);
    if (text ? strcmp(text, "none") != 0 : json_number_value(value) != 0)
        add(current, before, value, after);
}

/* Adds item `index` of `count` to a list, as "name (3 rows)". Long lists are cut short. */
static void add_item(line *current, size_t index, size_t count, const char *name,
                     const json_t *number) {
    bool cut = count > MOST_LISTED + 2;
    if (cut && index > MOST_LISTED)
        return;
    start_part(current);
    if (cut && index == MOST_LISTED)
        printf("and %zu more", count - index);
    else if (number)
        cli_print(stdout, "%s (%.0f %s%s)", name, json_number_value(number), current->unit,
                  json_number_value(number) == 1 ? "" : "s");
    else
        cli_print(stdout, "%s", name);
}

static void print_names(const char *title, const json_t *names, const json_t *counts) {
    line list = {.name = title, .unit = "row"};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *item = json_array_get(names, i);
        bool plain = json_is_string(item);
        add_item(&list, i, json_array_size(names),
                 plain ? json_string_value(item) : cli_json_string(item, "name"),
                 plain ? json_array_get(counts, i) : json_object_get(item, "rows"));
    }
    end_line(&list);
}

static void print_categorical(json_t *columns) {
    line list = {.name = "categorical", .unit = "level"};
    const char *name = NULL;
    const json_t *categories = NULL;
    size_t index = 0;
    json_object_foreach(columns, name, categories) {
        add_item(&list, index++, json_object_size(columns), name, categories);
    }
    end_line(&list);
}

static void print_data(const json_t *data, bool in_study) {
    line size = {.name = "data"}, missing = {.name = "missing cells"};
    add(&size, "", json_object_get(data, "rows"), in_study ? " rows at all sites" : " rows");
    add(&size, "", json_object_get(data, "features"), " features");
    add(&size, "read as ", json_object_get(data, "format"), "");
    end_line(&size);
    if (cli_json_string(data, "label"))
        cli_field("label", "%s, for %s", cli_json_string(data, "label"),
                  cli_json_string(data, "task"));
    print_names("classes", json_object_get(data, "classes"), json_object_get(data, "class_counts"));
    if (cli_json_string(data, "event"))
        cli_field("event", "%s, whose probability the model gives", cli_json_string(data, "event"));
    print_categorical(json_object_get(data, "categorical"));
    print_names("ignored", json_object_get(data, "ignored"), NULL);
    add_if_any(&missing, "", json_object_get(data, "filled_cells"), " filled with the mean");
    add_if_any(&missing, "", json_object_get(data, "dropped_rows"), " rows dropped");
    end_line(&missing);
    print_names(in_study ? "this site" : "sites", json_object_get(data, "sites"), NULL);
}

static void print_model(const json_t *summary) {
    line model = {.name = "model"};
    add(&model, "", json_object_get(summary, "model"), "");
    add(&model, "", json_object_get(summary, "dimension"),
        cli_json_number(summary, "dimension") == 1 ? " parameter" : " parameters");
    add_if_any(&model, "l2 penalty ", json_object_get(summary, "l2"), "");
    add_if_any(&model, "l1 penalty ", json_object_get(summary, "l1"), "");
    add_if_any(&model, "non-convex penalty ", json_object_get(summary, "nonconvex"), "");
    end_line(&model);
    const json_t *search = json_object_get(summary, "cross_validation");
    if (search)
        cli_field("penalty", "%s %g is the best of %zu on %.0f folds, with a held-out loss of %.6g",
                  cli_json_string(search, "option"), cli_json_number(search, "penalty"),
                  json_array_size(json_object_get(search, "path")),
                  cli_json_number(search, "folds"), cli_json_number(search, "loss"));
}

/* Newton's method uses exact sums, so weights, steps and batches say nothing about its run. */
static bool is_newton(const json_t *summary) {
    return cli_json_string(summary, "newton_step") != NULL;
}

static void print_network(const json_t *summary, bool in_study) {
    line network = {.name = "network"};
    if (in_study)
        add(&network, "", json_object_get(summary, "nodes"), " sites");
    else
        add(&network, "", json_object_get(summary, "network"), "");
    if (!is_newton(summary)) {
        add(&network, "", json_object_get(summary, "weights"), " weights");
        add(&network, "p = ", json_object_get(summary, "p"), "");
        add(&network, "c = ", json_object_get(summary, "c"), "");
    }
    if (!in_study)
        add(&network, "split ", json_object_get(summary, "split"), "");
    if (!in_study && cli_json_number(summary, "ranks") > 1)
        add(&network, "", json_object_get(summary, "ranks"), " ranks");
    end_line(&network);
}

static void print_method(const json_t *summary) {
    if (is_newton(summary)) {
        cli_field("method", "%s, on exact sums over all nodes", cli_json_string(summary, "method"));
        return;
    }
    line method = {.name = "method"};
    add(&method, "", json_object_get(summary, "method"), "");
    add(&method, "step ", json_object_get(summary, "step"), "");
    add_if_any(&method, "momentum ", json_object_get(summary, "momentum"), "");
    add_if_any(&method, "warm-up ", json_object_get(summary, "warmup"), "");
    add_if_any(&method, "decay ", json_object_get(summary, "decay"), "");
    add(&method, "batch ", json_object_get(summary, "batch"), "");
    add_if_any(&method, "", json_object_get(summary, "precondition"), " preconditioner");
    end_line(&method);
    line tuning = {.name = "automatic step"};
    if (cli_json_number(summary, "step_changes") > 0) {
        add(&tuning, "began at ", json_object_get(summary, "first_step"), "");
        add(&tuning, "revisions ", json_object_get(summary, "step_changes"), "");
        add_if_any(&tuning, "restarts ", json_object_get(summary, "restarts"), "");
        add_if_any(&tuning, "new preconditioners ", json_object_get(summary, "refreshes"), "");
    }
    end_line(&tuning);
}

static void print_figure(const char *name, int digits, double value) {
    if (!isnan(value))
        cli_field(name, "%.*g", digits, value);
}

static void print_result(const json_t *summary) {
    const char *status = cli_json_string(summary, "status");
    cli_field("status", "%s after %.0f iterations, %.3g s",
              strcmp(status, "not_converged") == 0 ? "not converged" : status,
              cli_json_number(summary, "iterations"), cli_json_number(summary, "train_seconds"));
    print_figure("objective", 10, cli_json_number(summary, "objective"));
    print_figure("gap to optimum", 3, cli_json_number(summary, "gap"));
    print_figure("gradient norm", 3, cli_json_number(summary, "gradient_norm"));
    if (!is_newton(summary))
        print_figure("consensus error", 3, cli_json_number(summary, "consensus_error"));
    double accuracy = cli_json_number(summary, "test_accuracy");
    if (!isnan(accuracy))
        cli_field("test accuracy", "%.2f%%", 100 * accuracy);
    print_figure("test RMSE", 6, cli_json_number(summary, "test_rmse"));
}

static void print_largest(const json_t *terms) {
    for (size_t k = 0; k < json_array_size(terms) && k < MOST_TERMS; k++) {
        const json_t *term = json_array_get(terms, k);
        const char *class = cli_json_string(term, "class");
        double estimate = cli_json_number(term, "estimate");
        double effect = estimate * cli_json_number(term, "deviation");
        if (k == 0)
            printf("\n%11s%s  largest coefficients\n", "estimate",
                   isnan(effect) ? "" : "  per std dev");
        printf("%11s", cli_significant(estimate, 4).text);
        if (!isnan(effect))
            printf("  %11s", cli_significant(effect, 4).text);
        cli_print(stdout, "  %s%s%s\n", cli_json_string(term, "term"), class ? ", for class " : "",
                  class ? class : "");
    }
}

void cli_print_train_summary(const json_t *summary, const tgr_options *options, bool in_study) {
    print_data(json_object_get(summary, "data"), in_study);
    print_model(summary);
    print_network(summary, in_study);
    print_method(summary);
    putchar('\n');
    print_result(summary);
    bool diverged = strcmp(cli_json_string(summary, "status"), "diverged") == 0;
    const char *folder = tgr_options_get(options, "out");
    const char *saved = cli_json_string(summary, "saved");
    if (saved && diverged)
        cli_field("files", "metrics.csv and report.html in %s; no model", folder);
    else if (saved)
        cli_field("files", "%smodel.json, nodes.npy, metrics.csv and report.html in %s%s",
                  json_object_get(summary, "inference") ? "coefficients.csv, " : "", folder,
                  strcmp(saved, "aside") == 0 ? "/unfinished" : "");
    else if (!folder && !diverged)
        cli_field("files", "none; add --out FOLDER to keep the model");
    if (json_object_get(summary, "test")) {
        putchar('\n');
        cli_print_scores(json_object_get(summary, "test"), "test set");
    }
    print_largest(json_object_get(summary, "largest_coefficients"));
    cli_print_coefficients(summary);
}

void cli_print_train_notes(const json_t *summary) {
    cli_print_notes(summary);
    const char *advice = cli_json_string(summary, "advice");
    if (advice)
        cli_print(stderr, "advice: %s\n", advice);
}
