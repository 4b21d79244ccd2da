/* What a run puts into a checkpoint, and takes out of one. docs/checkpoints.md lists the fields. */
#include "solver/resume.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "solver/log.h"
#include "solver/version_1.h"

/* So many rows of history lie in the checkpoint itself, and a short run needs no other file. */
enum { MOST_RECENT_ROWS = 1024, MOST_SECTIONS = 64 };

/* A study's checkpoints are at least so many seconds apart, and take at most this share of time. */
static const double LEAST_PAUSE = 1, MOST_SHARE = 0.02;

/* The arrays come first, and then the fields, which hold one number each. */
enum { TOTALS, HISTORY, MEAN, BEST, HESSIAN, ARRAYS };

typedef struct {
    tgr_section at[MOST_SECTIONS];
    size_t count;
    size_t portable;  /* the first so many are valid whatever variables the objective has chosen */
    double variables; /* a hash of what the state's numbers mean */
} contents;

static void add(contents *list, const char *name, double *field) {
    assert(list->count + 1 < MOST_SECTIONS); /* reading version 1 takes one more */
    list->at[list->count++] = (tgr_section){name, field, 1};
}

/* A field that a file lacks keeps the value that it has at iteration 0. So a field may be added
 * without a new format version, if that value suits an older run. */
static void list_sections(tgr_run *run, contents *list) {
    *list = (contents){.at = {[TOTALS] = {.name = "totals"},
                              [HISTORY] = {.name = "history"},
                              [MEAN] = {.name = "mean"},
                              [BEST] = {.name = "best"},
                              [HESSIAN] = {.name = "hessian"}},
                       .count = ARRAYS};
    add(list, "variables", &list->variables);
    add(list, "history.rows", &run->stored_history.rows);
    add(list, "history.checksum", &run->stored_history.checksum);
    add(list, "extensions", &run->extensions);
    list->portable = list->count;
    add(list, "step.size", &run->course.schedule.size);
    add(list, "step.span", &run->course.schedule.span);
    add(list, "step.power", &run->course.schedule.power);
    add(list, "step.momentum", &run->course.schedule.momentum);
    add(list, "step.changes", &run->tuning.step_changes);
    add(list, "step.restarts", &run->tuning.restarts);
    add(list, "curvature.L", &run->course.curvatures.L);
    add(list, "curvature.L_max", &run->course.curvatures.L_max);
    add(list, "curvature.mu", &run->course.curvatures.mu);
    add(list, "newton.damping", &run->course.newton.damping);
    add(list, "newton.share", &run->course.newton.share);
    add(list, "newton.least_steps", &run->course.newton.least_steps);
    add(list, "step.halved", &run->tuning.stepwise.size);
#define TERMINATION(name) add(list, "termination." #name, &run->course.termination.name);
#define TUNER(name) add(list, "tuner." #name, &run->tuning.tuner.name);
    TGR_TERMINATION_FIELDS(TERMINATION)
    TGR_TUNER_FIELDS(TUNER)
}

/* The variables are chosen anew from the data at each start. Another kind of CPU, or another
 * version, may choose others, and the stored state then means nothing. */
static double hash_variables(const tgr_assignment *job) {
    double facts[] = {job->objective->preconditioner.form, (double)job->objective->state_length,
                      job->risk ? job->risk->basis.target_offset : 0};
    uint64_t hash = XXH3_64bits(facts, sizeof facts);
    for (size_t k = 0; job->risk && k < job->risk->basis.count; k++) {
        const tgr_replacement *step = &job->risk->basis.replacements[k];
        hash = XXH3_64bits_withSeed((double[]){(double)step->column, step->offset},
                                    2 * sizeof(double), hash);
        if (step->mixture)
            hash = XXH3_64bits_withSeed(step->mixture, job->risk->table.columns * sizeof(double),
                                        hash);
    }
    return (double)(hash >> 12);
}

static void *row_of(void *engine, int variable, int32_t local_index) {
    return tgr_engine_row(engine, variable, local_index);
}

static tgr_checkpoint checkpoint_of(const tgr_run *run) {
    const tgr_assignment *job = &run->job;
    bool alone = tgr_group_is_study(job->host.group);
    return (tgr_checkpoint){.folder = job->settings->out,
                            .group = alone ? NULL : job->host.group,
                            .lagging = alone,
                            .per_rank = job->per_rank,
                            .identity = run->identity,
                            .nodes = job->host.nodes,
                            .local_count = job->host.local_count,
                            .local_node = job->host.local_node,
                            .variables = job->plan->state_count,
                            .row_bytes = job->objective->dimension * job->host.kernels->size,
                            .row = row_of,
                            .context = run->course.engine};
}

/* The last row may yet be replaced, so it stays in the checkpoint. A run that has read no history
 * file writes none before its own first checkpoint, because the folder's file may belong to the
 * earlier checkpoint. */
static tgr_status store_old_history(tgr_run *run, const tgr_checkpoint *checkpoint,
                                    tgr_error *error) {
    size_t stored = (size_t)run->stored_history.rows, recent = run->history.count - stored;
    if (recent <= MOST_RECENT_ROWS || (stored == 0 && !run->wrote_checkpoint))
        return TGR_OK;
    return tgr_history_file_append(checkpoint, &run->stored_history,
                                   run->history.rows + stored * TGR_METRIC_COUNT, recent - 1,
                                   TGR_METRIC_COUNT, error);
}

/* Maps x̄ to or from the user's variables. Unused features stay left out, since every process leaves
 * out the same ones. */
static void map_mean(const tgr_assignment *job, tgr_mapping mapping, double *x) {
    const tgr_objective *objective = job->objective;
    double offset = job->risk ? job->risk->basis.target_offset : 0;
    x[objective->dimension - 1] -= mapping == TGR_FROM_USER ? offset : 0;
    if (objective->remapped)
        objective->operations->map(objective, mapping, x);
    x[objective->dimension - 1] += mapping == TGR_TO_USER ? offset : 0;
}

/* `mean` has room for x̄. */
static tgr_status save(tgr_run *run, double *mean, tgr_error *error) {
    const tgr_objective *objective = run->job.objective;
    tgr_checkpoint checkpoint = checkpoint_of(run);
    double totals[TGR_METRIC_COUNT] = {0};
    TGR_TRY(tgr_count_totals(run, totals, error));
    TGR_TRY(store_old_history(run, &checkpoint, error));
    contents list;
    list_sections(run, &list);
    list.variables = hash_variables(&run->job);
    size_t stored = (size_t)run->stored_history.rows;
    list.at[TOTALS].values = totals;
    list.at[TOTALS].count = TGR_METRIC_COUNT;
    list.at[HISTORY].values = run->history.rows + stored * TGR_METRIC_COUNT;
    list.at[HISTORY].count = (run->history.count - stored) * TGR_METRIC_COUNT;
    if (run->course.rule.tuned) {
        const double *common = run->course.common; /* Newton's nodes are all at one point */
        if (!common)
            TGR_TRY(tgr_monitor_mean(&run->course.monitor, error));
        list.at[MEAN].values = memcpy(mean, common ? common : run->course.monitor.x,
                                      objective->dimension * sizeof(double));
        map_mean(&run->job, TGR_TO_USER, mean);
        list.at[BEST].values = run->tuning.best;
        list.at[MEAN].count = list.at[BEST].count = objective->dimension;
        list.at[HESSIAN].values = objective->state;
        list.at[HESSIAN].count = objective->state_length;
    }
    return tgr_checkpoint_write(&checkpoint, run->course.iteration, list.at, list.count, error);
}

tgr_status tgr_save_checkpoint(tgr_run *run, tgr_error *error) {
    double began = tgr_clock();
    double *mean = tgr_aligned(run->job.objective->dimension, sizeof(double));
    tgr_status status = tgr_group_allocated(run->job.host.group, mean, error);
    if (status == TGR_OK)
        status = save(run, mean, error);
    run->wrote_checkpoint |= status == TGR_OK;
    run->checkpointed_at = run->course.iteration;
    run->checkpoint_due = tgr_clock() + fmax(LEAST_PAUSE, (tgr_clock() - began) / MOST_SHARE);
    free(mean);
    return status;
}

double tgr_checkpoint_wish(const tgr_run *run) {
    if (!tgr_group_is_study(run->job.host.group) || !run->job.settings->out)
        return TGR_NEVER;
    return run->job.newton || tgr_clock() >= run->checkpoint_due ? TGR_NOW : TGR_NOT_NOW;
}

tgr_status tgr_checkpoint_if_wished(tgr_run *run, double wish, tgr_error *error) {
    bool written = run->wrote_checkpoint && run->checkpointed_at == run->course.iteration;
    return wish == TGR_NOW && !written ? tgr_save_checkpoint(run, error) : TGR_OK;
}

static tgr_status misfit(const tgr_run *run, tgr_error *error) {
    return tgr_fail(
        error, TGR_INVALID,
        "the checkpoint in %s does not fit this run: start again with --overwrite and no --resume",
        run->job.settings->out);
}

/* Metrics are only ever added at the end of a row, so an older run has NaN there. */
static bool add_rows(tgr_history *history, const double *rows, size_t count, size_t columns) {
    bool added = true;
    for (size_t r = 0; added && r < count; r++) {
        double row[TGR_METRIC_COUNT];
        for (size_t k = 0; k < TGR_METRIC_COUNT; k++)
            row[k] = k < columns ? rows[r * columns + k] : NAN;
        added = tgr_history_add(history, row);
    }
    return added;
}

static tgr_status restore_history(tgr_run *run, const tgr_section *arrays, tgr_error *error) {
    size_t columns = arrays[TOTALS].count;
    tgr_history_file *file = &run->stored_history;
    if (columns == 0 || arrays[HISTORY].count == 0 || arrays[HISTORY].count % columns != 0 ||
        !(file->rows >= 0 && file->checksum >= 0 && file->checksum < 0x1p52))
        return misfit(run, error);
    memcpy(run->history.earlier, arrays[TOTALS].values,
           TGR_MIN(columns, (size_t)TGR_METRIC_COUNT) * sizeof(double));
    tgr_checkpoint checkpoint = checkpoint_of(run);
    double *old = NULL;
    if (file->rows > 0)
        TGR_TRY(tgr_history_file_read(&checkpoint, file, columns, &old, error));
    if (file->rows > 0 && !old)
        tgr_note(run->job.notes, "The checkpoint's .history file is missing or damaged, so the "
                                 "metrics lack their earlier rows. The model is not affected.");
    /* The set-up that this process has repeated is in the totals already. */
    double again[TGR_METRIC_COUNT];
    tgr_status status = tgr_count_totals(run, again, error);
    for (int k = TGR_METRIC_EXCHANGES; k <= TGR_METRIC_METHOD_GRADIENTS; k++)
        run->history.earlier[k] -= k == TGR_METRIC_SECONDS ? 0 : again[k] - run->history.earlier[k];
    run->history.count = 0;
    bool added =
        add_rows(&run->history, old, old ? (size_t)file->rows : 0, columns) &&
        add_rows(&run->history, arrays[HISTORY].values, arrays[HISTORY].count / columns, columns);
    if (!old || columns != TGR_METRIC_COUNT)
        *file = (tgr_history_file){0};
    free(old);
    return added ? status : tgr_no_memory(error);
}

/* Goes on from a point, with a method's state that is made anew. */
static tgr_status adopt(tgr_run *run, const double *x, tgr_error *error) {
    tgr_measurement now;
    if (run->course.common)
        tgr_put_nodes_at(&run->course, memcpy(run->course.common, x,
                                              run->job.objective->dimension * sizeof(double)));
    else
        TGR_TRY(tgr_tuning_adopt(&run->tuning, &run->course, x, &now, error));
    tgr_note(run->job.notes, "The automatic step starts afresh from the checkpoint's mean, because "
                             "another version or another kind of CPU wrote it.");
    return TGR_OK;
}

static tgr_status restore_tuning(tgr_run *run, const tgr_section *arrays, tgr_error *error) {
    tgr_objective *objective = run->job.objective;
    if (arrays[BEST].count != objective->dimension ||
        arrays[HESSIAN].count != objective->state_length)
        return misfit(run, error);
    memcpy(run->tuning.best, arrays[BEST].values, objective->dimension * sizeof(double));
    if (objective->state_length == 0)
        return TGR_OK;
    memcpy(objective->state, arrays[HESSIAN].values, objective->state_length * sizeof(double));
    return objective->operations->restore(objective, error);
}

static tgr_status restore(tgr_run *run, contents *fields, const tgr_section *read,
                          tgr_error *error) {
    enum { VARIABLES = ARRAYS };
    bool same = !run->course.rule.tuned || (read[VARIABLES].count == 1 &&
                                            read[VARIABLES].values[0] == hash_variables(&run->job));
    for (size_t k = ARRAYS; k < (same ? fields->count : fields->portable); k++)
        if (read[k].count == 1)
            *fields->at[k].values = read[k].values[0];
    TGR_TRY(restore_history(run, read, error));
    if (!run->course.rule.tuned)
        return TGR_OK;
    if (same)
        return restore_tuning(run, read, error);
    if (read[MEAN].count != run->job.objective->dimension)
        return misfit(run, error);
    map_mean(&run->job, TGR_FROM_USER, read[MEAN].values);
    return adopt(run, read[MEAN].values, error);
}

static tgr_status restore_version_1(tgr_run *run, const tgr_section *read, tgr_error *error) {
    TGR_TRY(restore_history(run, read, error));
    if (!run->course.rule.tuned)
        return TGR_OK;
    TGR_TRY(tgr_monitor_mean(&run->course.monitor, error));
    return adopt(run, run->course.monitor.x, error);
}

tgr_status tgr_resume(tgr_run *run, bool *found, tgr_error *error) {
    tgr_checkpoint checkpoint = checkpoint_of(run);
    int version = 0;
    TGR_TRY(tgr_checkpoint_version(&checkpoint, &version, error));
    contents fields, read;
    list_sections(run, &fields);
    list_sections(run, &read);
    int64_t iteration = -1;
    tgr_status status =
        version == 1 ? tgr_read_version_1(&run->job, &run->course, checkpoint, &iteration, read.at,
                                          read.count, error)
                     : tgr_checkpoint_read(&checkpoint, &iteration, read.at, read.count, error);
    *found = status == TGR_OK && iteration >= 0;
    if (*found) {
        run->course.iteration = iteration;
        status = version == 1 ? restore_version_1(run, read.at, error)
                              : restore(run, &fields, read.at, error);
    }
    for (size_t k = 0; k < read.count; k++)
        free(read.at[k].values);
    return status;
}
