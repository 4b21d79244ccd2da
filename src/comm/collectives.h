/* Collective calls: all ranks make the same ones in the same order, from one thread each. For a
 * NULL group, which is one process, each is trivial. tgr_group_agree is in the public header. */
#ifndef TGR_COMM_COLLECTIVES_H
#define TGR_COMM_COLLECTIVES_H

#include "base/error.h"
#include "comm/group.h"

/* Replace `values` by their sum, or maximum, over the ranks. Every rank gets the same bits.
 * A NaN on any rank gives NaN. Neither call allocates. */
tgr_status tgr_group_sum(tgr_group *group, double *values, size_t count, tgr_error *error);
tgr_status tgr_group_max(tgr_group *group, double *values, size_t count, tgr_error *error);

/* The same for records of the caller's, whose size divides 2²⁰. `combine` writes low ∘ high, for
 * whole records, to `out`, which is one of the two. */
typedef void tgr_combiner(const void *low, const void *high, void *out, size_t bytes);
tgr_status tgr_group_reduce(tgr_group *group, tgr_combiner *combine, double *values, size_t count,
                            tgr_error *error);

/* Copies rank 0's `data` to every other rank. It does not allocate. */
tgr_status tgr_group_broadcast(tgr_group *group, void *data, size_t bytes, tgr_error *error);

/* Gives every rank all ranks' bytes, end to end, in `*all`. Rank r's part runs from
 * (*offsets)[r] to (*offsets)[r + 1]. The caller frees both. */
tgr_status tgr_group_allgather(tgr_group *group, const void *mine, size_t bytes, char **all,
                               size_t **offsets, tgr_error *error);

/* The same for the rank `root` alone. On the others `*all` is NULL. */
tgr_status tgr_group_gather(tgr_group *group, int root, const void *mine, size_t bytes, char **all,
                            size_t **offsets, tgr_error *error);

/* Waits for all ranks to leave the group. It matches no other call. */
tgr_status tgr_group_last_barrier(tgr_group *group);

/* Fails on every rank if an allocation failed on any. Inline, so that static analysis sees that. */
static inline tgr_status tgr_group_allocated(tgr_group *group, bool allocated, tgr_error *why) {
    tgr_status own = allocated ? TGR_OK : tgr_no_memory(why);
    tgr_status agreed = tgr_group_agree(group, own, why);
    return agreed != TGR_OK ? agreed : own;
}

#endif
