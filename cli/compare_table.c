/* The results of a comparison, for people to read. */
#include "compare_table.h"

#include <math.h>
#include <string.h>

#include "output.h"

typedef struct {
    const char *key, *header;
    const char *format; /* of a number; NULL for text */
} column;

enum { FACTORS = 5, CELL_SIZE = 256, COLUMNS = 17 };

static const column columns[COLUMNS] = {{"method", "method", NULL},
                                        {"network", "network", NULL},
                                        {"weights", "weights", NULL},
                                        {"split", "split", NULL},
                                        {"step_rule", "step rule", NULL},
                                        {"status", "status", NULL},
                                        {"step", "step", "%.3g"},
                                        {"iterations", "iterations", "%.0f"},
                                        {"objective", "objective", "%.6g"},
                                        {"gap", "gap", "%.1e"},
                                        {"relative_error", "rel. error", "%.1e"},
                                        {"consensus_error", "consensus", "%.1e"},
                                        {"test_accuracy", "accuracy", "%.4f"},
                                        {"test_rmse", "test rmse", "%.4g"},
                                        {"bytes_sent", "MB sent", "%.2f"},
                                        {"control_bytes", "MB in sums", "%.2f"},
                                        {"loop_seconds", "seconds", "%.4f"}};

static bool any_has(const json_t *settings, const char *key) {
    for (size_t s = 0; s < json_array_size(settings); s++)
        if (!isnan(cli_json_number(json_array_get(settings, s), key)))
            return true;
    return false;
}

static bool is_varied(const json_t *summary, const char *key) {
    const json_t *varied = json_object_get(summary, "varied");
    for (size_t i = 0; i < json_array_size(varied); i++)
        if (strcmp(json_string_value(json_array_get(varied, i)), key) == 0)
            return true;
    return false;
}

/* Of the factors, the method is always shown. Of the measures of error, the most telling one is. */
static bool is_shown(const json_t *summary, const column *c) {
    const json_t *settings = json_object_get(summary, "settings");
    if (c > columns && c < columns + FACTORS)
        return is_varied(summary, c->key);
    if (strcmp(c->key, "relative_error") == 0)
        return cli_json_string(summary, "problem") != NULL;
    if (strcmp(c->key, "objective") == 0)
        return !any_has(settings, "gap");
    return !c->format || any_has(settings, c->key);
}

/* With no setting, the header. */
static void format_cell(const json_t *summary, const json_t *setting, const column *c, char *cell) {
    const char *text = setting ? cli_json_string(setting, c->key) : c->header;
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

/* 0 for a column that is not shown. */
static int width_of(const json_t *summary, const column *c) {
    if (!is_shown(summary, c))
        return 0;
    const json_t *settings = json_object_get(summary, "settings");
    int width = cli_text_width(c->header);
    for (size_t s = 0; s < json_array_size(settings); s++) {
        char cell[CELL_SIZE];
        format_cell(summary, json_array_get(settings, s), c, cell);
        width = cli_text_width(cell) > width ? cli_text_width(cell) : width;
    }
    return width;
}

static void print_row(const json_t *summary, const json_t *setting, const int *widths) {
    for (size_t c = 0; c < COLUMNS; c++) {
        if (widths[c] == 0)
            continue;
        char cell[CELL_SIZE];
        format_cell(summary, setting, &columns[c], cell);
        int padding = widths[c] - cli_text_width(cell);
        int before = columns[c].format ? padding : 0;
        cli_print(stdout, "%*s%s%*s", before + (c ? 2 : 0), "", cell, padding - before, "");
    }
    putchar('\n');
}

static void print_shared_facts(const json_t *summary) {
    const json_t *first = json_array_get(json_object_get(summary, "settings"), 0);
    if (cli_json_string(summary, "model")) /* absent if it was stopped during set-up */
        cli_field("model", "%s", cli_json_string(summary, "model"));
    for (const column *c = columns + 1; c < columns + FACTORS; c++)
        if (!is_varied(summary, c->key) && *cli_json_string(first, c->key))
            cli_field(c->header, "%s", cli_json_string(first, c->key));
    if (!isnan(cli_json_number(summary, "optimum")))
        cli_field("optimum", "%.12g", cli_json_number(summary, "optimum"));
    if (cli_json_number(summary, "seeds") > 1)
        cli_field("seeds", "%.0f, shown as medians", cli_json_number(summary, "seeds"));
}

void cli_print_comparison(const json_t *summary, const char *folder) {
    const json_t *settings = json_object_get(summary, "settings");
    print_shared_facts(summary);
    if (folder)
        cli_field("files", "runs.csv and report.html in %s", folder);
    putchar('\n');
    int widths[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++)
        widths[c] = width_of(summary, &columns[c]);
    print_row(summary, NULL, widths);
    for (size_t s = 0; s < json_array_size(settings); s++)
        print_row(summary, json_array_get(settings, s), widths);
    for (size_t s = 0; s < json_array_size(settings); s++) {
        const json_t *setting = json_array_get(settings, s);
        if (cli_json_string(setting, "reason"))
            cli_print(stdout, "\n%s was refused: %s\n", cli_json_string(setting, "label"),
                      cli_json_string(setting, "reason"));
    }
}
