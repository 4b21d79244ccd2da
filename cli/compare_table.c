/* The results of a comparison, for people to read. */
#include "compare_table.h"

#include <math.h>
#include <string.h>

#include "output.h"

typedef struct {
    const char *key, *header;
    const char *format; /* of a number; NULL for text */
} column;

enum { CELL_SIZE = 256, MOST_COLUMNS = 128 };

/* They follow the columns of text that the summary lists as `shown`, which have no key here. */
static const column results[] = {{"status", "status", NULL},
                                 {"step", "step", "%.3g"},
                                 {"iterations", "iterations", "%.0f"},
                                 {"method_gradients", "gradients", "%.3g"},
                                 {"method_rounds", "rounds", "%.0f"},
                                 {"objective", "objective", "%.6g"},
                                 {"gap", "gap", "%.1e"},
                                 {"gradient_norm", "grad. norm", "%.1e"},
                                 {"relative_error", "rel. error", "%.1e"},
                                 {"consensus_error", "consensus", "%.1e"},
                                 {"test_accuracy", "accuracy", "%.4f"},
                                 {"mean_node_accuracy", "mean node", "%.4f"},
                                 {"worst_node_accuracy", "worst node", "%.4f"},
                                 {"test_rmse", "test rmse", "%.4g"},
                                 {"mean_node_rmse", "mean node", "%.4g"},
                                 {"worst_node_rmse", "worst node", "%.4g"},
                                 {"bytes_sent", "MB sent", "%.2f"},
                                 {"control_bytes", "MB in sums", "%.2f"},
                                 {"loop_seconds", "seconds", "%.4f"}};

static bool any_has(const json_t *settings, const char *key) {
    for (size_t s = 0; s < json_array_size(settings); s++)
        if (!isnan(cli_json_number(json_array_get(settings, s), key)))
            return true;
    return false;
}

/* Global sums are part of a method only if it finds its own step. */
static bool any_steers_itself(const json_t *settings) {
    for (size_t s = 0; s < json_array_size(settings); s++) {
        const char *rule = cli_json_string(json_array_get(settings, s), "step_rule");
        if (!*rule || strcmp(rule, "auto") == 0)
            return true;
    }
    return false;
}

/* Of the measures of error, the most telling ones are shown. */
static bool is_shown(const json_t *summary, const column *c) {
    const json_t *settings = json_object_get(summary, "settings");
    const char *measure = cli_json_string(summary, "measure");
    if (strcmp(c->key, "relative_error") == 0 || strcmp(c->key, "gradient_norm") == 0)
        return strcmp(c->key, measure) == 0;
    if (strcmp(c->key, "objective") == 0 &&
        (strcmp(measure, "gap") == 0 || strcmp(measure, "relative_error") == 0))
        return false;
    if (strcmp(c->key, "control_bytes") == 0)
        return any_steers_itself(settings);
    return !c->format || any_has(settings, c->key);
}

/* With no setting, the header. */
static void format_cell(const json_t *summary, const json_t *setting, const column *c, char *cell) {
    if (setting && !c->key) {
        const char *shown = cli_json_string(json_object_get(setting, "shown"), c->header);
        snprintf(cell, CELL_SIZE, "%s", shown && *shown ? shown : "-");
        return;
    }
    if (!setting) {
        snprintf(cell, CELL_SIZE, "%s", c->header);
        return;
    }
    const char *text = cli_json_string(setting, c->key);
    double number = cli_json_number(setting, c->key), seeds = cli_json_number(summary, "seeds");
    if (!text && !isnan(number)) {
        snprintf(cell, CELL_SIZE, c->format, strstr(c->key, "bytes") ? number / 1e6 : number);
        return;
    }
    double alike = text && strcmp(c->key, "status") == 0
                       ? cli_json_number(json_object_get(setting, "outcomes"), text)
                       : seeds;
    if (alike < seeds)
        snprintf(cell, CELL_SIZE, "%s %.0f/%.0f", text, alike, seeds);
    else
        snprintf(cell, CELL_SIZE, "%s", text ? text : "-");
}

static int width_of(const json_t *summary, const column *c) {
    const json_t *settings = json_object_get(summary, "settings");
    int width = cli_text_width(c->header);
    for (size_t s = 0; s < json_array_size(settings); s++) {
        char cell[CELL_SIZE];
        format_cell(summary, json_array_get(settings, s), c, cell);
        width = cli_text_width(cell) > width ? cli_text_width(cell) : width;
    }
    return width;
}

static void print_row(const json_t *summary, const json_t *setting, const column *columns,
                      const int *widths, size_t count) {
    for (size_t c = 0; c < count; c++) {
        char cell[CELL_SIZE];
        format_cell(summary, setting, &columns[c], cell);
        int padding = widths[c] - cli_text_width(cell);
        int before = columns[c].format ? padding : 0;
        cli_print(stdout, "%*s%s%*s", before + (c ? 2 : 0), "", cell, padding - before, "");
    }
    putchar('\n');
}

static void print_shared_facts(const json_t *summary) {
    const char *name = NULL;
    json_t *value = NULL;
    if (cli_json_string(summary, "model")) /* absent if it varies */
        cli_field("model", "%s", cli_json_string(summary, "model"));
    json_object_foreach(json_object_get(summary, "shared"), name, value) {
        cli_field(name, "%s", json_string_value(value));
    }
    if (!isnan(cli_json_number(summary, "optimum")))
        cli_field("optimum", "%.12g", cli_json_number(summary, "optimum"));
    if (cli_json_number(summary, "seeds") > 1)
        cli_field("seeds", "%.0f, shown as medians", cli_json_number(summary, "seeds"));
}

static size_t choose_columns(const json_t *summary, column *columns) {
    const size_t result_count = sizeof results / sizeof *results;
    const json_t *first = json_array_get(json_object_get(summary, "settings"), 0);
    const char *header = NULL;
    json_t *value = NULL;
    size_t count = 0;
    json_object_foreach(json_object_get(first, "shown"), header, value) {
        if (count + result_count < MOST_COLUMNS)
            columns[count++] = (column){.header = header};
    }
    for (const column *c = results; c < results + result_count; c++)
        if (is_shown(summary, c))
            columns[count++] = *c;
    return count;
}

void cli_print_comparison(const json_t *summary, const char *folder) {
    const json_t *settings = json_object_get(summary, "settings");
    print_shared_facts(summary);
    if (folder)
        cli_field("files", "runs.csv, table.tex and report.html in %s", folder);
    putchar('\n');
    column columns[MOST_COLUMNS];
    int widths[MOST_COLUMNS];
    size_t count = choose_columns(summary, columns);
    for (size_t c = 0; c < count; c++)
        widths[c] = width_of(summary, &columns[c]);
    print_row(summary, NULL, columns, widths, count);
    for (size_t s = 0; s < json_array_size(settings); s++)
        print_row(summary, json_array_get(settings, s), columns, widths, count);
    for (size_t s = 0; s < json_array_size(settings); s++) {
        const json_t *setting = json_array_get(settings, s);
        if (cli_json_string(setting, "reason"))
            cli_print(stdout, "\n%s was refused: %s\n", cli_json_string(setting, "label"),
                      cli_json_string(setting, "reason"));
    }
}
