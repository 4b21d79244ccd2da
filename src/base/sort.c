/* A radix sort, which on a million doubles is several times as fast as qsort. */
#include "base/sort.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS, FEW = 48 };

typedef struct {
    uint64_t key;
    size_t index;
} item;

/* Bits that compare as the numbers do. Adding 0 turns −0 into 0. */
static uint64_t ordered_bits(double value) {
    uint64_t bits = 0;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static void insert_each(item *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        item next = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > next.key; at--)
            items[at] = items[at - 1];
        items[at] = next;
    }
}

/* Deals the items out by the highest bits in which they differ, and then sorts each pile. Each
 * level settles a digit, so there are at most eight. */
static void sort_items(item *items, item *spare, size_t count) { // NOLINT(misc-no-recursion)
    if (count <= FEW) {
        insert_each(items, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    if (differing == 0)
        return;
    int shift = TGR_MAX(64 - __builtin_clzll(differing) - DIGIT_BITS, 0);
    size_t next[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(items[i].key >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[(items[i].key >> shift) % DIGIT_VALUES]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, start = 0; digit < DIGIT_VALUES; start = next[digit++])
        sort_items(items + start, spare, next[digit] - start);
}

size_t *tgr_sorted_order(const double *keys, size_t count, size_t stride) {
    item *items = tgr_aligned(count, 2 * sizeof *items);
    size_t *order = items ? tgr_aligned(count, sizeof *order) : NULL;
    if (order) {
        for (size_t i = 0; i < count; i++)
            items[i] = (item){ordered_bits(keys[i * stride]), i};
        sort_items(items, items + count, count);
        for (size_t i = 0; i < count; i++)
            order[i] = items[i].index;
    }
    free(items);
    return order;
}
