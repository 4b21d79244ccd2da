/* Harrell's concordance in n log n steps. Going back in time, the rows at risk are added to a
 * Fenwick tree over the ranks of the scores, which gives the weight below any rank. */
#include "model/concordance.h"

#include "base/memory.h"
#include "base/sort.h"

enum { STRIDE = sizeof(tgr_survival_row) / sizeof(double) };

typedef struct {
    const tgr_survival_row *rows;
    size_t count;
    size_t *rank; /* per row, from 1; equal scores share one */
    double *tree, total;
} risk_set;

static void enter(risk_set *set, size_t row) {
    for (size_t at = set->rank[row]; at <= set->count; at += at & -at)
        set->tree[at] += set->rows[row].weight;
    set->total += set->rows[row].weight;
}

static double weight_up_to(const risk_set *set, size_t rank) {
    double sum = 0;
    for (size_t at = rank; at > 0; at -= at & -at)
        sum += set->tree[at];
    return sum;
}

/* The listed rows have the same time. */
static void add_tied_times(risk_set *set, const size_t *listed, size_t count, tgr_pairs *pairs) {
    for (size_t i = 0; i < count; i++)
        if (set->rows[listed[i]].event == 0)
            enter(set, listed[i]);
    for (size_t i = 0; i < count; i++) {
        const tgr_survival_row *row = &set->rows[listed[i]];
        if (row->event == 0)
            continue;
        size_t rank = set->rank[listed[i]];
        pairs->all += row->weight * set->total;
        pairs->concordant +=
            row->weight * (weight_up_to(set, rank - 1) + weight_up_to(set, rank)) / 2;
    }
    for (size_t i = 0; i < count; i++)
        if (set->rows[listed[i]].event != 0)
            enter(set, listed[i]);
}

bool tgr_survival_pairs(const tgr_survival_row *rows, size_t count, tgr_pairs *pairs) {
    size_t *by_score = tgr_sorted_order(&rows->score, count, STRIDE);
    size_t *by_time = tgr_sorted_order(&rows->time, count, STRIDE);
    risk_set set = {.rows = rows,
                    .count = count,
                    .rank = tgr_aligned(count, sizeof(size_t)),
                    .tree = tgr_zeros(count + 1, sizeof(double))};
    bool ready = by_score && by_time && set.rank && set.tree;
    *pairs = (tgr_pairs){0};
    for (size_t i = 0, rank = 0; ready && i < count; i++) {
        rank += i == 0 || rows[by_score[i]].score != rows[by_score[i - 1]].score;
        set.rank[by_score[i]] = rank;
    }
    for (size_t end = count, start = count; ready && end > 0; end = start) {
        while (start > 0 && rows[by_time[start - 1]].time == rows[by_time[end - 1]].time)
            start--;
        add_tied_times(&set, by_time + start, end - start, pairs);
    }
    free(by_score);
    free(by_time);
    free(set.rank);
    free(set.tree);
    return ready;
}
