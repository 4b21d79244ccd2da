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
    fetch_lines((const real *)row + s.at, (size_t)s.vectors * VECTOR_BYTES);
}

/* One node's row, or the rows of a run of nodes. */
typedef struct {
    const real *own;
    size_t offset, length; /* within the tile */
    vector self;
    size_t first_link, end_link;
    const real *other[FEW_LINKS]; /* these two only if it has few links */
    vector weight[FEW_LINKS];
} mixed_row;

INLINE void store_results(strip s, const tgr_mix_results *results, vector *mixed) {
    if (results->addend) {
        FOR_STRIP (k, s)
            mixed[k] += load_strip(results->addend, s, k);
    }
    if (results->out) {
        FOR_STRIP (k, s)
            store_strip(results->out, s, k, mixed[k]);
    }
    UNROLLED
    for (int n = 0; n < TGR_MOST_MIX_SUMS; n++) {
        if (n >= results->sum_count)
            break;
        vector a = splat((real)results->sums[n].a), b = splat((real)results->sums[n].b);
        FOR_STRIP (k, s) {
            vector other = load_strip(results->sums[n].other, s, k);
            store_strip(results->sums[n].out, s, k, multiply_add(b, mixed[k], a * other));
        }
    }
}

/* sum + w_ij (v_j − v_i) */
INLINE vector add_link(vector sum, vector weight, vector other, vector own) {
    return multiply_add(weight, other - own, sum);
}

/* One vector after the other, which needs the fewest registers. */
INLINE void mix_few_links(strip s, const tgr_mix *job, const mixed_row *row, size_t few,
                          bool fetching, vector *mixed) {
    FOR_STRIP (k, s) {
        vector own = load_strip(row->own, s, k), sum = splat(0);
        UNROLLED
        for (size_t j = 0; j < few; j++)
            sum = add_link(sum, row->weight[j], load_strip(row->other[j], s, k), own);
        mixed[k] = multiply_add(row->self, own, sum);
    }
    if (fetching) { /* on a lattice, the links between these lead to rows that are in cache */
        fetch_strip(s, (const char *)row->other[0] + job->bytes_ahead);
        fetch_strip(s, (const char *)row->other[few - 1] + job->bytes_ahead);
    }
}

/* One link after the other, so that each is looked up once for the whole strip. */
INLINE void mix_any_links(strip s, const tgr_mix *job, const mixed_row *row, size_t begin,
                          bool fetching, vector *mixed) {
    vector own[WIDE_STRIP], sum[WIDE_STRIP];
    FOR_STRIP (k, s) {
        own[k] = load_strip(row->own, s, k);
        sum[k] = splat(0);
    }
    for (size_t link = row->first_link; link < row->end_link; link++) {
        const real *other = row_of(job, job->neighbour[link], begin);
        vector weight = splat((real)job->weight[link]);
        FOR_STRIP (k, s)
            sum[k] = add_link(sum[k], weight, load_strip(other, s, k), own[k]);
        if (fetching)
            fetch_strip(s, (const char *)other + job->bytes_ahead);
    }
    FOR_STRIP (k, s)
        mixed[k] = multiply_add(row->self, own[k], sum[k]);
}

/* `few` is the number of links, known to the compiler, or 0 if they are looked up. */
INLINE void mix_strip(strip s, const tgr_mix *job, const tgr_mix_results *results,
                      const mixed_row *row, size_t begin, size_t few, bool fetching) {
    vector mixed[WIDE_STRIP];
    if (few)
        mix_few_links(s, job, row, few, fetching, mixed);
    else
        mix_any_links(s, job, row, begin, fetching, mixed);
    s.at += row->offset;
    if (fetching && results->next_read)
        fetch_strip(s, results->next_read);
    store_results(s, results, mixed);
}

INLINE void mix_row(const tgr_mix *job, const tgr_mix_results *results, mixed_row row, size_t begin,
                    size_t few, bool fetching) {
    for (size_t j = 0; j < few; j++) {
        row.other[j] = row_of(job, job->neighbour[row.first_link + j], begin);
        row.weight[j] = splat((real)job->weight[row.first_link + j]);
    }
    FOR_STRIPS_OF(WIDE_STRIP, row.length, mix_strip, job, results, &row, begin, few, fetching);
}

/* On an irregular network, the rows of later links are the ones to ask for. */
INLINE void fetch_later_links(const tgr_mix *job, const mixed_row *row, size_t begin) {
    for (size_t link = row->first_link; link < row->end_link; link++) {
        int32_t later = job->neighbour[TGR_MIN(link + job->links_ahead, job->last_link)];
        for (size_t k = 0; k < row->length; k += TGR_CACHE_LINE / sizeof(real))
            __builtin_prefetch(row_of(job, later, begin) + k);
    }
}

/* A run of nodes that mix as one long row reads only its first node's links. So the next run's are
 * too far on for the CPU to foresee. */
INLINE void fetch_next_run(const tgr_mix *job, const mixed_row *row, int32_t node, size_t nodes) {
    size_t link =
        TGR_MIN(row->first_link + nodes * (row->end_link - row->first_link), job->last_link);
    __builtin_prefetch(job->first + node + nodes);
    __builtin_prefetch(job->neighbour + link);
    __builtin_prefetch(job->weight + link);
}

INLINE void mix_rows(const tgr_mix *job, tgr_tile tile, const tgr_mix_results *results,
                     bool fetching) {
    for (int32_t i = 0, nodes = 1; i < tile.count; i += nodes) {
        int32_t node = tile.first + i;
        nodes = job->run ? TGR_MIN(job->run[node], tile.count - i) : 1;
        mixed_row row;
        row.own = row_of(job, node, tile.begin);
        row.offset = i * tile.length;
        row.length = nodes * tile.length;
        row.self = splat((real)(job->self ? job->self[node] : job->common_self));
        row.first_link = job->first[node];
        row.end_link = job->first[node + 1];
        if (job->links_ahead)
            fetch_later_links(job, &row, tile.begin);
        if (fetching && nodes > 1)
            fetch_next_run(job, &row, node, nodes);
        size_t links = row.end_link - row.first_link;
        if (links == 2)
            mix_row(job, results, row, tile.begin, 2, fetching);
        else if (links == FEW_LINKS)
            mix_row(job, results, row, tile.begin, FEW_LINKS, fetching);
        else
            mix_row(job, results, row, tile.begin, 0, fetching);
    }
}

static void mix(const tgr_mix *shared, const tgr_tile *tile, const tgr_mix_results *wanted) {
    const tgr_mix job = *shared; /* copies that stores cannot change */
    const tgr_mix_results results = *wanted;
    if (job.bytes_ahead)
        mix_rows(&job, *tile, &results, true);
    else
        mix_rows(&job, *tile, &results, false);
}
