/* trackgrad network: p, c, tau, and better weights. */
#include "help.h"

static const char *text_of(const json_t *object, const char *key) {
    return cli_json_string(object, key) ? cli_json_string(object, key) : "?";
}

static void print_analysis(const json_t *facts) {
    double p = cli_json_number(facts, "p"), c = cli_json_number(facts, "c");
    cli_field("network", "%s%s%s", text_of(facts, "network"),
              cli_json_flag(facts, "directed") ? ", directed" : "",
              cli_json_flag(facts, "changing") ? ", changing" : "");
    cli_field("nodes", "%.0f", cli_json_number(facts, "nodes"));
    cli_field("edges", "%.0f", cli_json_number(facts, "edges"));
    cli_field("degrees", "%.0f to %.0f, mean %.3g", cli_json_number(facts, "min_degree"),
              cli_json_number(facts, "max_degree"), cli_json_number(facts, "mean_degree"));
    cli_field("components", "%.0f", cli_json_number(facts, "components"));
    cli_field("weights", "%s", text_of(facts, "weights"));
    cli_field("lambda_2", "%.10g%s", cli_json_number(facts, "lambda_2"),
              cli_json_flag(facts, "approximate") ? " (an estimate)" : "");
    cli_field("lambda_n", "%.10g", cli_json_number(facts, "lambda_n"));
    cli_field("p", "%.9g", p);
    cli_field("c", "%.9g", c);
    cli_field("p*c", "%.4g", p * c);
    if (c < 1) /* larger self-weights would raise it */
        cli_field("self-weight", "at least %.4g, which ensures c >= %.4g",
                  cli_json_number(facts, "least_self_weight"), cli_json_number(facts, "c_bound"));
    if (p > 0)
        cli_field("tau", "%.0f iterations halve any disagreement; the paper's bound is %.0f",
                  cli_json_number(facts, "tau_exact"), cli_json_number(facts, "tau"));
    else
        cli_field("tau", "infinite: the nodes never come to agree, so train refuses this network");
    if (cli_json_string(facts, "advice"))
        cli_field("advice", "%s", cli_json_string(facts, "advice"));
}

static tgr_status analyse(const cli_call *call, tgr_network *network, tgr_error *error) {
    const char *folder = tgr_options_get(call->options, "out");
    if (folder)
        CLI_TRY(tgr_network_save(network, call->options, folder, call->line, error));
    char *text = NULL;
    json_t *facts = NULL;
    CLI_TRY(tgr_network_analyse(network, call->options, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &facts, error));
    if (!call->json)
        print_analysis(facts);
    if (!call->json && folder)
        cli_field("files", "weights.mtx and report.html in %s", folder);
    cli_print_notes(facts);
    json_decref(facts);
    return TGR_OK;
}

static int run_network(cli_call *call) {
    tgr_error error;
    tgr_network *network = NULL;
    tgr_status status = tgr_network_open(call->operands[0], call->options, &network, &error);
    if (status == TGR_OK)
        status = analyse(call, network, &error);
    tgr_network_free(network);
    return cli_exit_status(status, &error);
}

const cli_command cli_network = {
    .name = "network",
    .operands = "NETWORK",
    .purpose = "show how fast a network averages, and find better weights",
    .details = CLI_NETWORKS_HELP
    "Two numbers from 0 to 1 describe the network, and larger is better. p says how\n"
    "fast averaging with neighbours brings agreement, and c how little it overshoots.\n"
    "In the worst case, gradient tracking takes iterations in proportion to 1/(p*c).\n"
    "--out writes weights.mtx and report.html.\n\n"
    "Examples:\n"
    "  trackgrad network torus:4x4\n"
    "  trackgrad network sites.gml --weights best --out sites\n"
    "  trackgrad train data.csv --network sites.gml --weights sites/weights.mtx\n",
    .least_operands = 1,
    .most_operands = 1,
    .topics = TGR_TOPIC_NETWORK,
    .with = "out overwrite",
    .without = "network",
    .run = run_network,
};
