/* Writing a run's files: its model, its nodes, its metrics and its report. */
#include "solver/run_files.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "model/coefficients.h"
#include "model/model.h"
#include "solver/export.h"
#include "solver/reporting.h"
#include "solver/summary.h"

/* Without data there is nothing to predict, so the file just holds x̄. */
static tgr_status save_point(tgr_run *run, const char *folder, tgr_error *error) {
    json_t *x = json_array();

    for (size_t j = 0; j < tgr_run_dimension(run); j++)
        json_array_append_new(x, tgr_json_number(run->course.monitor.x[j]));
    json_t *point = json_pack("{s:s, s:i, s:o, s:o}", "format", TGR_POINT_FORMAT, "version", 1,
                              "training", tgr_training_json(run), "x", x);
    tgr_output output;
    tgr_status status =
        point ? tgr_output_open(&output, folder, "model.json", error) : tgr_no_memory(error);
    if (status == TGR_OK) {
        json_dumpf(point, output.file, JSON_INDENT(1));
        status = tgr_output_commit(&output, error);
    }
    json_decref(point);
    return status;
}

static tgr_status save_model(tgr_run *run, const char *folder, tgr_error *error) {
    if (!run->job.risk) {
        TGR_TRY(tgr_monitor_mean(&run->course.monitor, error));
        return folder ? save_point(run, folder, error) : TGR_OK;
    }
    tgr_model *model = NULL;
    tgr_status status = tgr_run_model(run, &model, error);
    if (status == TGR_OK && folder)
        status = tgr_model_save(model, tgr_path_in(folder, "model.json").text, error);
    tgr_model_free(model);
    return status;
}

/* Past the first four, a column that was never known is left out. */
static tgr_status save_metrics(const tgr_run *run, const char *folder, tgr_error *error) {
    bool known[TGR_METRIC_COUNT] = {[TGR_METRIC_ITERATION] = true,
                                    [TGR_METRIC_OBJECTIVE] = true,
                                    [TGR_METRIC_GRADIENT_NORM] = true,
                                    [TGR_METRIC_CONSENSUS_ERROR] = true};
    for (size_t k = 0; k < run->history.count * TGR_METRIC_COUNT; k++)
        known[k % TGR_METRIC_COUNT] |= !isnan(run->history.rows[k]);
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, "metrics.csv", error));
    for (size_t row = 0; row <= run->history.count; row++) {
        for (int k = 0; k < TGR_METRIC_COUNT; k++) {
            if (!known[k])
                continue;
            if (k > 0)
                fputc(',', output.file);
            fputs(row == 0 ? tgr_metric_name(k)
                           : tgr_number(run->history.rows[(row - 1) * TGR_METRIC_COUNT + k]).text,
                  output.file);
        }
        fputc('\n', output.file);
    }
    return tgr_output_commit(&output, error);
}

static tgr_status save_records(const tgr_run *run, const tgr_evaluation *training,
                               const char *folder, const char *command, tgr_error *error) {
    TGR_TRY(save_metrics(run, folder, error));
    if (tgr_run_inference(run))
        TGR_TRY(tgr_save_coefficients(tgr_run_inference(run), folder, error));
    return tgr_report_run(run, training, folder, command, error);
}

static tgr_status score_training_rows(tgr_run *run, tgr_evaluation **scores, tgr_error *error) {
    double *user = NULL;
    tgr_status status = tgr_export_mean(run, &user, error);
    if (status == TGR_OK)
        status = tgr_score_rows(&run->job, user, run->job.training_rows, scores, error);
    free(user);
    return status;
}

tgr_status tgr_write_run_files(tgr_run *run, const char *drafts, const char *command,
                               tgr_error *error) {
    tgr_group *group = run->job.host.group;
    if (run->ending.outcome != TGR_DIVERGED) {
        TGR_TRY(tgr_group_agree(group, save_model(run, drafts, error), error));
        TGR_TRY(tgr_group_agree(group, tgr_save_nodes(run, drafts, error), error));
    }
    tgr_evaluation *training = NULL;
    tgr_status status = TGR_OK;
    if (run->ending.outcome != TGR_DIVERGED && run->job.risk)
        status = score_training_rows(run, &training, error);
    if (status == TGR_OK && drafts)
        status = save_records(run, training, drafts, command, error);
    tgr_evaluation_free(training);
    return tgr_group_agree(group, status, error);
}
