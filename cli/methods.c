/* trackgrad methods: the methods, each with its equations. */
#include "command.h"

/* The method's own file, with its cost as a comment: saved and edited, it runs with --method. */
static void print_method(const json_t *method) {
    static const char *const counts[][2] = {
        {"gradients", "gradients"},  {"exchanges", "exchanges"},
        {"vectors", "vectors sent"}, {"compressed_vectors", "compressed vectors sent"},
        {"numbers", "numbers sent"}, {"state", "vectors kept"}};
    cli_print(stdout, "%s\n# Per node and iteration", cli_json_string(method, "equations"));
    char separator = ':';
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        double count = cli_json_number(json_object_get(method, "cost"), counts[i][0]);
        if (count > 0) {
            printf("%c %s %g", separator, counts[i][1], count);
            separator = ',';
        }
    }
    putchar('\n');
    if (json_object_get(method, "note"))
        cli_print(stdout, "# %s\n", cli_json_string(method, "note"));
}

static void print_list(const json_t *methods) {
    const json_t *method = NULL;
    size_t i = 0;
    json_array_foreach(methods, i, method) {
        cli_field(cli_json_string(method, "name"), "%s", cli_json_string(method, "summary"));
    }
    puts("\n'trackgrad methods NAME' shows a method's equations, source and parameters.");
}

static tgr_status describe(const cli_call *call, tgr_error *error) {
    char *text = NULL;
    json_t *described = NULL;
    CLI_TRY(call->operand_count ? tgr_method_describe(call->operands[0], &text, error)
                                : tgr_method_list(&text, error));
    CLI_TRY(cli_take_json(text, call->json, &described, error));
    if (!call->json && call->operand_count)
        print_method(described);
    else if (!call->json)
        print_list(json_object_get(described, "methods"));
    json_decref(described);
    return TGR_OK;
}

static int run_methods(cli_call *call) {
    tgr_error error;
    return cli_exit_status(describe(call, &error), &error);
}

const cli_command cli_methods = {
    .name = "methods",
    .operands = "[NAME]",
    .purpose = "list the methods, or show the equations of one",
    .details = "NAME is a built-in method, or a file of equations to check. To write your own:\n\n"
               "  trackgrad methods gt > mine.method\n"
               "  trackgrad train data.csv --method mine.method\n",
    .most_operands = 1,
    .run = run_methods,
};
