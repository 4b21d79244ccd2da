/* Copying what a comparison needs out of a run. */
#include "compare/record.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/markup.h"
#include "solver/decay.h"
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

/* As in "beta=0.9 period=4". Those that do not fit are left out. */
static void list_parameters(const tgr_assignment *job, char *text, size_t size) {
    json_t *parameters = tgr_method_parameters(job->method, &job->setting), *value = NULL;
    const char *name = NULL;
    *text = '\0';
    json_object_foreach(parameters, name, value) {
        tgr_append(text, size, " ", "%s=%.6g", name, json_number_value(value));
    }
    json_decref(parameters);
}

static bool keep_facts(tgr_record *record, const tgr_run *run, const tgr_result *result) {
    const tgr_assignment *job = &run->job;
    char batch[32], momentum[32] = "", parameters[1024];
    tgr_decay_text decay = tgr_decay_name(&run->course.schedule);
    if (result->batch)
        snprintf(batch, sizeof batch, "%zu", result->batch);
    else
        snprintf(batch, sizeof batch, "%s", job->objective->noisy ? "noisy" : "full");
    if (result->momentum > 0)
        tgr_format(momentum, sizeof momentum, "%.2g", result->momentum);
    list_parameters(job, parameters, sizeof parameters);
    const char *facts[TGR_FACT_COUNT] = {[TGR_FACT_WEIGHTS] = result->weights,
                                         [TGR_FACT_BATCH] = batch,
                                         [TGR_FACT_PRECONDITION] = result->precondition,
                                         [TGR_FACT_MOMENTUM] = momentum,
                                         [TGR_FACT_DECAY] = decay.text,
                                         [TGR_FACT_COMPRESS] =
                                             job->plan->compresses ? job->settings->compress : "",
                                         [TGR_FACT_PARAMETERS] = parameters};
    bool kept = true;
    for (tgr_fact fact = 0; fact < TGR_FACT_COUNT; fact++)
        kept &= (record->facts[fact] = tgr_clean_text(facts[fact], 0)) != NULL;
    return kept;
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
    if (!record->history || !record->summary || !record->notes || !keep_facts(record, run, &result))
        return tgr_no_memory(error);
    memcpy(record->history, history, rows * TGR_METRIC_COUNT * sizeof *history);
    record->rows = rows;
    record->status = statuses[tgr_run_outcome(run)];
    for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
        record->last[metric] = isfinite(result.metrics[metric]) ? result.metrics[metric] : NAN;
    record->last[TGR_METRIC_STEP] = run->job.newton ? NAN : result.step;
    record->last[TGR_METRIC_ITERATION] = (double)tgr_run_iteration(run);
    record->last[TGR_METRIC_SECONDS] = result.loop_seconds;
    return TGR_OK;
}

void tgr_record_release(tgr_record *record) {
    for (tgr_fact fact = 0; fact < TGR_FACT_COUNT; fact++)
        free(record->facts[fact]);
    free(record->reason);
    free(record->history);
    tgr_notes_free(record->notes);
    json_decref(record->summary);
}

static char *copy_text(const char *text) {
    return text ? strdup(text) : NULL;
}

tgr_status tgr_sample_run(tgr_sample *sample, const tgr_run *run, tgr_error *error) {
    double nodes = (double)tgr_run_node_count(run), dimension = (double)tgr_run_dimension(run);
    double limit = (double)tgr_run_iteration_limit(run);
    sample->work = fmax(sample->work, nodes * run->course.iteration_work);
    if (tgr_run_tolerance(run) == 0 && run->job.settings->iterations.automatic &&
        (sample->fixed_length == 0 || limit < sample->fixed_length))
        sample->fixed_length = limit;
    if (nodes * dimension < sample->nodes * sample->dimension)
        return TGR_OK;
    tgr_sample_release(sample);
    tgr_result result = tgr_run_result(run);
    sample->nodes = nodes;
    sample->dimension = dimension;
    sample->network = copy_text(result.network);
    sample->split = copy_text(result.split);
    sample->data_notes = tgr_notes_from_json(json_object_get(run->job.data_description, "notes"));
    sample->summary = tgr_summary_json(run);
    return sample->summary ? TGR_OK : tgr_no_memory(error);
}

void tgr_sample_release(tgr_sample *sample) {
    free(sample->network);
    free(sample->split);
    tgr_notes_free(sample->data_notes);
    json_decref(sample->summary);
}
