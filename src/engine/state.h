/* The engine's private state, shared by the files of this layer. */
#ifndef TGR_ENGINE_STATE_H
#define TGR_ENGINE_STATE_H

#include <stdatomic.h>

#include "engine/autotuner.h"
#include "engine/engine.h"
#include "engine/links.h"
#include "engine/pages.h"

enum {
    TGR_TILE_BYTES = 8 << 10,
    TGR_TILE_STRIDE = TGR_TILE_BYTES + 5 * TGR_CACHE_LINE, /* keeps tiles in different cache sets */
    TGR_PAGE_BYTES = 64 << 10,
    TGR_MEAN_COLUMNS = 512 /* a mean is taken in blocks whose sums stay in the first-level cache */

};

/* What each worker has to itself. */
typedef struct {
    _Alignas(TGR_CACHE_LINE) char *page_scratch; /* the plan's, then the engine's own */
    /* Where each of the plan's is: in page_scratch, in a new page that is not yet written, or in a
     * callback's array, which must only be read. */
    char **page_places;
    char *tile_scratch;
    void *row_scratch; /* for compressing */
    void *prox_scratch;
    double *coefficients;
    char ***slots, ***renamed; /* each slot's page table; the same in all workers */
    double *largest, *sums;    /* while taking a mean: per block, and two per column */
} tgr_workspace;

struct tgr_engine {
    tgr_engine_parts parts;
    tgr_host host;
    size_t dimension;
    tgr_pages pages;
    tgr_links links;
    tgr_workspace *workspaces;
    int32_t tile_nodes;
    int32_t batch_nodes; /* that go through a whole phase together */
    size_t tile_length;
    size_t bytes_ahead, links_ahead; /* as in tgr_mix */

    int most_sends;
    size_t ghost_bytes; /* per send: room for the ghosts, and then for a mean */
    char *ghosts;
    tgr_parcel *parcels;
    bool means_by_column; /* workers share a mean out by columns, not by nodes */

    tgr_autotuner autotuner;
    unsigned passes;
    tgr_traffic traffic;
    tgr_error failure; /* written by the first thread, and read by others after a barrier */
    _Alignas(TGR_CACHE_LINE) atomic_uint arrivals;
    _Alignas(TGR_CACHE_LINE) atomic_uint releases;
};

/* One thread of a parallel region. A worker is a fixed share of the pages. With fewer threads than
 * workers, each does several. Only thread 0 talks to other ranks. */
typedef struct {
    tgr_engine *engine;
    int thread, threads;
    unsigned passes;
} tgr_team;

/* NOLINTBEGIN(bugprone-macro-parentheses): `w` is a name to declare */
#define FOR_WORKERS(w, team)                                                                       \
    for (int w = (team)->thread; (w) < (team)->engine->pages.worker_count; (w) += (team)->threads)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Runs `work` on every thread of a team, and reports a failure that it left in the engine. */
tgr_status tgr_team_run(tgr_engine *engine, void (*work)(tgr_team *, void *), void *context,
                        tgr_error *error);
void tgr_team_barrier(tgr_team *team);

/* A barrier after work that thread 0 did alone. Returns false if that failed. */
bool tgr_team_check(tgr_team *team);

/* Records in the engine that the user's callback asked to stop. */
void tgr_callback_failed(tgr_engine *engine);

/* The sum of a slot over all nodes, divided by `count`. Each worker's own pages must be ready. */
bool tgr_team_mean(tgr_team *team, int slot, int32_t count, void *mean);

/* The mean of the slot just past the state, which it then empties. */
bool tgr_team_consume(tgr_team *team, void *mean);

/* Where the mean of a phase's send number `send` is kept. */
static inline char *tgr_mean_row(const tgr_engine *engine, int send) {
    return engine->ghosts + (send + 1) * engine->ghost_bytes -
           tgr_round_up(engine->pages.row_bytes, TGR_CACHE_LINE);
}

static inline bool tgr_goes_to_neighbours(const tgr_engine *engine, const tgr_send *send) {
    return send->to_neighbours && engine->parts.mixing->uniform == 0;
}

/* Before and after worker w does the page at that position of a sweep: gives pages to the slots
 * that the phase writes, and takes back those that no one will read again. The first also sets
 * page_places, and returns a bit for each dying slot whose page it has reused in place. */
unsigned tgr_provide_pages(tgr_engine *engine, int w, const tgr_phase *phase,
                           const tgr_sweep *sweep, int32_t position);
void tgr_free_dead_pages(tgr_engine *engine, int w, const tgr_phase *phase, const tgr_sweep *sweep,
                         int32_t position, unsigned reused);

/* Does a phase's operations on one page. */
bool tgr_execute(const tgr_engine *engine, int worker, const tgr_phase *phase, int32_t page,
                 int64_t iteration);

#endif
