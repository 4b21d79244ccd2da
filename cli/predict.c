/* trackgrad predict: a model's predictions for the rows of a file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

typedef struct {
    tgr_model *model;
    tgr_data *data;
    size_t rows, classes;
    double *values;        /* per row: the value, or the index of the class */
    double *probabilities; /* rows × classes, if they were asked for */
    double quality;
    char **labels; /* per class, ready to print */
} predictions;

static tgr_status compute(const predictions *result, tgr_prediction kind,
                          const tgr_options *options, double **numbers, tgr_error *error) {
    *numbers = calloc(result->rows * tgr_model_width(result->model, kind) + 1, sizeof **numbers);
    if (!*numbers)
        return cli_no_memory(error);
    return tgr_model_predict(result->model, result->data, kind, options, *numbers, error);
}

/* A label as a JSON string, or as one harmless line; NULL without memory. */
static char *label_text(const char *label, bool json) {
    if (!json && !strpbrk(label, "\r\n"))
        return strdup(label);
    json_t *string = json_string(label);
    char *text = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return text;
}

static tgr_status prepare_labels(predictions *result, bool json, tgr_error *error) {
    result->labels = calloc(result->classes + 1, sizeof *result->labels);
    bool failed = !result->labels;
    for (size_t k = 0; !failed && k < result->classes; k++) {
        result->labels[k] = label_text(tgr_model_label(result->model, k), json);
        failed = !result->labels[k];
    }
    return failed ? cli_no_memory(error) : TGR_OK;
}

static void print_value(const predictions *result, size_t row, bool terminal) {
    if (result->classes == 0)
        printf("%.17g", result->values[row]);
    else if (terminal)
        cli_print(stdout, "%s", result->labels[(size_t)result->values[row]]);
    else
        fputs(result->labels[(size_t)result->values[row]], stdout);
}

static void print_probabilities(const predictions *result, size_t row) {
    for (size_t k = 0; k < result->classes; k++)
        printf(k ? ",%.17g" : "%.17g", result->probabilities[row * result->classes + k]);
}

/* A CSV header. Inside p(...), no label can pass for a number or a spreadsheet's formula. */
static void print_header(const predictions *result) {
    for (size_t k = 0; k < result->classes; k++) {
        const char *label = result->labels[k], *quote = strpbrk(label, ",;\t\"") ? "\"" : "";
        printf("%s%sp(", k ? "," : "", quote);
        for (const char *mark = NULL; (mark = strchr(label, '"')); label = mark + 1)
            cli_print(stdout, "%.*s\"\"", (int)(mark - label), label);
        cli_print(stdout, "%s)%s", label, quote);
    }
    putchar('\n');
}

static void print_lines(const predictions *result) {
    bool terminal = isatty(STDOUT_FILENO);
    if (result->probabilities)
        print_header(result);
    for (size_t row = 0; row < result->rows; row++) {
        if (result->probabilities)
            print_probabilities(result, row);
        else
            print_value(result, row, terminal);
        putchar('\n');
    }
    fflush(stdout);
    if (!isnan(result->quality) && result->classes)
        fprintf(stderr, "accuracy %.2f%% (%.0f of %zu rows)\n", 100 * result->quality,
                result->quality * (double)result->rows, result->rows);
    else if (!isnan(result->quality))
        fprintf(stderr, "RMSE %.6g (%zu rows)\n", result->quality, result->rows);
}

/* Written as it goes, since a JSON tree of millions of rows would be slow and large. */
static void print_json(const predictions *result) {
    printf("{\n  \"rows\": %zu,\n  \"classes\": [", result->rows);
    for (size_t k = 0; k < result->classes; k++)
        printf("%s%s", k ? ", " : "", result->labels[k]);
    fputs("],\n", stdout);
    if (isfinite(result->quality))
        printf("  \"%s\": %.17g,\n", result->classes ? "accuracy" : "rmse", result->quality);
    fputs("  \"predictions\": [", stdout);
    for (size_t row = 0; row < result->rows; row++) {
        fputs(row ? ", " : "", stdout);
        print_value(result, row, false);
    }
    if (result->probabilities)
        fputs("],\n  \"probabilities\": [", stdout);
    for (size_t row = 0; result->probabilities && row < result->rows; row++) {
        fputs(row ? ", [" : "[", stdout);
        print_probabilities(result, row);
        putchar(']');
    }
    fputs("]\n}\n", stdout);
}

static tgr_status print_data_notes(const tgr_data *data, tgr_error *error) {
    char *text = NULL;
    json_t *description = NULL;
    CLI_TRY(tgr_data_describe(data, &text, error));
    CLI_TRY(cli_take_json(text, false, &description, error));
    cli_print_notes(description);
    json_decref(description);
    return TGR_OK;
}

static tgr_status predict(const cli_call *call, predictions *result, tgr_error *error) {
    CLI_TRY(tgr_model_load(call->operands[0], &result->model, error));
    CLI_TRY(
        tgr_model_read_data(result->model, call->operands[1], call->options, &result->data, error));
    result->rows = tgr_data_rows(result->data);
    result->classes = tgr_model_classes(result->model);
    if (cli_value(call, "probabilities"))
        CLI_TRY(compute(result, TGR_PREDICT_PROBABILITIES, call->options, &result->probabilities,
                        error));
    CLI_TRY(compute(result, TGR_PREDICT_VALUES, call->options, &result->values, error));
    result->quality = tgr_prediction_quality(result->data, result->values);
    CLI_TRY(prepare_labels(result, call->json, error));
    return print_data_notes(result->data, error);
}

static int run_predict(cli_call *call) {
    tgr_error error;
    predictions result = {0};
    tgr_status status = predict(call, &result, &error);
    if (status == TGR_OK && call->json)
        print_json(&result);
    else if (status == TGR_OK)
        print_lines(&result);
    for (size_t k = 0; result.labels && k < result.classes; k++)
        free(result.labels[k]);
    free(result.labels);
    free(result.values);
    free(result.probabilities);
    tgr_data_free(result.data);
    tgr_model_free(result.model);
    return cli_exit_status(status, &error);
}

const cli_command cli_predict = {
    .name = "predict",
    .operands = "MODEL DATA",
    .purpose = "print a trained model's prediction for each row of a file",
    .details = "MODEL is a model.json, or the folder that holds it. Columns are matched by name.\n"
               "If DATA has labels, the accuracy or the RMSE goes to standard error.\n\n"
               "Example:\n"
               "  trackgrad predict run/model.json new.csv > labels.txt\n",
    .least_operands = 2,
    .most_operands = 2,
    .with =
        "na recode missing header decimal date-order encoding index-base exposure at-site threads",
    .own =
        (const cli_option[]){
            {"probabilities", NULL, "print each class's probability, as CSV with a header"}, {0}},
    .run = run_predict,
};
