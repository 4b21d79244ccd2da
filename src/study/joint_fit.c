/* Keeping a study's result, in memory and on disk. */
#include "study/joint_fit.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/output.h"
#include "solver/summary.h"
#include "trackgrad/model.h"

static const char record_name[] = "ending.json";

tgr_status tgr_joint_fit_of(tgr_run *run, tgr_joint_fit **fit, tgr_error *error) {
    tgr_joint_fit *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    const double *history = tgr_run_history(run, &made->rows);
    size_t bytes = made->rows * TGR_METRIC_COUNT * sizeof *history;
    made->summary = tgr_summary_json(run);
    made->history = malloc(bytes);
    tgr_status status = made->summary && made->history ? TGR_OK : tgr_no_memory(error);
    if (status == TGR_OK)
        memcpy(made->history, history, bytes);
    if (status == TGR_OK && tgr_run_outcome(run) != TGR_DIVERGED)
        status = tgr_run_model(run, &made->model, error);
    if (status == TGR_OK)
        *fit = made;
    else
        tgr_joint_fit_drop(made);
    return status;
}

tgr_status tgr_joint_fit_record(tgr_joint_fit *fit, const tgr_study *study, const char *folder,
                                tgr_error *error) {
    json_t *history = json_array();
    size_t numbers = fit->rows * TGR_METRIC_COUNT;
    for (size_t k = 0; k < numbers; k++)
        json_array_append_new(history, tgr_json_number(fit->history[k]));
    json_t *record = json_pack("{s:O, s:b, s:O, s:O}", "study", study->roster.terms, "all_have_it",
                               fit->all_have_it, "summary", fit->summary, "history", history);
    tgr_output output;
    tgr_status status = record && json_array_size(history) == numbers
                            ? tgr_output_open(&output, folder, record_name, error)
                            : tgr_no_memory(error);
    if (status == TGR_OK) {
        json_dumpf(record, output.file, JSON_COMPACT);
        status = tgr_output_commit(&output, error);
        fit->record = tgr_path_in(folder, record_name);
    }
    json_decref(record);
    json_decref(history);
    return status;
}

static bool recall_model(tgr_joint_fit *fit, const char *folder) {
    const char *status = json_string_value(json_object_get(fit->summary, "status"));
    const char *saved = json_string_value(json_object_get(fit->summary, "saved"));
    if (status && strcmp(status, "diverged") == 0)
        return true;
    const char *name =
        saved && strcmp(saved, "aside") == 0 ? "unfinished/model.json" : "model.json";
    return status && tgr_model_load(tgr_path_in(folder, name).text, &fit->model, NULL) == TGR_OK;
}

tgr_joint_fit *tgr_joint_fit_recall(const tgr_study *study, const char *folder) {
    tgr_path path = tgr_path_in(folder, record_name);
    json_t *record = json_load_file(path.text, 0, NULL);
    const json_t *history = json_object_get(record, "history");
    tgr_joint_fit *fit = json_equal(json_object_get(record, "study"), study->roster.terms)
                             ? tgr_zeros(1, sizeof *fit)
                             : NULL;
    if (fit) {
        *fit = (tgr_joint_fit){.summary = json_incref(json_object_get(record, "summary")),
                               .history = tgr_zeros(json_array_size(history), sizeof(double)),
                               .rows = json_array_size(history) / TGR_METRIC_COUNT,
                               .all_have_it = json_is_true(json_object_get(record, "all_have_it")),
                               .record = path};
        for (size_t k = 0; fit->history && k < json_array_size(history); k++) {
            const json_t *number = json_array_get(history, k);
            fit->history[k] = json_is_number(number) ? json_number_value(number) : NAN;
        }
    }
    json_decref(record);
    if (fit && fit->history && recall_model(fit, folder))
        return fit;
    tgr_joint_fit_drop(fit);
    return NULL;
}

tgr_status tgr_joint_fit_summary(const tgr_joint_fit *fit, char **json, tgr_error *error) {
    return tgr_json_text(json_incref(fit->summary), json, error);
}

const double *tgr_joint_fit_history(const tgr_joint_fit *fit, size_t *rows) {
    *rows = fit->rows;
    return fit->history;
}

tgr_status tgr_joint_fit_take_model(tgr_joint_fit *fit, struct tgr_model **model,
                                    tgr_error *error) {
    *model = fit->model;
    fit->model = NULL;
    return *model ? TGR_OK
                  : tgr_fail(error, TGR_INVALID,
                             "there is no model: the run diverged, or the model has been taken");
}

void tgr_joint_fit_drop(tgr_joint_fit *fit) {
    if (!fit)
        return;
    json_decref(fit->summary);
    free(fit->history);
    tgr_model_free(fit->model);
    free(fit);
}

void tgr_joint_fit_free(tgr_joint_fit *fit) {
    tgr_path record = fit ? fit->record : (tgr_path){""};
    tgr_joint_fit_drop(fit);
    if (*record.text)
        unlink(record.text);
}
