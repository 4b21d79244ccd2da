/* Compressors that keep K coordinates and zero the rest: the largest, or a random choice.
 *
 * On the wire come K values in the row's precision, and then their places: K indices of ⌈log₂ d⌉
 * bits, or a map of d bits if that is shorter. Unused values are zero. */
#include <string.h>

#include "base/memory.h"
#include "exchange/bits.h"
#include "exchange/compressors.h"

/* A coordinate's bits, so that one code moves both precisions, NaN and −0 included. */
static inline uint64_t load(const void *row, size_t index, bool single) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (single)
        memcpy(&narrow, (const char *)row + index * sizeof narrow, sizeof narrow);
    else
        memcpy(&wide, (const char *)row + index * sizeof wide, sizeof wide);
    return wide | narrow;
}

static inline void store(void *row, size_t index, bool single, uint64_t wide) {
    uint32_t narrow = (uint32_t)wide;
    if (single)
        memcpy((char *)row + index * sizeof narrow, &narrow, sizeof narrow);
    else
        memcpy((char *)row + index * sizeof wide, &wide, sizeof wide);
}

/* Orders coordinates by magnitude, with NaN above all, so that divergence still shows. */
static inline uint64_t magnitude(uint64_t bits, bool single) {
    return bits & (single ? INT32_MAX : INT64_MAX);
}

static unsigned index_width(const tgr_compressor *compressor) {
    return 64 - (unsigned)__builtin_clzll((compressor->dimension - 1) | 1);
}

static bool uses_map(const tgr_compressor *compressor) {
    return compressor->dimension < compressor->amount * index_width(compressor);
}

static size_t value_bytes(const tgr_compressor *compressor) {
    return compressor->amount * tgr_real_size(compressor->precision);
}

void tgr_sparsify_describe(tgr_compressor *compressor) {
    size_t d = compressor->dimension;
    size_t place_bits = uses_map(compressor) ? d : compressor->amount * index_width(compressor);
    compressor->wire_bytes = value_bytes(compressor) + (place_bits + 7) / 8;
    compressor->scratch_bytes = d * (compressor->kind == TGR_TOP_K ? sizeof(uint64_t) : 1);
    compressor->kept = (double)compressor->amount / (double)d;
}

/* Quickselect, without branches in its loops. Returns the `*wanted`-th largest key, and leaves in
 * `*wanted` how many keys equal to it are among the wanted. The pivots only affect the time. */
static uint64_t select_key(uint64_t *keys, size_t count, size_t *wanted, tgr_random *random) {
    for (;;) {
        uint64_t pivot = keys[(size_t)((__uint128_t)tgr_random_word(random) * count >> 32)];
        size_t above = 0, below = 0, left = 0;
        for (size_t k = 0; k < count; k++) {
            above += (pivot - keys[k]) >> 63; /* keys are below 2⁶³ */
            below += (keys[k] - pivot) >> 63;
        }
        if (above < *wanted && *wanted <= count - below) {
            *wanted -= above;
            return pivot;
        }
        uint64_t flip = above >= *wanted ? 0 : UINT64_MAX; /* turns > into < */
        *wanted -= flip & (count - below);
        for (size_t k = 0; k < count; k++) {
            uint64_t key = keys[left] = keys[k];
            left += (key ^ flip) > (pivot ^ flip);
        }
        count = left;
    }
}

/* Of equal magnitudes, the first are kept. */
void tgr_keep_largest(const tgr_compressor *compressor, const void *row, tgr_random *random,
                      uint64_t *scratch, void *out) {
    bool single = compressor->precision == TGR_F32;
    size_t d = compressor->dimension, ties = compressor->amount;
    for (size_t k = 0; k < d; k++)
        scratch[k] = magnitude(load(row, k, single), single);
    uint64_t least = select_key(scratch, d, &ties, random);
    for (size_t k = 0; k < d; k++) {
        uint64_t bits = load(row, k, single), key = magnitude(bits, single);
        uint64_t keep = key > least;
        if (key == least && ties > 0) {
            keep = 1;
            ties--;
        }
        store(out, k, single, bits & -keep);
    }
}

/* Floyd's sampling: every set of K coordinates is equally likely, for K draws. */
void tgr_keep_random(const tgr_compressor *compressor, const void *row, tgr_random *random,
                     bool *scratch, void *out) {
    bool single = compressor->precision == TGR_F32, *taken = scratch;
    size_t d = compressor->dimension;
    memset(taken, 0, d);
    memset(out, 0, d * tgr_real_size(compressor->precision));
    for (size_t last = d - compressor->amount; last < d; last++) {
        size_t k = tgr_random_below(random, last + 1);
        k = taken[k] ? last : k;
        taken[k] = true;
        store(out, k, single, load(row, k, single));
    }
}

void tgr_sparsify_encode(const tgr_compressor *compressor, const void *row, void *wire) {
    bool single = compressor->precision == TGR_F32, map = uses_map(compressor);
    unsigned width = index_width(compressor);
    uint8_t *places = (uint8_t *)wire + value_bytes(compressor);
    tgr_bits indices = {.next = places};
    memset(wire, 0, compressor->wire_bytes);
    for (size_t k = 0, used = 0; k < compressor->dimension && used < compressor->amount; k++) {
        uint64_t bits = load(row, k, single);
        if (bits == 0)
            continue;
        store(wire, used++, single, bits);
        if (map)
            places[k / 8] |= 1 << k % 8;
        else
            tgr_bits_put(&indices, k, width);
    }
    tgr_bits_flush(&indices);
}

void tgr_sparsify_decode(const tgr_compressor *compressor, const void *wire, void *row) {
    bool single = compressor->precision == TGR_F32, map = uses_map(compressor);
    unsigned width = index_width(compressor);
    tgr_bits places = {.next = (uint8_t *)wire + value_bytes(compressor)};
    memset(row, 0, compressor->dimension * tgr_real_size(compressor->precision));
    for (size_t used = 0, k = 0; used < compressor->amount; used++, k++) {
        uint64_t bits = load(wire, used, single);
        if (bits == 0)
            break;
        if (map)
            while (tgr_bits_get(&places, 1) == 0)
                k++;
        else
            k = tgr_bits_get(&places, width);
        if (k < compressor->dimension)
            store(row, k, single, bits);
    }
}
