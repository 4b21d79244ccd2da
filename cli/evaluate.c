/* trackgrad evaluate: a model's scores on rows with labels, overall and for each site. */
#include <stdlib.h>

#include "command.h"
#include "scores_table.h"

typedef struct {
    tgr_model *model;
    tgr_data **data;
    size_t count;
    tgr_evaluation *evaluation;
} job;

static tgr_status compute(const cli_call *call, job *work, tgr_error *error) {
    tgr_status status =
        work->data ? tgr_model_load(call->operands[0], &work->model, error) : cli_no_memory(error);
    CLI_TRY(tgr_group_agree(call->group, status, error));
    for (size_t d = 0; status == TGR_OK && d < work->count; d++)
        CLI_TRY(tgr_data_read_test(call->operands[d + 1], tgr_model_encoding(work->model),
                                   call->options, call->group, &work->data[d], error));
    return tgr_model_evaluate(work->model, work->data, work->count, call->options, call->group,
                              &work->evaluation, error);
}

static tgr_status report(const cli_call *call, const job *work, tgr_error *error) {
    char *text = NULL;
    json_t *scores = NULL;
    CLI_TRY(tgr_evaluation_to_json(work->evaluation, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &scores, error));
    if (!call->json) {
        cli_print_scores(scores, "site");
        cli_print_calibration(scores);
    }
    cli_print_notes(scores);
    json_decref(scores);
    return TGR_OK;
}

static int run_evaluate(cli_call *call) {
    tgr_error error;
    job work = {.data = calloc(call->operand_count, sizeof(tgr_data *)),
                .count = call->operand_count - 1};
    tgr_status status = compute(call, &work, &error);
    if (status == TGR_OK && tgr_group_speaks(call->group))
        status = report(call, &work, &error);
    status = tgr_group_agree(call->group, status, &error);
    for (size_t d = 0; work.data && d < work.count; d++)
        tgr_data_free(work.data[d]);
    free(work.data);
    tgr_evaluation_free(work.evaluation);
    tgr_model_free(work.model);
    return cli_group_exit_status(call->group, status, &error);
}

const cli_command cli_evaluate = {
    .name = "evaluate",
    .operands = "MODEL DATA...",
    .purpose = "score a model on rows with labels, overall and for each site",
    .details = "MODEL is a model.json, or the folder that holds it. Each file is a site. Under\n"
               "mpirun, {rank} in a path makes each process read only its own file.\n\n"
               "Examples:\n"
               "  trackgrad evaluate run north-2025.csv south-2025.csv\n"
               "  mpirun -n 4 trackgrad evaluate run 'new-{rank}.csv' --json\n",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .with = "na recode missing header decimal date-order encoding index-base min-count threads "
            "timeout row-weight exposure time at-site",
    .distributed = true,
    .run = run_evaluate,
};
