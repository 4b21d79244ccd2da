/* Visits to the pages, for the solver's measurements. */
#include "engine/state.h"

typedef struct {
    bool (*visitor)(void *, const tgr_visit *);
    void *context, *mean;
} visit_request;

static bool visit_share(tgr_engine *engine, const visit_request *request, int w,
                        const int32_t *order) {
    const tgr_pages *pages = &engine->pages;
    tgr_worker *worker = &pages->workers[w];
    tgr_workspace *workspace = &engine->workspaces[w];
    tgr_visit visit = {.tile.length = engine->dimension, .thread = w};
    for (int k = 0; k < TGR_VISIT_SCRATCH; k++)
        visit.scratch[k] = workspace->page_scratch + k * pages->page_bytes;
    for (int32_t k = worker->begin; k < worker->end; k++) {
        int32_t page = order[k];
        visit.tile.first = tgr_page_first(pages, page);
        visit.tile.count = tgr_page_nodes(pages, page);
        visit.x = workspace->slots[0][page];
        if (request->mean)
            visit.out = workspace->slots[engine->parts.plan->state_count][page] =
                tgr_page_take(worker);
        if (!request->visitor(request->context, &visit))
            return false;
    }
    return true;
}

static void visit_all(tgr_team *team, void *context) {
    const visit_request *request = context;
    const int32_t *order = team->engine->pages.sweep[team->passes++ % 2].order;
    FOR_WORKERS (w, team) {
        if (!visit_share(team->engine, request, w, order)) {
            tgr_callback_failed(team->engine);
            return;
        }
    }
    if (request->mean)
        tgr_team_consume(team, request->mean);
}

tgr_status tgr_engine_visit(tgr_engine *engine, bool (*visitor)(void *, const tgr_visit *),
                            void *context, void *mean, tgr_error *error) {
    return tgr_team_run(engine, visit_all, &(visit_request){visitor, context, mean}, error);
}
