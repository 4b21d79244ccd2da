/* Collective calls, made of messages between pairs of ranks, so that they keep to the time limit,
 * know which rank they wait for, and add in a fixed order. A study has calls of its own. */
#include "comm/collectives.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "comm/liveness.h"
#include "comm/messages.h"
#include "comm/study_calls.h"

static void add(const void *low, const void *high, void *out, size_t bytes) {
    const double *a = low, *b = high;
    double *sum = out;
#pragma omp simd
    for (size_t k = 0; k < bytes / sizeof(double); k++)
        sum[k] = a[k] + b[k];
}

static void keep_larger(const void *low, const void *high, void *out, size_t bytes) {
    const double *a = low, *b = high;
    double *larger = out;
#pragma omp simd
    for (size_t k = 0; k < bytes / sizeof(double); k++)
        larger[k] = (b[k] > a[k]) | isnan(b[k]) ? b[k] : a[k];
}

static void unite(const void *low, const void *high, void *out, size_t bytes) {
    for (size_t k = 0; k < bytes / sizeof(uint64_t); k++)
        ((uint64_t *)out)[k] = ((const uint64_t *)low)[k] | ((const uint64_t *)high)[k];
}

/* Sends `out` to a rank and receives `in` from it. Either may be NULL. */
static tgr_status send_receive(tgr_group *group, int peer, tgr_tag tag, const void *out, void *in,
                               size_t bytes, tgr_error *error) {
    tgr_batch_receive(group, &group->batch, peer, tag, in, in ? bytes : 0);
    tgr_batch_send(group, &group->batch, peer, tag, out, out ? bytes : 0);
    return tgr_batch_wait(group, &group->batch, error);
}

/* Recursive doubling among a power of two of the ranks, each of which stands in for at most one of
 * the rest. Partners compute the same expression, so all ranks end with the same bits. */
static tgr_status reduce(tgr_group *group, tgr_tag tag, tgr_combiner *combine, void *mine,
                         size_t bytes, tgr_error *error) {
    int rank = group->rank, inner = 1;
    while (inner <= group->size / 2)
        inner *= 2;
    if (rank >= inner) {
        TGR_TRY(send_receive(group, rank - inner, tag, mine, NULL, bytes, error));
        return send_receive(group, rank - inner, tag, NULL, mine, bytes, error);
    }
    void *theirs = group->scratch;
    bool stands_in = rank + inner < group->size;
    if (stands_in) {
        TGR_TRY(send_receive(group, rank + inner, tag, NULL, theirs, bytes, error));
        combine(mine, theirs, mine, bytes);
    }
    for (int bit = 1; bit < inner; bit *= 2) {
        TGR_TRY(send_receive(group, rank ^ bit, tag, mine, theirs, bytes, error));
        combine(rank & bit ? theirs : mine, rank & bit ? mine : theirs, mine, bytes);
    }
    return stands_in ? send_receive(group, rank + inner, tag, mine, NULL, bytes, error) : TGR_OK;
}

static tgr_status reduce_numbers(tgr_group *group, tgr_tag tag, tgr_combiner *combine,
                                 double *values, size_t count, tgr_error *error) {
    if (!group)
        return TGR_OK;
    size_t bytes = count * sizeof *values;
    group->call++;
    for (size_t done = 0; done < bytes; done += TGR_SCRATCH_BYTES)
        TGR_TRY(reduce(group, tag, combine, (char *)values + done,
                       TGR_MIN(bytes - done, (size_t)TGR_SCRATCH_BYTES), error));
    return TGR_OK;
}

tgr_status tgr_group_sum(tgr_group *group, double *values, size_t count, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_masked_sum_with_waiting(group, values, count, error);
    return reduce_numbers(group, TGR_TAG_REDUCE, add, values, count, error);
}

tgr_status tgr_group_all_same(tgr_group *group, double value, bool *same, tgr_error *error) {
    double ends[2] = {value, -value};
    TGR_TRY(tgr_group_max(group, ends, 2, error));
    *same = ends[0] == -ends[1];
    return TGR_OK;
}

tgr_status tgr_group_sum_later(tgr_group *group, double *values, size_t count, tgr_error *error) {
    return tgr_group_is_study(group) ? tgr_let_sum_wait(group, values, count, error)
                                     : tgr_group_sum(group, values, count, error);
}

tgr_status tgr_group_finish_sums(tgr_group *group, tgr_error *error) {
    return tgr_group_is_study(group) ? tgr_masked_sum_with_waiting(group, NULL, 0, error) : TGR_OK;
}

tgr_status tgr_group_sum_whole(tgr_group *group, double *values, size_t count, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_masked_sum(group, TGR_FIXED_WHOLE, values, count, error);
    return tgr_group_sum(group, values, count, error);
}

tgr_status tgr_group_sum_counts(tgr_group *group, double *counts, size_t length, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_masked_sum_of_counts(group, counts, length, error);
    return tgr_group_sum(group, counts, length, error);
}

tgr_status tgr_group_union(tgr_group *group, uint64_t *bits, size_t count, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_masked_union(group, bits, count, error);
    return reduce_numbers(group, TGR_TAG_REDUCE, unite, (double *)bits, (count + 63) / 64, error);
}

tgr_status tgr_group_reduce(tgr_group *group, tgr_combiner *combine, double *values, size_t count,
                            tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_fail(error, TGR_INVALID,
                        "these options need a sum over sites that cannot be masked, so a study "
                        "cannot use them");
    return reduce_numbers(group, TGR_TAG_REDUCE, combine, values, count, error);
}

tgr_status tgr_group_max(tgr_group *group, double *values, size_t count, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_open_max(group, values, count, error);
    return reduce_numbers(group, TGR_TAG_REDUCE, keep_larger, values, count, error);
}

typedef struct {
    int rank;
    bool unanimous;
    tgr_error failure;
} first_failure;

static void keep_first_failure(const void *low, const void *high, void *out, size_t bytes) {
    (void)bytes;
    const first_failure *a = low, *b = high;
    bool second = a->failure.status == TGR_OK || (b->failure.status != TGR_OK && b->rank < a->rank);
    first_failure first = second ? *b : *a;
    first.unanimous = a->unanimous && b->unanimous && a->failure.status == b->failure.status &&
                      strcmp(a->failure.message, b->failure.message) == 0;
    *(first_failure *)out = first;
}

/* A message may quote a rank's data, so only what comes before its first quote or bracket travels.
 * Returns whether that leaves anything out. */
static bool withhold_quotes(char *message, size_t size) {
    static const char rest[] = "(only that rank shows the rest, which may quote its data)";
    size_t kept = strcspn(message, "'\"[\n");
    if (!message[kept])
        return false;
    kept = TGR_MIN(kept, size - sizeof rest);
    memset(message + kept, 0, size - kept);
    memcpy(message + kept, rest, sizeof rest);
    return true;
}

tgr_status tgr_group_agree(tgr_group *group, tgr_status status, tgr_error *error) {
    if (!group)
        return status;
    if (tgr_group_is_study(group))
        return tgr_round_agree(group, status, error);
    first_failure first = {.rank = group->rank, .unanimous = true};
    group->agreement = group->call + 1;
    if (status != TGR_OK)
        tgr_set_error(&first.failure, status, "%s", error ? error->message : "a call failed");
    tgr_error whole = first.failure;
    bool cut = withhold_quotes(first.failure.message, sizeof first.failure.message);
    group->own_failure = first.failure;
    double failed = status != TGR_OK;
    status = reduce_numbers(group, TGR_TAG_AGREE, keep_larger, &failed, 1, error);
    group->own_failure.status = TGR_OK;
    if (status != TGR_OK || failed == 0)
        return status;
    TGR_TRY(reduce(group, TGR_TAG_AGREE, keep_first_failure, &first, sizeof first, error));
    if (first.unanimous)
        return tgr_fail(error, whole.status, "%s", whole.message);
    group->withheld = cut && first.rank == group->rank;
    return tgr_group_blame(group, first.rank, group->withheld ? &whole : &first.failure, error);
}

tgr_status tgr_group_confirm(tgr_group *group, tgr_status status, tgr_error *error) {
    TGR_TRY(tgr_group_agree(group, status, error));
    if (!tgr_group_is_study(group))
        return TGR_OK;
    tgr_study_subject(group, "That this site has finished this stage");
    return tgr_round(group, &(tgr_round_offer){0}, &(tgr_round_result){0}, error);
}

/* A binomial tree: in the round of `bit`, the ranks below it send to those `bit` higher. */
tgr_status tgr_group_broadcast(tgr_group *group, void *data, size_t bytes, tgr_error *error) {
    if (!group)
        return TGR_OK;
    if (tgr_group_is_study(group))
        return tgr_open_broadcast(group, data, bytes, error);
    int rank = group->rank;
    group->call++;
    for (int bit = 1; bit < group->size; bit *= 2) {
        if (rank < bit && rank + bit < group->size)
            TGR_TRY(send_receive(group, rank + bit, TGR_TAG_BROADCAST, data, NULL, bytes, error));
        else if (rank >= bit && rank - bit < bit)
            TGR_TRY(send_receive(group, rank - bit, TGR_TAG_BROADCAST, NULL, data, bytes, error));
    }
    return TGR_OK;
}

/* Each rank's part travels once around a ring of the ranks. */
static tgr_status pass_around(tgr_group *group, char *all, const size_t *offsets,
                              tgr_error *error) {
    int rank = group->rank, size = group->size;
    for (int step = 0; step < size - 1; step++) {
        int out = (rank - step + size) % size, in = (out - 1 + size) % size;
        tgr_batch_receive(group, &group->batch, (rank - 1 + size) % size, TGR_TAG_ALLGATHER,
                          all + offsets[in], offsets[in + 1] - offsets[in]);
        tgr_batch_send(group, &group->batch, (rank + 1) % size, TGR_TAG_ALLGATHER,
                       all + offsets[out], offsets[out + 1] - offsets[out]);
        TGR_TRY(tgr_batch_wait(group, &group->batch, error));
    }
    return TGR_OK;
}

static tgr_status send_to_root(tgr_group *group, int root, const void *mine, char *all,
                               const size_t *offsets, tgr_error *error) {
    for (int rank = 0; rank < group->size; rank++) {
        size_t bytes = offsets[rank + 1] - offsets[rank];
        if (rank != root && group->rank == root)
            TGR_TRY(
                send_receive(group, rank, TGR_TAG_GATHER, NULL, all + offsets[rank], bytes, error));
        else if (rank != root && group->rank == rank)
            TGR_TRY(send_receive(group, root, TGR_TAG_GATHER, mine, NULL, bytes, error));
    }
    return TGR_OK;
}

enum { EVERY_RANK = -1 };

tgr_status tgr_group_gather(tgr_group *group, int root, const void *mine, size_t bytes, char **all,
                            size_t **offsets, tgr_error *error) {
    if (tgr_group_is_study(group))
        return tgr_open_gather(group, mine, bytes, all, offsets, error);
    bool receives = root == EVERY_RANK || root == tgr_group_rank(group);
    size_t rank = (size_t)tgr_group_rank(group), size = (size_t)tgr_group_size(group);
    double *sizes = tgr_zeros(size, sizeof *sizes);
    size_t *starts = tgr_zeros(size + 1, sizeof *starts);
    char *parts = NULL;
    tgr_status status = tgr_group_allocated(group, sizes && starts, error);
    if (status == TGR_OK) {
        sizes[rank] = (double)bytes;
        status = tgr_group_sum(group, sizes, size, error);
    }
    if (status == TGR_OK) {
        for (size_t r = 0; r < size; r++)
            starts[r + 1] = starts[r] + (size_t)sizes[r];
        parts = receives ? tgr_zeros(starts[size], 1) : NULL;
        status = tgr_group_allocated(group, parts || !receives, error);
    }
    if (status == TGR_OK && parts && bytes > 0)
        memcpy(parts + starts[rank], mine, bytes);
    if (status == TGR_OK && group) {
        group->call++;
        status = root == EVERY_RANK ? pass_around(group, parts, starts, error)
                                    : send_to_root(group, root, mine, parts, starts, error);
    }
    free(sizes);
    if (status != TGR_OK) {
        free(parts);
        free(starts);
    }
    *all = status == TGR_OK ? parts : NULL;
    *offsets = status == TGR_OK ? starts : NULL;
    return status;
}

tgr_status tgr_group_allgather(tgr_group *group, const void *mine, size_t bytes, char **all,
                               size_t **offsets, tgr_error *error) {
    return tgr_group_gather(group, EVERY_RANK, mine, bytes, all, offsets, error);
}

tgr_status tgr_group_last_barrier(tgr_group *group) {
    if (tgr_group_is_study(group))
        return tgr_group_confirm(group, TGR_OK, NULL);
    double nothing = 0;
    return reduce_numbers(group, TGR_TAG_LEAVE, add, &nothing, 1, NULL);
}
