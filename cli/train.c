/* trackgrad train: one run, with a progress bar, in this process or across the ranks of mpirun. */
#include <math.h>
#include <unistd.h>

#include "help.h"
#include "problem.h"
#include "stop.h"
#include "train_summary.h"

static tgr_status set_up(const cli_call *call, tgr_run **run, tgr_error *error) {
    tgr_problem problem;
    tgr_status status = cli_read_problem(call, &problem, error);
    if (status == TGR_OK)
        status = tgr_run_new(&problem, call->options, run, error);
    cli_problem_release(&problem); /* the run keeps what it needs */
    return status;
}

/* The bar follows whichever end is nearer: the last iteration, or the tolerance on a log scale. */
static void show_progress(const tgr_run *run) {
    size_t rows = 0;
    const double *first = tgr_run_history(run, &rows);
    long long iteration = tgr_run_iteration(run);
    double fraction = (double)iteration / (double)tgr_run_iteration_limit(run);
    if (rows == 0) {
        cli_progress(fraction, "iteration %lld", iteration);
        return;
    }
    const double *last = first + (rows - 1) * TGR_METRIC_COUNT;
    double tolerance = tgr_run_tolerance(run);
    if (tolerance > 0)
        fraction = fmax(fraction, log(last[TGR_METRIC_RELATIVE_ERROR]) / log(tolerance));
    cli_progress(fraction, "iteration %lld  objective %.8g", iteration, last[TGR_METRIC_OBJECTIVE]);
}

static tgr_status advance_to_end(const cli_call *call, tgr_run *run, tgr_error *error) {
    double seconds = !call->group && isatty(STDERR_FILENO) ? 0.1 : 0;
    for (;;) {
        CLI_TRY(tgr_run_advance(run, 0, seconds, error));
        if (tgr_run_outcome(run) != TGR_RUNNING)
            return TGR_OK;
        show_progress(run);
    }
}

static tgr_status report(const cli_call *call, const tgr_run *run, tgr_error *error) {
    char *text = NULL;
    json_t *summary = NULL;
    CLI_TRY(tgr_run_summary(run, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &summary, error));
    if (!call->json)
        cli_print_train_summary(summary, call->options, false);
    cli_print_train_notes(summary);
    json_decref(summary);
    return TGR_OK;
}

/* Saves before it prints, so that a closed pipe cannot cost the model. If saving fails, the result
 * is printed all the same. */
static tgr_status train(const cli_call *call, tgr_run *run, tgr_error *error) {
    CLI_TRY(advance_to_end(call, run, error));
    const char *folder = tgr_options_get(call->options, "out");
    tgr_status saving = folder ? tgr_run_save(run, folder, call->line, error) : TGR_OK;
    if (tgr_group_speaks(call->group))
        CLI_TRY(report(call, run, error));
    return saving;
}

static int exit_status_of(tgr_outcome outcome) {
    switch (outcome) {
    case TGR_DIVERGED:
        return CLI_DIVERGED;
    case TGR_NOT_CONVERGED:
        return CLI_NOT_CONVERGED;
    case TGR_INTERRUPTED:
        return cli_stopped_exit_status();
    default:
        return CLI_DONE;
    }
}

static void interrupt(void *run) {
    tgr_run_interrupt(run);
}

static int run_train(cli_call *call) {
    tgr_error error;
    tgr_run *run = NULL;
    tgr_status status = set_up(call, &run, &error);
    if (status == TGR_OK) { /* until here there is nothing to lose, and a signal just ends it */
        cli_catch_signals(interrupt, run);
        status = train(call, run, &error);
        cli_catch_signals(NULL, NULL);
    }
    status = tgr_group_agree(call->group, status, &error);
    int exit_status = status == TGR_OK ? exit_status_of(tgr_run_outcome(run))
                                       : cli_group_exit_status(call->group, status, &error);
    tgr_run_free(run);
    return exit_status;
}

const cli_command cli_train = {
    .name = "train",
    .operands = "DATA...",
    .purpose = "train a model over a network of nodes",
    .details =
        "DATA is CSV, TSV, LIBSVM, a .npy table or a folder in the MNIST layout, plain or\n"
        "compressed. A node is one participant in the training. The rows of one file are\n"
        "dealt to the nodes, and several files are one node each. Under mpirun, {rank} in\n"
        "a path makes each process read only its own file.\n\n" CLI_NETWORKS_HELP "Examples:\n"
        "  trackgrad train data.csv --label outcome --network ring:8 --out run\n"
        "  trackgrad train north.csv south.csv east.csv --test held-out.csv\n"
        "  trackgrad train --problem quadratic:dim=100,zeta=10 --method dsgd --json\n"
        "  mpirun -n 4 trackgrad train 'site-{rank}.csv' --out run\n",
    .most_operands = SIZE_MAX,
    .topics = TGR_TOPIC_DATA | TGR_TOPIC_MODEL | TGR_TOPIC_NETWORK | TGR_TOPIC_METHOD |
              TGR_TOPIC_RUN | TGR_TOPIC_CHECKPOINT,
    .distributed = true,
    .run = run_train,
};
