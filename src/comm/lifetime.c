/* Making a group and leaving it. */
#include "comm/lifetime.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "comm/collectives.h"
#include "comm/cores.h"
#include "comm/messages.h"
#include "comm/round.h"
#include "options/settings.h"

/* The rank that reports a failure gets this long to print it, before the others abort the job. */
enum { SECONDS_TO_REPORT = 10 };

static tgr_status introduce(tgr_group *group, tgr_error *error) {
    tgr_seat me;
    tgr_own_seat(&me);
    for (int rank = 0; rank < group->size; rank++)
        snprintf(group->hosts[rank], TGR_HOST_BYTES, "its host"); /* until its name has come */
    char *all = NULL;
    size_t *offsets = NULL;
    TGR_TRY(tgr_group_allgather(group, &me, sizeof me, &all, &offsets, error));
    const tgr_seat *ranks = (const tgr_seat *)all;
    for (int rank = 0; rank < group->size; rank++)
        memcpy(group->hosts[rank], ranks[rank].host, TGR_HOST_BYTES);
    tgr_core_share share = tgr_share_cores(ranks, group->size, group->rank);
    group->cores = share.threads;
    group->crowded = share.crowded;
    free(all);
    free(offsets);
    return TGR_OK;
}

static void release(tgr_group *group, bool orderly) {
    if (group->channel && group->transport->close)
        group->transport->close(group->channel, orderly);
    tgr_rounds_free(group);
    free(group->batch.messages);
    free(group->hosts);
    free(group->scratch);
    free(group->notices);
    free(group);
}

static bool allocate(tgr_group *group) {
    group->hosts = tgr_zeros((size_t)group->size, sizeof *group->hosts);
    group->notices = tgr_zeros((size_t)group->size, sizeof *group->notices);
    group->scratch = tgr_aligned(TGR_SCRATCH_BYTES, 1);
    return group->hosts && group->notices && group->scratch &&
           tgr_batch_reserve(&group->batch, 2, 0);
}

static tgr_status join(tgr_group *group, const int *handle, tgr_error *error) {
    TGR_TRY(tgr_transport_load(&group->transport, error));
    const char *fault = group->transport->open(handle, &group->channel, &group->rank, &group->size);
    if (fault)
        return tgr_fail(error, handle ? TGR_INVALID : TGR_SYSTEM, "%s", fault);
    return allocate(group) ? introduce(group, error) : tgr_no_memory(error);
}

tgr_status tgr_group_on_channel(const tgr_transport *transport, tgr_channel *channel, int rank,
                                int size, int cores, tgr_group **group, tgr_error *error) {
    tgr_group *made = tgr_zeros(1, sizeof *made);
    if (made)
        *made = (tgr_group){.transport = transport,
                            .channel = channel,
                            .rank = rank,
                            .size = size,
                            .cores = cores,
                            .reporter = rank};
    *group = made && allocate(made) ? made : NULL;
    if (*group)
        return TGR_OK;
    tgr_group_drop(made);
    return tgr_no_memory(error);
}

void tgr_group_drop(tgr_group *group) {
    if (group)
        release(group, false);
}

static tgr_status open_group(const int *handle, const tgr_options *options, tgr_group **out,
                             tgr_error *error) {
    *out = NULL;
    tgr_group *group = tgr_zeros(1, sizeof *group);
    if (!group)
        return tgr_no_memory(error);
    group->timeout = tgr_settings_of(options)->timeout;
    tgr_status status = join(group, handle, error);
    if (status == TGR_OK && group->size > 1)
        *out = group;
    else
        release(group, status == TGR_OK);
    return status;
}

/* According to Open MPI's mpirun, MPICH's, or srun. */
int tgr_group_launched_size(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t k = 0; k < TGR_LENGTH(names); k++) {
        const char *text = getenv(names[k]);
        int64_t ranks = 0;
        if (text && tgr_parse_integer(text, &ranks))
            return (int)TGR_MIN(TGR_MAX(ranks, 1), INT_MAX);
    }
    return 1;
}

tgr_status tgr_group_from_launcher(const tgr_options *options, tgr_group **group,
                                   tgr_error *error) {
    *group = NULL;
    int ranks = tgr_group_launched_size();
    if (ranks == 1)
        return TGR_OK;
    TGR_TRY(open_group(NULL, options, group, error));
    if (!*group)
        return tgr_fail(error, TGR_SYSTEM,
                        "this is one of %d tasks, but MPI finds no others. For one shared run, use "
                        "srun --mpi=pmix, or the mpirun of the MPI that trackgrad was built with",
                        ranks);
    return TGR_OK;
}

tgr_status tgr_group_from_handle(int handle, const tgr_options *options, tgr_group **group,
                                 tgr_error *error) {
    return open_group(&handle, options, group, error);
}

void tgr_group_abort_if_broken(tgr_group *group, int exit_status) {
    if (!tgr_group_broken(group))
        return;
    if (!tgr_group_speaks(group))
        sleep(SECONDS_TO_REPORT);
    group->transport->abort(group->channel, exit_status);
}

void tgr_group_free(tgr_group *group) {
    if (!group)
        return;
    /* MPI_Finalize has no time limit, so call it only once all ranks are known to be here. */
    release(group, tgr_group_last_barrier(group) == TGR_OK);
}
