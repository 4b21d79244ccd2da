/* Getting results out of a run: the mean of its nodes, their own iterates, and its model. */
#include "solver/export.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "io/npy.h"
#include "model/model.h"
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

/* A site of a study shows its x only to its neighbours, so all are gathered only on a complete
 * network. Under Newton's method all sites have the same x, and there is nothing to gather. */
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

tgr_status tgr_save_nodes(tgr_run *run, const char *folder, tgr_error *error) {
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
