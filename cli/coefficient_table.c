/* The table of coefficients that --inference prints, with its footnotes. */
#include "coefficient_table.h"

#include <math.h>
#include <string.h>

enum { WIDEST_TERM = 48 };

static void print_number(const json_t *row, const char *key, int width, int digits) {
    double value = cli_json_number(row, key);
    printf(" %*s", width, isnan(value) ? "-" : cli_significant(value, digits).text);
}

static void print_row(const json_t *row, int width, bool ratios) {
    const char *term = cli_json_string(row, "term"), *status = cli_json_string(row, "status");
    int padding = width - cli_text_width(term);
    cli_print(stdout, "%s%*s", term, padding > 0 ? padding : 0, "");
    if (strcmp(status, "estimated") != 0) {
        printf(" %11s\n", status);
        return;
    }
    print_number(row, "estimate", 11, 5);
    print_number(row, "std_error", 10, 4);
    print_number(row, "statistic", 8, 3);
    if (cli_json_number(row, "p_value") < 1e-99)
        printf(" %8s", "<1e-99");
    else
        print_number(row, "p_value", 8, 2);
    if (ratios)
        print_number(row, "ratio", 12, 4);
    print_number(row, ratios ? "ratio_lower" : "lower", 10, 4);
    print_number(row, ratios ? "ratio_upper" : "upper", 10, 4);
    putchar('\n');
}

static void print_footnotes(const json_t *inference) {
    bool robust = strcmp(cli_json_string(inference, "errors"), "sandwich") == 0;
    double degrees = cli_json_number(inference, "degrees_of_freedom");
    printf("\n%s standard errors", robust ? "Sandwich (HC0)" : "Classical");
    if (!isnan(degrees))
        printf(", on %.0f degrees of freedom", degrees);
    puts(".");
    const char *column = NULL, *before = "Reference levels: ";
    json_t *references = json_object_get(inference, "references"), *level = NULL;
    json_object_foreach(references, column, level) {
        cli_print(stdout, "%s%s=%s", before, column, json_string_value(level));
        before = ", ";
    }
    if (json_object_size(references) > 0)
        puts(".");
    const json_t *warnings = json_object_get(inference, "warnings");
    for (size_t k = 0; k < json_array_size(warnings); k++)
        cli_print(stdout, "%s\n", json_string_value(json_array_get(warnings, k)));
}

void cli_print_coefficients(const json_t *summary) {
    const json_t *rows = json_object_get(summary, "coefficients");
    const json_t *inference = json_object_get(summary, "inference");
    if (!inference)
        return;
    const char *ratio = cli_json_string(inference, "ratio");
    int width = (int)strlen("term");
    for (size_t k = 0; k < json_array_size(rows); k++) {
        int own = cli_text_width(cli_json_string(json_array_get(rows, k), "term"));
        width = own > width && own <= WIDEST_TERM ? own : width;
    }
    printf("\n%-*s %11s %10s %8s %8s", width, "term", "estimate", "std error",
           cli_json_string(inference, "test"), "p");
    if (ratio)
        printf(" %12s", ratio);
    printf(" %21s\n", "95% interval");
    for (size_t k = 0; k < json_array_size(rows); k++)
        print_row(json_array_get(rows, k), width, ratio != NULL);
    print_footnotes(inference);
}
