/* Mixing with the neighbours. It sums differences, so that rounded weights cause no bias. */
#include "kernel/generic/simd.h"

/* A node of a ring, a grid or a torus has so few links that all their rows and weights stay in
 * registers along a whole row. */
enum { FEW_LINKS = 4 };

INLINE const real *row_of(const tgr_mix *job, uint32_t node, size_t begin) {
    uint32_t within_page = node & ((1U << job->shift) - 1);
    return (const real *)(job->pages[node >> job->shift] + within_page * job->row_bytes) + begin;
}

INLINE void fetch_strip(strip s, const void *row) {
    UNROLLED
    for (int k = 0; k < s.vectors * VECTOR_BYTES; k += TGR_CACHE_LINE) {
        __builtin_prefetch((const char *)row + s.at * sizeof(real) + k);
    }
}

/* One node's row, and where its result goes. */
typedef struct {
    const real *own, *addend;
    real *out;
    vector self;
    size_t first_link, end_link;
    const real *other[FEW_LINKS]; /* these two only if it has few links */
    vector weight[FEW_LINKS];
} mixed_row;

/* `few` is the number of links, known to the compiler, or 0 if they are looked up. */
INLINE void mix_strip(strip s, const tgr_mix *job, const mixed_row *row, size_t begin, size_t few,
                      bool fetching) {
    vector own[STRIP], sum[STRIP];
    FOR_STRIP (k, s) {
        own[k] = load_strip(row->own, s, k);
        sum[k] = splat(0);
    }
    size_t count = few ? few : row->end_link - row->first_link;
    for (size_t j = 0, link = row->first_link; j < count; j++, link++) {
        const real *other = few ? row->other[j] : row_of(job, job->neighbour[link], begin);
        vector weight = few ? row->weight[j] : splat((real)job->weight[link]);
        FOR_STRIP (k, s) { /* Σ_j w_ij (v_j − v_i) */
            sum[k] = multiply_add(weight, load_strip(other, s, k) - own[k], sum[k]);
        }
        if (fetching)
            fetch_strip(s, (const char *)other + job->bytes_ahead);
    }
    FOR_STRIP (k, s) {
        vector mixed = multiply_add(row->self, own[k], sum[k]);
        if (row->addend)
            mixed += load_strip(row->addend, s, k);
        store_strip(row->out, s, k, mixed);
    }
}

INLINE void mix_row(const tgr_mix *job, mixed_row row, tgr_tile tile, size_t few, bool fetching) {
    for (size_t j = 0; j < few; j++) {
        row.other[j] = row_of(job, job->neighbour[row.first_link + j], tile.begin);
        row.weight[j] = splat((real)job->weight[row.first_link + j]);
    }
    FOR_STRIPS(tile.length, mix_strip, job, &row, tile.begin, few, fetching);
}

/* On an irregular network, the rows of later links are the ones to ask for. */
INLINE void fetch_later_links(const tgr_mix *job, const mixed_row *row, tgr_tile tile) {
    for (size_t link = row->first_link; link < row->end_link; link++) {
        int32_t later = job->neighbour[TGR_MIN(link + job->links_ahead, job->last_link)];
        for (size_t k = 0; k < tile.length; k += TGR_CACHE_LINE / sizeof(real))
            __builtin_prefetch(row_of(job, later, tile.begin) + k);
    }
}

/* A run of nodes that mix as one long row reads only its first node's links. So the next run's are
 * too far on for the CPU to foresee. */
INLINE void fetch_next_run(const tgr_mix *job, const mixed_row *row, tgr_tile tile) {
    size_t nodes = tile.length * sizeof(real) / job->row_bytes;
    size_t link =
        TGR_MIN(row->first_link + nodes * (row->end_link - row->first_link), job->last_link);
    __builtin_prefetch(job->first + tile.first + nodes);
    __builtin_prefetch(job->neighbour + link);
    __builtin_prefetch(job->weight + link);
}

INLINE void mix_rows(const tgr_mix *job, tgr_tile tile, const real *addend, real *out,
                     bool fetching) {
    for (int32_t i = 0, node = tile.first; i < tile.count; i++, node++) {
        mixed_row row;
        row.own = row_of(job, node, tile.begin);
        row.addend = addend ? addend + i * tile.length : NULL;
        row.out = out + i * tile.length;
        row.self = splat((real)(job->self ? job->self[node] : job->common_self));
        row.first_link = job->first[node];
        row.end_link = job->first[node + 1];
        if (job->links_ahead)
            fetch_later_links(job, &row, tile);
        if (fetching && tile.count == 1)
            fetch_next_run(job, &row, tile);
        size_t links = row.end_link - row.first_link;
        if (links == 2)
            mix_row(job, row, tile, 2, fetching);
        else if (links == FEW_LINKS)
            mix_row(job, row, tile, FEW_LINKS, fetching);
        else
            mix_row(job, row, tile, 0, fetching);
    }
}

static void mix(const tgr_mix *shared, const tgr_tile *tile, const void *addend, void *out) {
    const tgr_mix job = *shared; /* a copy that stores to `out` cannot change */
    if (job.bytes_ahead)
        mix_rows(&job, *tile, addend, out, true);
    else
        mix_rows(&job, *tile, addend, out, false);
}
