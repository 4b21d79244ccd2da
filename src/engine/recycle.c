/* Sharing memory within a phase: a vector that it writes takes the page of one that it has read for
 * the last time, and scratch borrows a page that is not yet written. */
#include "engine/state.h"

/* A freed page of this size has left the cache before the next node could use it. */
enum { COLD_PAGE_BYTES = 256 << 10, REUSABLE_SLOTS = 32 };

/* So a cold page is one node, or all of a callback's. It is then done in one batch, and a row lies
 * as far into it as into a page of scratch. */
_Static_assert(COLD_PAGE_BYTES >= 2 * TGR_PAGE_BYTES,
               "an ordinary page of several nodes is never cold");

static bool is_read_by_neighbours(const tgr_engine *engine, const tgr_phase *phase, int slot) {
    for (int k = 0; k < phase->send_count; k++)
        if (phase->sends[k].slot == slot)
            return tgr_goes_to_neighbours(engine, &phase->sends[k]);
    return false;
}

static bool reads(const tgr_op *op, tgr_operand operand) {
    for (int k = 0; k < op->count; k++)
        if (tgr_same_operand(op->in[k], operand))
            return true;
    return false;
}

/* Whether each coordinate of `old` has been used for the last time when slot `born` is written. */
static bool may_overwrite(const tgr_phase *phase, tgr_operand old, int born) {
    bool written = false;
    for (const tgr_op *op = phase->ops; op < phase->ops + phase->op_count; op++) {
        bool writes = tgr_same_operand(op->out, (tgr_operand){TGR_STORED, born});
        if (tgr_same_operand(op->out, old) && written)
            return false;
        if (reads(op, old) && (written || (writes && op->kind != TGR_OP_COMBINE)))
            return false;
        written |= writes;
    }
    return true;
}

/* Whether the page at that position is the last to read itself, a single node being all of it. */
static bool outlives_its_readers(const tgr_pages *pages, const tgr_sweep *sweep, int32_t position) {
    int32_t own = sweep->order[position], page = sweep->last_read[position];
    while (page >= 0 && page != own)
        page = sweep->next[page];
    return page == own && !pages->shared[own] && tgr_page_nodes(pages, own) == 1;
}

/* Whether one page holds all the nodes, and each has read slot `dying` before any writes slot
 * `born`, because an operation on whole rows comes between. Across ranks, the page may still be
 * being sent. */
static bool is_read_by_all_first(const tgr_engine *engine, const tgr_phase *phase, int dying,
                                 int born) {
    if (!engine->parts.objective->single_caller || engine->host.group)
        return false;
    bool all_have_read = false;
    for (const tgr_op *op = phase->ops; op < phase->ops + phase->op_count; op++) {
        all_have_read =
            !reads(op, (tgr_operand){TGR_STORED, dying}) && (all_have_read || op->whole_rows);
        if (tgr_same_operand(op->out, (tgr_operand){TGR_STORED, born}))
            break;
    }
    return all_have_read;
}

static char *own_place(const tgr_engine *engine, const tgr_workspace *workspace, int scratch) {
    return workspace->page_scratch + scratch * engine->pages.page_bytes;
}

/* Until it is written, a new page holds a page of scratch. That brings it into cache in the same
 * trip, and one page fewer goes through the cache. */
static void lend_to_scratch(const tgr_engine *engine, tgr_workspace *workspace,
                            const tgr_phase *phase, int born, char *memory) {
    for (int n = 0; n < phase->op_count; n++) {
        tgr_operand scratch = phase->ops[n].out;
        if (scratch.place == TGR_PAGE &&
            workspace->page_places[scratch.index] == own_place(engine, workspace, scratch.index) &&
            may_overwrite(phase, scratch, born)) {
            workspace->page_places[scratch.index] = memory;
            return;
        }
    }
}

unsigned tgr_provide_pages(tgr_engine *engine, int w, const tgr_phase *phase,
                           const tgr_sweep *sweep, int32_t position) {
    tgr_workspace *workspace = &engine->workspaces[w];
    char **const *slots = workspace->slots;
    int32_t page = sweep->order[position];
    bool cold = engine->pages.page_bytes >= COLD_PAGE_BYTES;
    int candidates = cold ? TGR_MIN(phase->dying_count, REUSABLE_SLOTS) : 0;
    for (int k = 0; k < engine->parts.plan->page_count; k++)
        workspace->page_places[k] = own_place(engine, workspace, k);
    unsigned reused = 0;
    for (const int *born = phase->born; born < phase->born + phase->born_count; born++) {
        char *memory = NULL;
        for (int k = 0; k < candidates && !memory; k++) {
            int dying = phase->dying[k];
            if (!(reused >> k & 1) &&
                may_overwrite(phase, (tgr_operand){TGR_STORED, dying}, *born) &&
                (!is_read_by_neighbours(engine, phase, dying) ||
                 outlives_its_readers(&engine->pages, sweep, position) ||
                 is_read_by_all_first(engine, phase, dying, *born))) {
                memory = slots[dying][page];
                reused |= 1U << k;
            }
        }
        slots[*born][page] = memory ? memory : tgr_page_take(&engine->pages.workers[w]);
        if (cold && !memory)
            lend_to_scratch(engine, workspace, phase, *born, slots[*born][page]);
    }
    return reused;
}

void tgr_free_dead_pages(tgr_engine *engine, int w, const tgr_phase *phase, const tgr_sweep *sweep,
                         int32_t position, unsigned reused) {
    tgr_worker *worker = &engine->pages.workers[w];
    int32_t own = sweep->order[position];
    for (int k = 0; k < phase->dying_count; k++, reused >>= 1) {
        char **table = engine->workspaces[w].slots[phase->dying[k]];
        bool by_neighbours = is_read_by_neighbours(engine, phase, phase->dying[k]);
        for (int32_t page = by_neighbours ? sweep->last_read[position] : own; page >= 0;
             page = by_neighbours ? sweep->next[page] : -1) {
            if (by_neighbours && engine->pages.shared[page])
                worker->held[worker->held_count++] = table[page];
            else if (page != own || !(reused & 1))
                tgr_page_give(worker, table[page]);
        }
    }
}
