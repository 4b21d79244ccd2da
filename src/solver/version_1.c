/* Reading a checkpoint of format version 1. */
#include "solver/version_1.h"

#include "base/memory.h"

/* Places in the section "progress". The others belong to a tuner that no longer exists. */
enum {
    NEXT_CHECK = 0,
    FIRST_SQUARES = 5,
    FIRST_SIZE = 6,
    MARKED_OBJECTIVE = 12,
    MARKED_AT = 13,
    STRIKES = 14,
    PROGRESS_LENGTH = 23
};

typedef struct {
    char *bytes;
    size_t row_bytes, variables;
} stored_rows;

static void *stored_row(void *context, int variable, int32_t local_index) {
    const stored_rows *rows = context;
    return rows->bytes + (local_index * rows->variables + variable) * rows->row_bytes;
}

/* Every variable is mapped as a point, although only x should lose the intercept's offset. The
 * others come out wrong only if there is an offset. That takes an automatic step, which keeps x
 * alone and starts the rest afresh. */
static void import_rows(const tgr_assignment *job, tgr_engine *engine, stored_rows *rows,
                        double *user) {
    const tgr_kernels *kernels = job->host.kernels;
    double *x = user + job->objective->user_dimension;
    for (int32_t i = 0; i < job->host.local_count; i++)
        for (int added = job->released_state_count; added < job->plan->state_count; added++)
            kernels->fill(tgr_engine_row(engine, added, i), 0, job->objective->dimension);
    for (int32_t i = 0; i < job->host.local_count; i++)
        for (int variable = 0; variable < job->released_state_count; variable++) {
            kernels->widen(user, stored_row(rows, variable, i), job->objective->user_dimension);
            tgr_import_point(job, user, x);
            kernels->narrow(tgr_engine_row(engine, variable, i), x, job->objective->dimension);
        }
}

/* Version 1 measured the error on another scale, so its `marked_error` is not taken. */
static void import_progress(const double *progress, tgr_termination *state) {
    state->next_check = progress[NEXT_CHECK];
    state->first_squares = progress[FIRST_SQUARES];
    state->first_size = progress[FIRST_SIZE];
    state->marked_objective = progress[MARKED_OBJECTIVE];
    state->marked_at = progress[MARKED_AT];
    state->strikes = progress[STRIKES];
}

tgr_status tgr_read_version_1(const tgr_assignment *job, tgr_course *course,
                              tgr_checkpoint checkpoint, int64_t *iteration, tgr_section *sections,
                              size_t count, tgr_error *error) {
    size_t d = job->objective->user_dimension;
    stored_rows rows = {NULL, d * job->host.kernels->size, (size_t)job->released_state_count};
    rows.bytes = tgr_aligned(job->host.local_count * rows.variables, rows.row_bytes);
    double *user = tgr_aligned(2 * d, sizeof(double));
    checkpoint.row_bytes = rows.row_bytes;
    checkpoint.variables = job->released_state_count;
    checkpoint.row = stored_row;
    checkpoint.context = &rows;
    for (size_t k = 0; k < count; k++)
        sections[k] = (tgr_section){.name = sections[k].name};
    tgr_section *progress = &sections[count];
    *progress = (tgr_section){.name = "progress"};
    tgr_status status = tgr_group_allocated(job->host.group, rows.bytes && user, error);
    if (status == TGR_OK)
        status = tgr_checkpoint_read(&checkpoint, iteration, sections, count + 1, error);
    if (status == TGR_OK && *iteration >= 0) {
        import_rows(job, course->engine, &rows, user);
        if (!course->rule.tuned && progress->count == PROGRESS_LENGTH)
            import_progress(progress->values, &course->termination);
    }
    free(progress->values);
    free(rows.bytes);
    free(user);
    return status;
}
