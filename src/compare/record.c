/* Copying what a comparison needs out of a run. */
#include "compare/record.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "solver/summary.h"

const char *tgr_record_status_name(tgr_record_status status) {
    static const char *const names[TGR_RECORD_STATUS_COUNT] = {
        "skipped", "refused", "diverged", "interrupted", "not_converged", "finished", "converged"};
    return names[status];
}

static tgr_notes *notes_of(const tgr_result *result) {
    tgr_notes *notes = tgr_notes_new();
    for (size_t k = 0; k < result->note_count; k++)
        tgr_note(notes, "%s", result->notes[k]);
    return notes;
}

tgr_status tgr_record_run(tgr_record *record, const tgr_run *run, tgr_error *error) {
    static const tgr_record_status statuses[] = {
        [TGR_RUNNING] = TGR_RECORD_INTERRUPTED, [TGR_CONVERGED] = TGR_RECORD_CONVERGED,
        [TGR_FINISHED] = TGR_RECORD_FINISHED,   [TGR_NOT_CONVERGED] = TGR_RECORD_NOT_CONVERGED,
        [TGR_DIVERGED] = TGR_RECORD_DIVERGED,   [TGR_INTERRUPTED] = TGR_RECORD_INTERRUPTED};
    size_t rows = 0;
    const double *history = tgr_run_history(run, &rows);
    record->history = tgr_zeros(rows, TGR_METRIC_COUNT * sizeof *history);
    record->summary = tgr_summary_json(run);
    tgr_result result = tgr_run_result(run);
    record->notes = notes_of(&result);
    if (!record->history || !record->summary || !record->notes)
        return tgr_no_memory(error);
    memcpy(record->history, history, rows * TGR_METRIC_COUNT * sizeof *history);
    record->rows = rows;
    record->status = statuses[tgr_run_outcome(run)];
    for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
        record->last[metric] = isfinite(result.metrics[metric]) ? result.metrics[metric] : NAN;
    record->last[TGR_METRIC_STEP] = result.step;
    record->last[TGR_METRIC_ITERATION] = (double)tgr_run_iteration(run);
    record->last[TGR_METRIC_SECONDS] = result.loop_seconds;
    return TGR_OK;
}

void tgr_record_release(tgr_record *record) {
    free(record->reason);
    free(record->history);
    tgr_notes_free(record->notes);
    json_decref(record->summary);
}

static char *copy_text(const char *text) {
    return text ? strdup(text) : NULL;
}

/* The data's description is JSON from where it is made, because it goes into files as it is. */
static tgr_notes *data_notes_of(const tgr_run *run) {
    tgr_notes *notes = tgr_notes_new();
    const json_t *array = json_object_get(run->job.data_description, "notes");
    for (size_t k = 0; k < json_array_size(array); k++)
        tgr_note(notes, "%s", json_string_value(json_array_get(array, k)));
    return notes;
}

tgr_status tgr_sample_run(tgr_sample *sample, const tgr_run *run, tgr_error *error) {
    double nodes = (double)tgr_run_node_count(run), dimension = (double)tgr_run_dimension(run);
    if (nodes * dimension < sample->nodes * sample->dimension)
        return TGR_OK;
    tgr_sample_release(sample);
    json_t *summary = tgr_summary_json(run);
    tgr_result result = tgr_run_result(run);
    *sample = (tgr_sample){.nodes = nodes,
                           .dimension = dimension,
                           .rows = (double)result.rows,
                           .features = (double)result.features,
                           .limit = (double)tgr_run_iteration_limit(run),
                           .batch = (double)result.batch,
                           .tolerance = tgr_run_tolerance(run),
                           .l2 = result.rows ? result.l2 : NAN,
                           .model = copy_text(result.model),
                           .network = copy_text(result.network),
                           .split = copy_text(result.split),
                           .data_notes = data_notes_of(run),
                           .summary = summary};
    return summary && sample->model ? TGR_OK : tgr_no_memory(error);
}

void tgr_sample_release(tgr_sample *sample) {
    free(sample->model);
    free(sample->network);
    free(sample->split);
    tgr_notes_free(sample->data_notes);
    json_decref(sample->summary);
}
