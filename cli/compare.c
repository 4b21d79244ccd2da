/* trackgrad compare: methods, networks, steps and seeds side by side. */
#include <math.h>
#include <string.h>

#include "command.h"
#include "compare_table.h"
#include "problem.h"
#include "stop.h"

static const char *const own_factors[] = {"method", "network", "weights", "split", "step"};

static tgr_status read_seeds(const cli_call *call, size_t *seeds, tgr_error *error) {
    double count = 1;
    CLI_TRY(cli_number(call, "seeds", 1, TGR_MOST_RUNS, &count, error));
    if (count != floor(count))
        return cli_fail(error, TGR_INVALID, "--seeds takes a whole number");
    *seeds = (size_t)count;
    return TGR_OK;
}

/* The data is read once, and a column that names sites is then no feature in any run. */
static tgr_status set_site_column(const cli_call *call, tgr_error *error) {
    const char *split = NULL;
    for (size_t i = 0; (split = cli_value_at(call, "split", i)); i++) {
        if (strncmp(split, "column:", strlen("column:")) != 0)
            continue;
        const char *earlier = tgr_options_get(call->options, "split");
        if (earlier && strcmp(earlier, split) != 0)
            return cli_fail(error, TGR_INVALID, "only one --split can name a column");
        CLI_TRY(tgr_options_set(call->options, "split", split, error));
    }
    return TGR_OK;
}

static bool is_own(const char *name) {
    for (size_t f = 0; f < sizeof own_factors / sizeof *own_factors; f++)
        if (strcmp(name, own_factors[f]) == 0)
            return true;
    return false;
}

/* `param` is a list, whose items the library takes from the options. */
static bool is_swept(const cli_call *call, const char *name) {
    return is_own(name) || (tgr_comparison_can_vary(name) && cli_value_at(call, name, 1) &&
                            strcmp(name, "param") != 0);
}

/* The data is read once: as the first model needs it. */
static tgr_status set_reading_options(const cli_call *call, tgr_error *error) {
    if (is_swept(call, "model"))
        CLI_TRY(tgr_options_set(call->options, "model", cli_value_at(call, "model", 0), error));
    return set_site_column(call, error);
}

static tgr_status make_grid(const cli_call *call, const tgr_problem *problem,
                            tgr_comparison **comparison, tgr_error *error) {
    size_t seeds = 1;
    CLI_TRY(read_seeds(call, &seeds, error));
    CLI_TRY(tgr_comparison_new(problem, call->options, seeds, comparison, error));
    for (const cli_setting *given = call->settings; given < call->settings + call->setting_count;
         given++)
        if (given->value && is_swept(call, given->name))
            CLI_TRY(tgr_comparison_add(*comparison, given->name, given->value, NULL, error));
    return TGR_OK;
}

/* A list grows instead, and so differs from its last value. */
static void note_overridden(const cli_call *call) {
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)); k++)
        if (option->argument && cli_value_at(call, option->name, 1) &&
            !tgr_comparison_can_vary(option->name) &&
            strcmp(tgr_options_get(call->options, option->name), cli_value(call, option->name)) ==
                0)
            cli_print(stderr,
                      "note: Only the last --%s was used. A comparison reads its files once, and "
                      "has one folder.\n",
                      option->name);
}

static int show_progress(void *context, size_t done, size_t total) {
    (void)context;
    cli_progress((double)done / (double)total, "%zu of %zu runs", done, total);
    return cli_stop_signal();
}

static tgr_status print_results(const cli_call *call, const tgr_comparison *comparison,
                                const char *folder, tgr_error *error) {
    char *text = NULL;
    json_t *summary = NULL;
    CLI_TRY(tgr_comparison_summary(comparison, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &summary, error));
    if (!call->json)
        cli_print_comparison(summary, folder);
    cli_print_notes(summary);
    note_overridden(call);
    json_decref(summary);
    return TGR_OK;
}

/* After Ctrl-C, or if saving fails, the results so far are printed all the same. */
static tgr_status compare(const cli_call *call, tgr_comparison *comparison, bool *stopped,
                          tgr_error *error) {
    cli_catch_signals(NULL, NULL);
    tgr_status status = tgr_comparison_run(comparison, show_progress, NULL, error);
    *stopped = status == TGR_CALLBACK;
    if (status != TGR_OK && !*stopped)
        return status;
    const char *folder = tgr_options_get(call->options, "out");
    status = folder ? tgr_comparison_save(comparison, folder, call->line, error) : TGR_OK;
    if (tgr_group_speaks(call->group))
        CLI_TRY(print_results(call, comparison, status == TGR_OK ? folder : NULL, error));
    return status;
}

static int run_compare(cli_call *call) {
    tgr_error error;
    tgr_problem problem = {.group = call->group};
    tgr_comparison *comparison = NULL;
    bool stopped = false;
    tgr_status status = set_reading_options(call, &error);
    if (status == TGR_OK)
        status = cli_read_problem(call, &problem, &error);
    if (status == TGR_OK)
        status =
            tgr_group_agree(call->group, make_grid(call, &problem, &comparison, &error), &error);
    if (status == TGR_OK)
        status = compare(call, comparison, &stopped, &error);
    tgr_comparison_free(comparison);
    cli_problem_release(&problem);
    status = tgr_group_agree(call->group, status, &error);
    if (status == TGR_OK && stopped)
        return cli_stopped_exit_status();
    return cli_group_exit_status(call->group, status, &error);
}

static const cli_option own[] = {
    {"method", "METHOD", "a name or a file of equations; by default gt, dsgd, d2 and central"},
    {"network", "NETWORK",
     "the links between the nodes: a generator such as ring:16 or torus:4x4, or a file"},
    {"weights", "RULE",
     "the weights with which neighbours are averaged: auto, metropolis, lazy, max-degree, "
     "self:RHO, fastest, best or a file"},
    {"split", "RULE",
     "how the rows are dealt to the nodes: iid, contiguous, sorted, dirichlet:ALPHA or "
     "column:NAME"},
    {"step", "STEP",
     "the step size: a number, tune for the best constant one, or auto as in train [tune]"},
    {"seeds", "COUNT", "how many seeds to run each combination with, counting up from --seed [1]"},
    {0}};

const cli_command cli_compare = {
    .name = "compare",
    .operands = "DATA...",
    .purpose = "run methods, networks, steps and seeds side by side",
    .details = "Repeat any option of the model, network, method or run to try every combination.\n"
               "Each method runs with a constant step that is tuned for it, and with no\n"
               "preconditioner. A run that diverges or is refused is listed as such, and the\n"
               "others go on. --out writes runs.csv, table.tex, report.html and SVG figures.\n\n"
               "Examples:\n"
               "  trackgrad compare data.csv --split iid --split sorted --seeds 5 --out plots\n"
               "  trackgrad compare --problem quadratic:dim=50,zeta=10,L=20 --network ring:16 \\\n"
               "      --method gt --method extra --method my.method\n"
               "  trackgrad compare data.csv --method momentum-gt --param beta=0.5,0.9 \\\n"
               "      --batch 8 --batch 32\n",
    .most_operands = SIZE_MAX,
    .topics =
        TGR_TOPIC_DATA | TGR_TOPIC_MODEL | TGR_TOPIC_NETWORK | TGR_TOPIC_METHOD | TGR_TOPIC_RUN,
    .with = "out overwrite",
    .own = own,
    .distributed = true,
    .run = run_compare,
};
