/* trackgrad reproduce: the paper's claims as experiments. */
#include <string.h>

#include "command.h"

static const char DEFAULT_FOLDER[] = "trackgrad-reproduce";

static int show_progress(void *context, size_t done, size_t total) {
    (void)context;
    cli_progress((double)done / (double)total, "%zu of %zu experiments", done, total);
    return 0;
}

static bool holds(const json_t *object) {
    return cli_json_flag(object, "holds");
}

static bool is_inconclusive(const json_t *object) {
    return strcmp(cli_json_string(object, "verdict"), "inconclusive") == 0;
}

static void print_claim(const json_t *claim) {
    printf("%s: %s\n", cli_json_string(claim, "name"), cli_json_string(claim, "claim"));
    const json_t *checks = json_object_get(claim, "checks");
    for (size_t k = 0; k < json_array_size(checks); k++) {
        const json_t *check = json_array_get(checks, k);
        printf("  %-5s  %s: %.5g",
               holds(check)             ? "holds"
               : is_inconclusive(check) ? "DOUBT"
                                        : "FAILS",
               cli_json_string(check, "quantity"), cli_json_number(check, "measured"));
        if (cli_json_number(check, "standard_error") > 0)
            printf(" (standard error %.3g)", cli_json_number(check, "standard_error"));
        printf(", predicted %s\n", cli_json_string(check, "condition"));
    }
    if (!holds(claim))
        printf("  %s\n", cli_json_string(claim, "reading"));
    putchar('\n');
}

static void print_claims(const json_t *claims) {
    size_t held = 0, inconclusive = 0;
    for (size_t k = 0; k < json_array_size(claims); k++) {
        print_claim(json_array_get(claims, k));
        held += holds(json_array_get(claims, k));
        inconclusive += is_inconclusive(json_array_get(claims, k));
    }
    printf("Claims that hold: %zu of %zu.", held, json_array_size(claims));
    if (inconclusive)
        printf(" Inconclusive: %zu.", inconclusive);
    putchar('\n');
}

static int list_experiments(bool as_json) {
    json_t *listed = json_object();
    for (size_t k = 0; tgr_experiment_name(k); k++) {
        json_object_set_new(listed, tgr_experiment_name(k), json_string(tgr_experiment_claim(k)));
        if (!as_json)
            cli_field(tgr_experiment_name(k), "%s", tgr_experiment_claim(k));
    }
    if (as_json && json_dumpf(listed, stdout, JSON_INDENT(2)) == 0)
        putchar('\n');
    json_decref(listed);
    return CLI_DONE;
}

static tgr_status reproduce(cli_call *call, tgr_error *error) {
    if (!tgr_options_has(call->options, "out"))
        CLI_TRY(tgr_options_set(call->options, "out", DEFAULT_FOLDER, error));
    char *text = NULL;
    json_t *result = NULL;
    CLI_TRY(tgr_reproduce(call->operand_count ? call->operands[0] : NULL, call->options, call->line,
                          show_progress, NULL, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &result, error));
    if (!call->json)
        print_claims(json_object_get(result, "claims"));
    json_decref(result);
    cli_print(call->json ? stderr : stdout, "The figures, and how to read them: %s/report.html\n",
              tgr_options_get(call->options, "out"));
    return TGR_OK;
}

static int run_reproduce(cli_call *call) {
    if (cli_value(call, "list"))
        return list_experiments(call->json);
    tgr_error error;
    return cli_exit_status(reproduce(call, &error), &error);
}

const cli_command cli_reproduce = {
    .name = "reproduce",
    .operands = "[NAME]",
    .purpose = "test the claims of the gradient tracking paper by experiment",
    .details = "The paper is by Koloskova, Lin and Stich (NeurIPS 2021). This runs every\n"
               "experiment, or the one called NAME. Each has a prediction, a measurement and a\n"
               "verdict. The report goes to --out, or else to the folder trackgrad-reproduce.\n\n"
               "Examples:\n"
               "  trackgrad reproduce\n"
               "  trackgrad reproduce floor-c --seed 1 --out floors\n",
    .most_operands = 1,
    .with = "seed threads out overwrite",
    .own = (const cli_option[]){{"list", NULL, "name the experiments, and run none"}, {0}},
    .run = run_reproduce,
};
