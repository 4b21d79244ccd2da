/* Where the state lives, and which worker handles which nodes.
 *
 * A stored vector is a table of pages, each with the rows of 2^shift nodes. A pass frees an old
 * page as soon as its last reader is done, and writes the next new page over it while it is still
 * in cache. So an update that reads neighbours costs hardly more memory than one done in place. */
#ifndef TGR_ENGINE_PAGES_H
#define TGR_ENGINE_PAGES_H

#include "base/memory.h"
#include "exchange/halo.h"

typedef struct {
    /* Its pages are order[begin] to order[end − 1]. From `border` on, they need other ranks. */
    _Alignas(TGR_CACHE_LINE) int32_t begin, border, end;
    char **spare; /* a stack of free pages; the top one is the likeliest to be in cache */
    size_t spare_count;
    char **held; /* dead pages that others may be reading until the next barrier */
    size_t held_count;
    char *memory;
} tgr_worker;

/* Passes go forward and backward in turn, so each starts on what the last one left in cache. */
typedef struct {
    int32_t *order;
    /* Once order[k] is done, no one needs pages last_read[k], next[that], ... up to −1. */
    int32_t *last_read, *next;
} tgr_sweep;

typedef struct {
    int32_t nodes, count; /* local nodes, and their pages */
    int shift;
    size_t row_bytes, page_bytes;
    int worker_count;
    tgr_worker *workers;
    tgr_sweep sweep[2];
    bool *shared; /* per page: another worker reads it */
    int slot_count;
    size_t table_length; /* the pages, and after them those of the ghosts */
    char **tables;       /* slot_count × table_length */
} tgr_pages;

typedef struct {
    const tgr_halo *halo;
    const size_t *first; /* every link that a local node may ever have, by local index */
    const int32_t *neighbour;
    size_t row_bytes;
    int shift, workers, slots;
    double common_work;      /* of a node, besides `node_work` */
    const double *node_work; /* may be NULL */
} tgr_layout;

/* Release it whether or not this succeeds. */
bool tgr_pages_init(tgr_pages *pages, const tgr_layout *layout);
void tgr_pages_release(tgr_pages *pages);

/* Frees every page, and then gives new ones to the first `count` of the tables. */
void tgr_pages_reset(tgr_pages *pages, char **const *tables, int count);

static inline int32_t tgr_page_first(const tgr_pages *pages, int32_t page) {
    return page << pages->shift;
}

static inline int32_t tgr_page_nodes(const tgr_pages *pages, int32_t page) {
    return TGR_MIN(1 << pages->shift, pages->nodes - tgr_page_first(pages, page));
}

static inline char *tgr_page_take(tgr_worker *worker) {
    return worker->spare[--worker->spare_count];
}

static inline void tgr_page_give(tgr_worker *worker, char *page) {
    worker->spare[worker->spare_count++] = page;
}

#endif
