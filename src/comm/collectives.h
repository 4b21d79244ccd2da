/* Collective calls: all ranks make the same ones in the same order, from one thread each. For a
 * NULL group, which is one process, each is trivial. tgr_group_agree is in the public header.
 *
 * In a study, sums and unions are masked. Every other call shows what it is given to all sites, so
 * it must not be given a statistic of the data. */
#ifndef TGR_COMM_COLLECTIVES_H
#define TGR_COMM_COLLECTIVES_H

#include "base/error.h"
#include "comm/study.h"

/* Replace `values` by their sum, or maximum, over the ranks. Every rank gets the same bits.
 * A NaN on any rank gives NaN. Under MPI neither call allocates. */
tgr_status tgr_group_sum(tgr_group *group, double *values, size_t count, tgr_error *error);
tgr_status tgr_group_max(tgr_group *group, double *values, size_t count, tgr_error *error);

/* Whether all ranks hold the same `value`. It is as open as a maximum. */
tgr_status tgr_group_all_same(tgr_group *group, double value, bool *same, tgr_error *error);

/* A sum whose result is not needed yet. In a study it travels with the next sum, and so costs no
 * round. `values` must stay until that sum, or until tgr_group_finish_sums, which makes sure. */
tgr_status tgr_group_sum_later(tgr_group *group, double *values, size_t count, tgr_error *error);
tgr_status tgr_group_finish_sums(tgr_group *group, tgr_error *error);

/* As tgr_group_sum, and cheaper in a study if the values are whole numbers below 2⁵³. */
tgr_status tgr_group_sum_whole(tgr_group *group, double *values, size_t count, tgr_error *error);

/* As tgr_group_sum, for counts that will be used as sizes. Another site of a study can send
 * anything, so there it fails unless each total is a whole number from this site's own count up to
 * 2⁵³. */
tgr_status tgr_group_sum_counts(tgr_group *group, double *counts, size_t length, tgr_error *error);

/* Sets each of `count` bits that is set on any rank. */
tgr_status tgr_group_union(tgr_group *group, uint64_t *bits, size_t count, tgr_error *error);

/* The same for records of the caller's, whose size divides 2²⁰. `combine` writes low ∘ high, for
 * whole records, to `out`, which is one of the two. A study refuses this, as it cannot mask it. */
typedef void tgr_combiner(const void *low, const void *high, void *out, size_t bytes);
tgr_status tgr_group_reduce(tgr_group *group, tgr_combiner *combine, double *values, size_t count,
                            tgr_error *error);

/* Copies rank 0's `data` to every other rank. It does not allocate. */
tgr_status tgr_group_broadcast(tgr_group *group, void *data, size_t bytes, tgr_error *error);

/* Gives every rank all ranks' bytes, end to end, in `*all`. Rank r's part runs from
 * (*offsets)[r] to (*offsets)[r + 1]. The caller frees both. */
tgr_status tgr_group_allgather(tgr_group *group, const void *mine, size_t bytes, char **all,
                               size_t **offsets, tgr_error *error);

/* The same for the rank `root` alone. On the others `*all` is NULL, except in a study. */
tgr_status tgr_group_gather(tgr_group *group, int root, const void *mine, size_t bytes, char **all,
                            size_t **offsets, tgr_error *error);

/* As tgr_group_agree, but in a study too it returns only once all sites have come this far. There
 * tgr_group_agree does not wait, and a site hears of another's failure in its next round. */
tgr_status tgr_group_confirm(tgr_group *group, tgr_status status, tgr_error *error);

/* Waits for all ranks to leave the group. It matches no other call. */
tgr_status tgr_group_last_barrier(tgr_group *group);

/* Fails on every rank if an allocation failed on any. Inline, so that static analysis sees that. */
static inline tgr_status tgr_group_allocated(tgr_group *group, bool allocated, tgr_error *why) {
    tgr_status own = allocated ? TGR_OK : tgr_no_memory(why);
    tgr_status agreed = tgr_group_agree(group, own, why);
    return agreed != TGR_OK ? agreed : own;
}

#endif
