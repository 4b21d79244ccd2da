/* The scores of an evaluation as a table. */
#include "scores_table.h"

#include <math.h>
#include <string.h>

#include "output.h"

typedef struct {
    const char *key, *header, *format;
} column;

static const column columns[] = {{"rows", "rows", "%*.10g"},
                                 {"events", "events", "%*.10g"},
                                 {"accuracy", "accuracy", "%*.4f"},
                                 {"auc", "AUC", "%*.4f"},
                                 {"log_loss", "log loss", "%*.4f"},
                                 {"brier", "Brier", "%*.4f"},
                                 {"rmse", "RMSE", "%#*.5g"},
                                 {"deviance", "deviance", "%#*.5g"},
                                 {"concordance", "concordance", "%*.4f"},
                                 {"predicted", "predicted", "%#*.4g"},
                                 {"observed", "observed", "%#*.4g"}};

enum { COLUMNS = sizeof columns / sizeof *columns, MOST_SITES = 50 };

typedef struct {
    const json_t *rows[MOST_SITES + 1];
    size_t count;
    int name_width, widths[COLUMNS]; /* 0 for a column that no row has */
} table;

static const char *name_of(const json_t *row) {
    return cli_json_string(row, "name") ? cli_json_string(row, "name") : "all";
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

static void add_row(table *t, const json_t *row) {
    t->rows[t->count++] = row;
    t->name_width = larger(t->name_width, cli_text_width(name_of(row)));
    for (size_t c = 0; c < COLUMNS; c++) {
        double value = cli_json_number(row, columns[c].key);
        if (!isnan(value))
            t->widths[c] = larger(larger(t->widths[c], (int)strlen(columns[c].header)),
                                  snprintf(NULL, 0, columns[c].format, 0, value));
    }
}

/* With no row, the header. */
static void print_row(const table *t, const char *name, const json_t *row) {
    cli_print(stdout, "%s%*s", name, t->name_width - cli_text_width(name), "");
    for (size_t c = 0; c < COLUMNS; c++) {
        double value = cli_json_number(row, columns[c].key);
        if (t->widths[c] > 0 && isnan(value))
            printf("%*s", t->widths[c] + 2, row ? "-" : columns[c].header);
        else if (t->widths[c] > 0)
            printf(columns[c].format, t->widths[c] + 2, value);
    }
    putchar('\n');
}

void cli_print_scores(const json_t *evaluation, const char *title) {
    const json_t *sites = json_object_get(evaluation, "sites");
    size_t count = json_array_size(sites);
    table t = {.name_width = cli_text_width(title)};
    for (size_t s = 0; count > 1 && s < count && s < MOST_SITES; s++)
        add_row(&t, json_array_get(sites, s));
    add_row(&t, evaluation);
    print_row(&t, title, NULL);
    for (size_t r = 0; r < t.count; r++)
        print_row(&t, name_of(t.rows[r]), t.rows[r]);
    if (count > MOST_SITES)
        printf("--json lists the other %zu sites.\n", count - MOST_SITES);
}

void cli_print_calibration(const json_t *evaluation) {
    const json_t *bins = json_object_get(evaluation, "calibration");
    if (json_array_size(bins) < 2)
        return;
    printf("\ncalibration %9s %11s %11s\n", "rows", "predicted", "observed");
    for (size_t b = 0; b < json_array_size(bins); b++) {
        const json_t *bin = json_array_get(bins, b);
        printf("%-11zu %9.0f %#11.4g %#11.4g\n", b + 1, cli_json_number(bin, "rows"),
               cli_json_number(bin, "predicted"), cli_json_number(bin, "observed"));
    }
}
