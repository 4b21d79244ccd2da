/* Getting results out of a run: its iterates, its model and its files. */
#include "solver/export.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "io/npy.h"
#include "model/coefficients.h"
#include "model/model.h"
#include "solver/reporting.h"
#include "solver/summary.h"

enum { BLOCK_BYTES = 1 << 20 };

tgr_status tgr_export_mean(tgr_run *run, double **user, tgr_error *error) {
    tgr_course *course = &run->course;
    if (course->common)
        memcpy(course->monitor.x, course->common, course->objective->dimension * sizeof(double));
    else
        TGR_TRY(tgr_monitor_mean(&course->monitor, error));
    if (!(*user = tgr_aligned(tgr_run_dimension(run), sizeof(double))))
        return tgr_no_memory(error);
    if (tgr_run_inference(run)) /* the model is then the table's, to the last digit */
        memcpy(*user, run->inferred.estimates.estimate, tgr_run_dimension(run) * sizeof(double));
    else
        tgr_export_point(&run->job, run->course.monitor.x, *user);
    return TGR_OK;
}

/* From the engine's layout to the one that users see. */
static void show(const tgr_run *run, const double *user, double *shown) {
    if (run->job.risk)
        tgr_shape_export(&run->job.risk->user_shape, user, shown);
    else
        memcpy(shown, user, tgr_run_dimension(run) * sizeof(double));
}

tgr_status tgr_run_mean(tgr_run *run, double *x, tgr_error *error) {
    double *user = NULL;
    TGR_TRY(tgr_export_mean(run, &user, error));
    show(run, user, x);
    free(user);
    return TGR_OK;
}

/* A model whose intercept cancels large offsets does not fit in f32. */
static const tgr_kernels *node_file_kernels(const tgr_run *run) {
    const tgr_assignment *job = &run->job;
    return job->risk && job->risk->basis.large_offsets ? job->host.wide : job->host.kernels;
}

/* A site of a study shows its x only to its neighbours. Under Newton's method all have the same. */
static bool keeps_own_x(const tgr_assignment *job) {
    size_t nodes = (size_t)job->host.nodes;
    bool complete = job->mixing->uniform > 0 || job->mixing->first[nodes] == nodes * (nodes - 1);
    return tgr_group_is_study(job->host.group) && (job->newton || !complete);
}

/* Returns whether there are `count` records, each with a place in the block. In a study they come
 * from other organisations. */
static bool place_records(const void *records, size_t bytes, size_t count, size_t d, double *rows) {
    if (bytes != count * (d + 1) * sizeof(double))
        return false;
    for (size_t k = 0; k < count; k++) {
        const double *record = (const double *)records + k * (d + 1);
        if (!(record[0] >= 0 && record[0] < (double)count))
            return false;
        memcpy(rows + (size_t)record[0] * d, record + 1, d * sizeof(double));
    }
    return true;
}

/* Puts the x of `count` nodes from `first` on into `rows`, on rank 0 or on every rank. Each travels
 * as a record of its place in the block and then its values. `records` has room for one more. */
static tgr_status gather_block(tgr_run *run, const int32_t *place, size_t first, size_t count,
                               bool everywhere, double *records, double *rows, tgr_error *error) {
    bool alone = keeps_own_x(&run->job);
    tgr_group *group = alone ? NULL : run->job.host.group;
    size_t d = tgr_run_dimension(run), used = 0, *offsets = NULL;
    for (size_t i = 0; i < count; i++) {
        int32_t local = alone && run->job.newton ? 0 : place[first + i] - 1;
        for (size_t j = 0; alone && local < 0 && j < d; j++)
            rows[i * d + j] = NAN;
        if (local < 0)
            continue;
        double *x = run->course.monitor.x, *user = records + count * (d + 1);
        run->job.host.kernels->widen(x, tgr_engine_row(run->course.engine, 0, local),
                                     run->job.objective->dimension);
        tgr_export_point(&run->job, x, user);
        show(run, user, group ? &records[used + 1] : rows + i * d);
        records[used] = (double)i;
        used += d + 1;
    }
    if (!group)
        return TGR_OK;
    char *all = NULL;
    used *= sizeof(double);
    tgr_study_subject(group, "This site's last parameters, for nodes.npy");
    TGR_TRY(everywhere ? tgr_group_allgather(group, records, used, &all, &offsets, error)
                       : tgr_group_gather(group, 0, records, used, &all, &offsets, error));
    bool sound = !all || place_records(all, offsets[tgr_group_size(group)], count, d, rows);
    free(all);
    free(offsets);
    return sound ? TGR_OK : tgr_study_damaged(error);
}

/* Hands every node's x to `array` or `file`, on every rank or on rank 0, a block at a time so that
 * memory stays small. */
static tgr_status collect_nodes(tgr_run *run, bool everywhere, double *array, FILE *file,
                                tgr_error *error) {
    const tgr_host *host = &run->job.host;
    size_t d = tgr_run_dimension(run), nodes = host->nodes,
           block = TGR_MAX(1, BLOCK_BYTES / sizeof(double) / d);
    double *rows = tgr_aligned(block, d * sizeof(double));
    double *scratch = tgr_aligned(block + 1, (d + 1) * sizeof(double));
    int32_t *place = tgr_zeros(nodes, sizeof(int32_t)); /* the local index plus 1, or 0 */
    tgr_status status = tgr_group_allocated(host->group, rows && scratch && place, error);
    for (int32_t i = 0; status == TGR_OK && i < host->local_count; i++)
        place[host->local_node[i]] = i + 1;
    for (size_t first = 0; status == TGR_OK && first < nodes; first += block) {
        size_t count = TGR_MIN(block, nodes - first);
        status = gather_block(run, place, first, count, everywhere, scratch,
                              array ? array + first * d : rows, error);
        if (status == TGR_OK && file) {
            node_file_kernels(run)->narrow(scratch, rows, count * d);
            fwrite(scratch, node_file_kernels(run)->size, count * d, file);
        }
    }
    free(rows);
    free(scratch);
    free(place);
    return status;
}

tgr_status tgr_run_nodes(tgr_run *run, double *x, tgr_error *error) {
    return collect_nodes(run, true, x, NULL, error);
}

tgr_status tgr_run_model(tgr_run *run, struct tgr_model **model, tgr_error *error) {
    if (!run->job.risk || run->ending.outcome == TGR_DIVERGED)
        return tgr_fail(error, TGR_INVALID, "there is no model, because the run %s",
                        run->job.risk ? "diverged" : "had no data");
    double *user = NULL;
    TGR_TRY(tgr_export_mean(run, &user, error));
    json_t *training = tgr_training_json(run);
    tgr_status status =
        tgr_model_new(&run->job.risk->user_shape, user, run->job.encoding, training, model, error);
    free(user);
    json_decref(training);
    return status;
}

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

static tgr_status save_nodes(tgr_run *run, const char *folder, tgr_error *error) {
    tgr_output output = {0};
    tgr_status status = folder ? tgr_output_open(&output, folder, "nodes.npy", error) : TGR_OK;
    TGR_TRY(tgr_group_agree(run->job.host.group, status, error));
    if (folder)
        tgr_npy_write_header(output.file, run->job.host.nodes, tgr_run_dimension(run),
                             node_file_kernels(run)->precision);
    status = collect_nodes(run, false, NULL, output.file, error);
    if (status == TGR_OK && folder)
        status = tgr_output_commit(&output, error);
    tgr_output_discard(&output);
    return status;
}

/* A column that was never known is left out. */
static tgr_status save_metrics(const tgr_run *run, const char *folder, tgr_error *error) {
    bool known[TGR_METRIC_COUNT] = {true, true, true, true};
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
        TGR_TRY(tgr_group_agree(group, save_nodes(run, drafts, error), error));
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
