/* Making an engine: how many threads, how large a page, and all the memory that it will need. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "engine/state.h"

/* In multiply-adds: what is worth another thread, and the least and the most that one page should
 * take. */
static const double WORK_PER_THREAD = 5e4;
static const double LEAST_PAGE_WORK = 1e4, PAGE_WORK = 5e5;

/* Several pages a worker even the load out, and between ranks let work overlap messages. */
static const double FEWEST_PAGES = 2, ENOUGH_PAGES = 8;

enum { CACHED_BYTES = 512 << 10, LOOKAHEAD_BYTES = 1 << 10, LOOKAHEAD_LINKS = 64 };

typedef struct {
    int sends, coefficients;
} needs;

static void widen_needs(needs *most, const tgr_program *program) {
    most->coefficients = TGR_MAX(most->coefficients, program->coefficient_count);
    for (int k = 0; k < program->phase_count; k++)
        most->sends = TGR_MAX(most->sends, program->phases[k].send_count);
}

static needs needs_of(const tgr_plan *plan) {
    needs most = {0};
    const tgr_program *programs[] = {&plan->start, &plan->enter, &plan->steady, &plan->leave,
                                     &plan->invariant};
    for (size_t k = 0; k < TGR_LENGTH(programs); k++)
        widen_needs(&most, programs[k]);
    for (int due = 1; due < 1 << plan->condition_count; due++)
        widen_needs(&most, &plan->special[due]);
    return most;
}

double tgr_update_work(const tgr_engine_parts *parts) {
    const tgr_mixing *mixing = parts->mixing;
    const tgr_preconditioner *P = parts->preconditioner;
    double degree = mixing->uniform > 0 ? 4 : (double)mixing->first[mixing->nodes] / mixing->nodes;
    double applications = P->form == TGR_SHARED_BLOCK ? (double)P->outputs : 1;
    return (8 + 2 * degree) * ((double)parts->objective->dimension + 8) +
           (double)P->entries * applications + (double)(P->most_block * P->most_block);
}

static tgr_layout choose_layout(const tgr_engine *engine) {
    const tgr_objective *objective = engine->parts.objective;
    const tgr_plan *plan = engine->parts.plan;
    int32_t nodes = engine->host.local_count;
    tgr_layout layout = {.halo = engine->parts.halo,
                         .row_bytes = engine->dimension * engine->host.kernels->size,
                         .workers = 1,
                         .slots = TGR_MAX(plan->slot_count, plan->state_count + 1),
                         .common_work = tgr_update_work(&engine->parts),
                         .node_work = objective->node_work};
    double work = layout.common_work + objective->work;
    if (!objective->single_caller && !objective->own_threads)
        layout.workers = (int)fmax(1, fmin(engine->host.threads, nodes * work / WORK_PER_THREAD));
    double each = fmax(FEWEST_PAGES, nodes * work / layout.workers / LEAST_PAGE_WORK);
    double least_pages = layout.workers > 1 ? layout.workers * fmin(each, ENOUGH_PAGES) : 1;
    if (engine->host.group)
        least_pages = layout.workers * ENOUGH_PAGES;
    double most_nodes = fmin(fmin(TGR_PAGE_BYTES / (double)layout.row_bytes, PAGE_WORK / work),
                             2 * nodes / least_pages);
    while (objective->single_caller ? (int64_t)1 << layout.shift < nodes
                                    : 2 << layout.shift <= most_nodes)
        layout.shift++;
    return layout;
}

static bool make_workspace(tgr_engine *engine, int w, int coefficients) {
    const tgr_plan *plan = engine->parts.plan;
    const tgr_pages *pages = &engine->pages;
    const tgr_compressor *compressor = engine->parts.compressor;
    tgr_workspace *workspace = &engine->workspaces[w];
    size_t columns =
        engine->means_by_column ? TGR_MIN(engine->dimension, TGR_MEAN_COLUMNS) : engine->dimension;
    workspace->page_scratch =
        tgr_aligned(TGR_MAX(plan->page_count + 1, TGR_VISIT_SCRATCH), pages->page_bytes);
    workspace->page_places = tgr_aligned(tgr_round_up(plan->page_count, 8), sizeof(char *));
    workspace->tile_scratch = tgr_aligned(plan->tile_count, TGR_TILE_STRIDE);
    size_t prox_bytes =
        engine->parts.lasso ? tgr_prox_scratch_bytes(engine->parts.preconditioner) : 0;
    workspace->row_scratch = tgr_aligned(compressor ? compressor->scratch_bytes : 0, 1);
    workspace->prox_scratch = tgr_zeros(prox_bytes, 1);
    workspace->coefficients = tgr_aligned(tgr_round_up(coefficients, 8), sizeof(double));
    workspace->sums = tgr_aligned(tgr_round_up(2 * columns, 8), sizeof(double));
    workspace->largest =
        tgr_aligned(tgr_round_up(engine->dimension / TGR_MEAN_COLUMNS + 1, 8), sizeof(double));
    workspace->slots = tgr_aligned(tgr_round_up(2 * (size_t)pages->slot_count, 8), sizeof(char **));
    if (!workspace->slots)
        return false;
    workspace->renamed = workspace->slots + pages->slot_count;
    for (int slot = 0; slot < pages->slot_count; slot++)
        workspace->slots[slot] = pages->tables + slot * pages->table_length;
    return workspace->page_scratch && workspace->page_places && workspace->tile_scratch &&
           workspace->row_scratch && workspace->prox_scratch && workspace->coefficients &&
           workspace->sums && workspace->largest;
}

/* A state that outgrows the cache is fetched ahead of its use. On a lattice, and along a wide row,
 * what is needed next lies just past what is read now. Otherwise the links give the addresses. */
static void choose_lookahead(tgr_engine *engine) {
    const tgr_links *links = &engine->links;
    int32_t nodes = engine->pages.nodes;
    if (nodes * engine->pages.row_bytes < CACHED_BYTES)
        return;
    size_t in_step = 0;
    for (int32_t i = 1; i < nodes; i++) {
        size_t degree = links->first[i] - links->first[i - 1];
        for (size_t link = links->first[i]; link < links->first[i + 1]; link++)
            in_step += (uint32_t)(links->neighbour[link] - links->neighbour[link - degree]) <= 1;
    }
    if (engine->pages.row_bytes >= LOOKAHEAD_BYTES || in_step >= links->first[nodes] / 2)
        engine->bytes_ahead = LOOKAHEAD_BYTES;
    else
        engine->links_ahead = LOOKAHEAD_LINKS;
}

static bool allocate(tgr_engine *engine) {
    const tgr_halo *halo = engine->parts.halo;
    tgr_layout layout = choose_layout(engine);
    int32_t ghost_base = (int32_t)tgr_round_up(halo->count, (size_t)1 << layout.shift);
    if (!tgr_links_init(&engine->links, engine->parts.mixing, halo, ghost_base))
        return false;
    layout.first = engine->links.first;
    layout.neighbour = engine->links.neighbour;
    if (!tgr_pages_init(&engine->pages, &layout))
        return false;
    if (2 * layout.row_bytes <= TGR_TILE_BYTES &&
        !tgr_links_find_runs(&engine->links, layout.shift))
        return false;

    size_t workers = engine->pages.worker_count;
    needs most = needs_of(engine->parts.plan);
    engine->most_sends = most.sends;
    choose_lookahead(engine);
    engine->means_by_column = !engine->host.group &&
                              (workers == 1 || engine->dimension >= 2 * workers * TGR_MEAN_COLUMNS);
    engine->autotuner.threads = (int)workers;
    engine->tile_nodes = (int32_t)TGR_MAX(1, TGR_TILE_BYTES / layout.row_bytes);
    engine->batch_nodes = engine->tile_nodes;
    if (engine->parts.preconditioner->form ==
        TGR_WHOLE) /* a product of several rows reads P once */
        engine->batch_nodes = TGR_MAX(engine->tile_nodes, 12);
    if (engine->parts.objective->single_caller)
        engine->batch_nodes = halo->count;
    engine->tile_length = TGR_MIN(engine->dimension, TGR_TILE_BYTES / engine->host.kernels->size);
    engine->ghost_bytes = tgr_round_up(halo->ghosts * layout.row_bytes, TGR_CACHE_LINE) +
                          tgr_round_up(layout.row_bytes, TGR_CACHE_LINE);
    engine->ghosts = tgr_aligned(most.sends, engine->ghost_bytes);
    engine->parcels = tgr_zeros(most.sends, sizeof(tgr_parcel));
    engine->workspaces = tgr_aligned(workers, sizeof(tgr_workspace));
    if (engine->workspaces)
        memset(engine->workspaces, 0, workers * sizeof(tgr_workspace));
    bool ready = engine->ghosts && engine->parcels && engine->workspaces;
    if (ready && halo->ghosts > 0) /* a link of weight 0 reads a ghost that never arrives */
        memset(engine->ghosts, 0, most.sends * engine->ghost_bytes);
    for (size_t w = 0; ready && w < workers; w++)
        ready = make_workspace(engine, (int)w, most.coefficients);
    return ready;
}

tgr_status tgr_engine_new(const tgr_engine_parts *parts, tgr_engine **engine, tgr_error *error) {
    tgr_engine *made = tgr_aligned(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    *made = (tgr_engine){
        .parts = *parts, .host = parts->objective->host, .dimension = parts->objective->dimension};
    tgr_status status = allocate(made) ? TGR_OK : tgr_no_memory(error);
    tgr_row_format format = {made->dimension, made->host.kernels->precision, made->pages.shift,
                             made->most_sends, parts->compressor};
    if (status == TGR_OK)
        status = tgr_halo_prepare(parts->halo, &format, error);
    status = tgr_group_agree(made->host.group, status, error);
    if (status == TGR_OK)
        *engine = made;
    else
        tgr_engine_free(made);
    return status;
}

void tgr_engine_free(tgr_engine *engine) {
    if (!engine)
        return;
    for (int w = 0; engine->workspaces && w < engine->pages.worker_count; w++) {
        tgr_workspace *workspace = &engine->workspaces[w];
        free(workspace->page_scratch);
        free(workspace->page_places);
        free(workspace->tile_scratch);
        free(workspace->row_scratch);
        free(workspace->prox_scratch);
        free(workspace->coefficients);
        free(workspace->sums);
        free(workspace->largest);
        free(workspace->slots);
    }
    free(engine->workspaces);
    free(engine->ghosts);
    free(engine->parcels);
    tgr_pages_release(&engine->pages);
    tgr_links_release(&engine->links);
    free(engine);
}

int tgr_engine_threads(const tgr_engine *engine) {
    return engine->parts.objective->own_threads ? engine->host.threads : engine->pages.worker_count;
}

tgr_traffic tgr_engine_traffic(const tgr_engine *engine) {
    return engine->traffic;
}

void tgr_engine_reset(tgr_engine *engine, int variables) {
    tgr_pages_reset(&engine->pages, engine->workspaces[0].slots, variables);
}

void *tgr_engine_row(const tgr_engine *engine, int variable, int32_t local_index) {
    const tgr_pages *pages = &engine->pages;
    int32_t page = local_index >> pages->shift;
    return engine->workspaces[0].slots[variable][page] +
           (local_index - tgr_page_first(pages, page)) * pages->row_bytes;
}
