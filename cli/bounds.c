/* trackgrad bounds: the theorems, evaluated for a problem and a network. */
#include <math.h>
#include <string.h>

#include "problem.h"

static const cli_option constants[] = {
    {"L", "NUMBER", "the smoothness of every node's objective"},
    {"mu", "NUMBER", "the strong convexity"},
    {"sigma", "NUMBER", "the standard deviation of a node's gradient"},
    {"zeta", "NUMBER",
     "how much the nodes differ: the root mean square of their gradients at the optimum"},
    {"R0", "NUMBER", "the distance from the start to the optimum"},
    {"F0", "NUMBER", "how far the objective starts above its least value"},
    {"epsilon", "NUMBER", "the accuracy wanted [1e-6]"},
    {0}};

static const char *const terms[] = {"noise", "drift", "descent"};
enum { TERMS = sizeof terms / sizeof terms[0] };

static void print_padded(const char *text, int width) {
    int padding = width - cli_text_width(text);
    printf("%s%*s", text, padding > 0 ? padding : 0, "");
}

static void print_cell(const json_t *object, const char *key) {
    double value = cli_json_number(object, key);
    if (isnan(value))
        printf(" %10s", object ? "?" : "");
    else
        printf(" %10.3g", value);
}

static void print_setting(const json_t *bounds) {
    if (cli_json_string(bounds, "problem"))
        cli_field("problem", "%s", cli_json_string(bounds, "problem"));
    if (cli_json_string(bounds, "split"))
        cli_field("problem", "%s on %.0f rows and %.0f features, l2 %.3g, split %s",
                  cli_json_string(bounds, "model"), cli_json_number(bounds, "rows"),
                  cli_json_number(bounds, "features"), cli_json_number(bounds, "l2"),
                  cli_json_string(bounds, "split"));
    const char *network = cli_json_string(bounds, "network");
    cli_field("network", "%s, %s weights: n = %.0f, p = %.4g, c = %.4g, tau = %.0f",
              network ? network : "?", cli_json_string(bounds, "weights"),
              cli_json_number(bounds, "nodes"), cli_json_number(bounds, "p"),
              cli_json_number(bounds, "c"), cli_json_number(bounds, "tau"));
    for (const cli_option *constant = constants; constant->name; constant++) {
        const json_t *origin = json_object_get(json_object_get(bounds, "origins"), constant->name);
        const char *how = cli_json_string(origin, "how");
        double value = cli_json_number(json_object_get(bounds, "constants"), constant->name);
        char text[32] = "?";
        if (!isnan(value))
            snprintf(text, sizeof text, "%.5g", value);
        cli_field(constant->name, "%-11s %s%s%s", text, cli_json_string(origin, "kind"),
                  *how ? ": " : "", how);
    }
}

static void print_analysis(const json_t *analysis) {
    printf("  %-5s", cli_json_string(analysis, "method"));
    print_padded(cli_json_string(analysis, "source"), 26);
    for (int k = 0; k < TERMS; k++)
        print_cell(json_object_get(json_object_get(analysis, "terms"), terms[k]), "value");
    if (cli_json_string(analysis, "obstacle")) {
        printf("  (%s)\n", cli_json_string(analysis, "obstacle"));
        return;
    }
    print_cell(analysis, "iterations");
    printf("  %s\n", cli_json_string(analysis, "dominant"));
}

static void print_regime(const json_t *bounds, const char *key, const char *title) {
    const json_t *regime = json_object_get(json_object_get(bounds, "regimes"), key);
    const json_t *analyses = json_object_get(regime, "analyses");
    if (cli_json_string(regime, "obstacle")) {
        printf("\n%s: does not apply, since %s.\n", title, cli_json_string(regime, "obstacle"));
        return;
    }
    printf("\n%s: iterations until %s is at most ε\n ", title, cli_json_string(regime, "accuracy"));
    const json_t *paper = json_object_get(json_array_get(analyses, 0), "terms");
    for (int k = 0; k < TERMS; k++)
        printf("%s %s", k ? "  + " : "",
               cli_json_string(json_object_get(paper, terms[k]), "formula"));
    printf("\n%33s %10s %10s %10s %10s  largest\n", "", terms[0], terms[1], terms[2], "total");
    for (size_t k = 0; k < json_array_size(analyses); k++)
        print_analysis(json_array_get(analyses, k));
}

static void print_exact(const json_t *method) {
    double least = cli_json_number(method, "least_step"),
           most = cli_json_number(method, "most_step");
    char steps[64] = "none";
    if (least < most)
        snprintf(steps, sizeof steps, "%.4g to %.4g", least, most);
    printf("  %-5s%-26s", cli_json_string(method, "method"), steps);
    if (cli_json_flag(method, "stable")) {
        print_cell(method, "gap");
        print_cell(method, "distance");
        print_cell(method, "consensus_error");
        print_cell(method, "bias");
    } else {
        printf("  (diverges at this step)");
    }
    putchar('\n');
}

static void print_quadratic(const json_t *quadratic) {
    double least = cli_json_number(quadratic, "least_curvature");
    double most = cli_json_number(quadratic, "most_curvature");
    printf("\nOn quadratics with curvature %.4g", least);
    if (most > least)
        printf(" to %.4g", most);
    printf(", exactly: the errors that remain at step %.4g\n", cli_json_number(quadratic, "step"));
    printf("%7s%-26s %10s %10s %10s %10s\n", "", "stable steps", "f - f*", "|x - x*|^2",
           "consensus", "its bias");
    const json_t *methods = json_object_get(quadratic, "methods");
    for (size_t k = 0; k < json_array_size(methods); k++)
        print_exact(json_array_get(methods, k));
}

static void print_bounds(const json_t *bounds) {
    print_setting(bounds);
    print_regime(bounds, "strongly_convex", "Strongly convex");
    print_regime(bounds, "convex", "Convex");
    print_regime(bounds, "non_convex", "Non-convex");
    printf("\nConsensus functions, ½‖x − b_i‖² without noise: log(1/ε)/p = %.3g, whatever c is\n",
           cli_json_number(bounds, "consensus_iterations"));
    const char *caveat = cli_json_string(bounds, "caveat");
    int first = (int)strcspn(caveat, ".") + 1;
    printf("\n%.*s\n%s\n", first, caveat, caveat + first + 1);
    printf("\nSuggested step for gt, with no preconditioner: %.3g",
           cli_json_number(bounds, "step"));
    if (!isnan(cli_json_number(bounds, "step_budget")))
        printf(" (held down by noise, for %.3g iterations)",
               cli_json_number(bounds, "step_budget"));
    putchar('\n');
    if (json_is_object(json_object_get(bounds, "quadratic")))
        print_quadratic(json_object_get(bounds, "quadratic"));
}

static tgr_status evaluate(const cli_call *call, tgr_problem *problem, tgr_error *error) {
    tgr_constants given = tgr_no_constants();
    double *values[] = {&given.L,  &given.mu, &given.sigma,  &given.zeta,
                        &given.R0, &given.F0, &given.epsilon};
    for (size_t k = 0; constants[k].name; k++)
        CLI_TRY(cli_number(call, constants[k].name, 0, 1e100, values[k], error));
    if (call->operand_count > 0)
        CLI_TRY(cli_read_problem(call, problem, error));
    char *text = NULL;
    json_t *bounds = NULL;
    CLI_TRY(tgr_bounds(problem, call->options, &given, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &bounds, error));
    if (!call->json)
        print_bounds(bounds);
    cli_print_notes(bounds);
    json_decref(bounds);
    return TGR_OK;
}

static int run_bounds(cli_call *call) {
    tgr_error error;
    tgr_problem problem = {0};
    tgr_status status = evaluate(call, &problem, &error);
    cli_problem_release(&problem);
    return cli_exit_status(status, &error);
}

const cli_command cli_bounds = {
    .name = "bounds",
    .operands = "[DATA...]",
    .purpose = "show what the convergence theorems say of a problem and a network",
    .details = "With DATA or --problem, the constants that you do not give are measured. With\n"
               "noise, the suggested step depends on the length of the run, which --iterations\n"
               "gives. The exact errors on quadratics are those at --step.\n\n"
               "Examples:\n"
               "  trackgrad bounds --network ring:16 --L 10 --mu 1 --sigma 1 --epsilon 1e-4\n"
               "  trackgrad bounds data.csv --network torus:4x4 --split sorted --batch 32\n"
               "  trackgrad bounds --problem quadratic:dim=16,sigma=1 --step 0.05\n",
    .most_operands = SIZE_MAX,
    .topics = TGR_TOPIC_DATA | TGR_TOPIC_MODEL | TGR_TOPIC_NETWORK,
    .with = "batch step iterations threads",
    .without = "l1 directed drop absent",
    .own = constants,
    .run = run_bounds,
};
