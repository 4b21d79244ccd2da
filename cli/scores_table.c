/* The scores of an evaluation as a table. */
#include "scores_table.h"

#include <math.h>
#include <string.h>

#include "output.h"

typedef struct {
    const char *key, *header;
    enum { COUNT, DECIMALS, SIGNIFICANT } style;
    int digits;
} column;

static const column columns[] = {{"rows", "rows", COUNT, 10},
                                 {"events", "events", COUNT, 10},
                                 {"accuracy", "accuracy", DECIMALS, 4},
                                 {"auc", "AUC", DECIMALS, 4},
                                 {"log_loss", "log loss", DECIMALS, 4},
                                 {"brier", "Brier", DECIMALS, 4},
                                 {"rmse", "RMSE", SIGNIFICANT, 5},
                                 {"deviance", "deviance", SIGNIFICANT, 5},
                                 {"concordance", "concordance", DECIMALS, 4},
                                 {"predicted", "predicted", SIGNIFICANT, 4},
                                 {"observed", "observed", SIGNIFICANT, 4}};

enum { COLUMNS = sizeof columns / sizeof *columns, MOST_SITES = 50 };

typedef struct {
    const json_t *rows[MOST_SITES + 1];
    size_t count;
    int name_width, widths[COLUMNS]; /* 0 for a column that no row has */
} table;

static const char *name_of(const json_t *row) {
    return cli_json_string(row, "name") ? cli_json_string(row, "name") : "all";
}

static cli_digits cell_of(const column *c, double value) {
    if (c->style == SIGNIFICANT || (c->style == DECIMALS && fabs(value) >= 1e15))
        return cli_significant(value, c->digits);
    cli_digits cell;
    snprintf(cell.text, sizeof cell.text, c->style == COUNT ? "%.*g" : "%.*f", c->digits, value);
    return cell;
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
                                  (int)strlen(cell_of(&columns[c], value).text));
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
            printf("%*s", t->widths[c] + 2, cell_of(&columns[c], value).text);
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
        printf("%-11zu %9.0f %11s %11s\n", b + 1, cli_json_number(bin, "rows"),
               cli_significant(cli_json_number(bin, "predicted"), 4).text,
               cli_significant(cli_json_number(bin, "observed"), 4).text);
    }
}
