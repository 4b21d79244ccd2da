/* The features that each node uses, and sums that are kept only for those. */
#include "risk/support.h"

#include <string.h>

#include "base/memory.h"

enum {
    LEAST_FEATURES = 1024, /* fewer stay in the first-level cache unpacked */
    STRETCH = 4096,
    BATCH_TERMS = 1024,
    PACKING_COST = 3 /* of a packed term, in unpacked ones */
};

/* Adds 1 to next[j] for each node that uses feature j. Before that it writes the node's number to
 * nodes[next[j]], or without `nodes` counts the feature for the node. `seen` is a workspace. */
static void list_users(const tgr_risk *risk, int32_t *seen, size_t *next, size_t *nodes,
                       size_t *counts) {
    const tgr_table *table = &risk->table;
    memset(seen, -1, table->columns * sizeof *seen);
    for (int32_t node = 0; node < risk->base.host.local_count; node++)
        for (size_t r = risk->first[node]; r < risk->first[node + 1]; r++) {
            size_t row = risk->index ? risk->index[r] : r;
            for (int64_t e = table->first[row]; e < table->first[row + 1]; e++) {
                int32_t j = table->column[e];
                bool first_use = seen[j] != node;
                seen[j] = node;
                if (!nodes)
                    counts[node] += first_use;
                else if (first_use)
                    nodes[next[j]] = (size_t)node;
                next[j] += first_use;
            }
        }
}

/* A counting sort of features `begin` to `end` by their number of users, cut into batches. `start`
 * gets each feature's first entry of `places`, which go on from `*term`. `ranks` is a workspace
 * with two entries per number of users. */
static bool sort_stretch(tgr_support *support, size_t begin, size_t end, const size_t *users,
                         size_t *start, size_t *term, size_t *ranks) {
    size_t kinds = 0;
    for (size_t j = begin; j < end; j++)
        kinds = TGR_MAX(kinds, users[j] + 1);
    size_t *terms = (size_t *)memset(ranks, 0, kinds * sizeof *ranks) + kinds;
    for (size_t j = begin; j < end; j++)
        ranks[users[j]]++;
    for (size_t k = 0, rank = begin; k < kinds; k++) {
        size_t left = ranks[k], most = TGR_MAX(BATCH_TERMS / TGR_MAX(k, 1), 1);
        ranks[k] = rank;
        terms[k] = *term;
        while (left > 0) {
            size_t count = TGR_MIN(left, most);
            if (!tgr_reserve(&support->batches, &support->batch_capacity, support->batch_count + 1,
                             sizeof(tgr_feature_batch)))
                return false;
            support->batches[support->batch_count++] =
                (tgr_feature_batch){k, count, support->order + rank, support->places + *term};
            left -= count;
            rank += count;
            *term += count * k;
        }
    }
    for (size_t j = begin; j < end; j++) {
        support->order[ranks[users[j]]++] = (int32_t)j;
        start[j] = terms[users[j]];
        terms[users[j]] += users[j];
    }
    return true;
}

/* Each stretch of features is sorted by itself, so that threads write to different cache lines. */
static bool make_batches(tgr_support *support, size_t features, const size_t *users, size_t *start,
                         size_t *ranks) {
    for (size_t begin = 0, term = 0; begin < features; begin += STRETCH)
        if (!sort_stretch(support, begin, TGR_MIN(begin + STRETCH, features), users, start, &term,
                          ranks))
            return false;
    return true;
}

static bool build(tgr_support *support, const tgr_risk *risk, int32_t *seen, size_t *space) {
    size_t features = risk->table.columns, nodes = risk->base.host.local_count;
    size_t *users = space, *next = users + features, *cursor = next + features;
    list_users(risk, seen, users, NULL, support->first + 1);
    for (size_t node = 0; node < nodes; node++)
        support->first[node + 1] += support->first[node];
    size_t places = support->first[nodes];
    if (PACKING_COST * places > nodes * features) {
        tgr_support_release(support);
        return true;
    }
    support->feature = tgr_aligned(places, sizeof *support->feature);
    support->places = tgr_aligned(places, sizeof *support->places);
    support->most_terms = TGR_MAX(BATCH_TERMS, nodes);
    support->order = tgr_aligned(features, sizeof *support->order);
    if (!support->feature || !support->places || !support->order ||
        !make_batches(support, features, users, next, cursor))
        return false;
    list_users(risk, seen, next, support->places, NULL);
    memcpy(cursor, support->first, nodes * sizeof *cursor);
    for (size_t j = 0; j < features; j++) /* each user's number becomes its place for j */
        for (size_t k = next[j] - users[j]; k < next[j]; k++) {
            support->places[k] = cursor[support->places[k]]++;
            support->feature[support->places[k]] = (int32_t)j;
        }
    return true;
}

bool tgr_support_init(tgr_support *support, const tgr_risk *risk) {
    size_t features = risk->table.columns, nodes = risk->base.host.local_count;
    *support = (tgr_support){0};
    if (!risk->table.first || features < LEAST_FEATURES || nodes < PACKING_COST)
        return true;
    support->first = tgr_zeros(nodes + 1, sizeof *support->first);
    int32_t *seen = tgr_aligned(features, sizeof *seen);
    size_t *space = tgr_zeros(2 * (features + nodes + 1), sizeof *space);
    bool ready = support->first && seen && space && build(support, risk, seen, space);
    free(seen);
    free(space);
    return ready;
}

void tgr_support_release(tgr_support *support) {
    free(support->first);
    free(support->feature);
    free(support->batches);
    free(support->order);
    free(support->places);
    *support = (tgr_support){0};
}

/* Inlined with a width of 1, the inner loops are single moves. `omp simd` keeps wider ones from
 * becoming calls of memcpy. */
static inline void pack(const tgr_support *support, int32_t node, size_t width,
                        double *restrict sum, double *restrict packed) {
    for (size_t place = support->first[node]; place < support->first[node + 1]; place++) {
        double *entries = sum + (size_t)support->feature[place] * width;
#pragma omp simd
        for (size_t k = 0; k < width; k++) {
            packed[place * width + k] = entries[k];
            entries[k] = 0;
        }
    }
}

void tgr_pack_sum(const tgr_support *support, int32_t node, size_t width, double *sum,
                  double *packed) {
    if (width == 1)
        pack(support, node, 1, sum, packed);
    else
        pack(support, node, width, sum, packed);
}

size_t tgr_batch_scratch(const tgr_support *support, size_t width) {
    return (support->most_terms + BATCH_TERMS * sizeof(tgr_binned) / sizeof(double)) * width;
}

static inline void add_batch(const tgr_feature_batch *batch, const tgr_kernels *f64, size_t width,
                             const double *restrict packed, double *terms, double *values,
                             tgr_binned *bins) {
    size_t length = batch->count * width;
    for (size_t user = 0; user < batch->users; user++)
        for (size_t i = 0; i < batch->count; i++)
#pragma omp simd
            for (size_t k = 0; k < width; k++)
                terms[user * length + i * width + k] =
                    packed[batch->places[i * batch->users + user] * width + k];
    void *totals = terms + batch->users * length;
    f64->deposit(&(tgr_deposit){.terms = terms,
                                .count = batch->users,
                                .stride = length,
                                .length = length,
                                .after = values ? NULL : totals,
                                .values = totals});
    for (size_t i = 0; values && i < batch->count; i++)
#pragma omp simd
        for (size_t k = 0; k < width; k++)
            values[batch->features[i] * width + k] = ((const double *)totals)[i * width + k];
    for (size_t i = 0; !values && i < batch->count; i++)
        memcpy(bins + batch->features[i] * width, (const tgr_binned *)totals + i * width,
               width * sizeof *bins);
}

void tgr_add_packed_sums(const tgr_feature_batch *batch, const tgr_kernels *f64, size_t width,
                         const double *packed, double *scratch, double *values, tgr_binned *bins) {
    if (width == 1)
        add_batch(batch, f64, 1, packed, scratch, values, bins);
    else
        add_batch(batch, f64, width, packed, scratch, values, bins);
}
