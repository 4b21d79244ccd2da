/* Means over all nodes, with the same bits however the nodes are shared out. */
#include <float.h>
#include <string.h>

#include "engine/state.h"
#include "kernel/sum.h"

/* A block of columns on some of the pages. */
typedef struct {
    const tgr_engine *engine;
    char *const *table;
    int32_t first, last; /* positions in the forward order */
    size_t column, length;
} patch;

static size_t block_count(const tgr_engine *engine) {
    return (engine->dimension + TGR_MEAN_COLUMNS - 1) / TGR_MEAN_COLUMNS;
}

/* Of worker w's own pages, or of all pages if workers share the mean out by columns. */
static patch patch_of(const tgr_engine *engine, int w, int slot, size_t block) {
    const tgr_worker *worker = &engine->pages.workers[w];
    size_t column = block * TGR_MEAN_COLUMNS;
    return (patch){engine,
                   engine->workspaces[w].slots[slot],
                   engine->means_by_column ? 0 : worker->begin,
                   engine->means_by_column ? engine->pages.count : worker->end,
                   column,
                   TGR_MIN(TGR_MEAN_COLUMNS, engine->dimension - column)};
}

static double largest_in(patch part) {
    const tgr_kernels *kernels = part.engine->host.kernels;
    size_t d = part.engine->dimension;
    double largest = 0;
    for (int32_t k = part.first; k < part.last; k++) {
        int32_t page = part.engine->pages.sweep[0].order[k];
        size_t rows = tgr_page_nodes(&part.engine->pages, page),
               together = part.length == d ? rows : 1;
        for (size_t i = 0; i < rows; i += together) {
            double here =
                kernels->largest(tgr_real_at(kernels, part.table[page], i * d + part.column),
                                 together * part.length);
            largest = TGR_MAX(largest, here);
        }
    }
    return largest;
}

/* `sums` gets the high parts, and then the low ones. */
static void sum_up(patch part, double largest, double *sums) {
    const tgr_kernels *kernels = part.engine->host.kernels;
    double rounder[2];
    tgr_sum_rounders(largest, part.engine->host.nodes, rounder);
    memset(sums, 0, 2 * part.length * sizeof(double));
    for (int32_t k = part.first; k < part.last; k++) {
        int32_t page = part.engine->pages.sweep[0].order[k];
        kernels->accumulate(sums, sums + part.length,
                            tgr_real_at(kernels, part.table[page], part.column),
                            tgr_page_nodes(&part.engine->pages, page), part.engine->dimension,
                            part.length, rounder);
    }
}

static void divide_sums(patch part, double *sums, int32_t count, void *mean) {
    const tgr_kernels *kernels = part.engine->host.kernels, *f64 = tgr_best_kernels(TGR_F64);
    double *low = sums + part.length;
    tgr_axpby(f64, sums, 1, sums, 1, low, part.length);
    f64->fill(low, count, part.length);
    f64->divide(sums, sums, low, part.length);
    kernels->narrow(tgr_real_at(kernels, mean, part.column), sums, part.length);
}

/* In one process a block can be finished while it is in cache. */
static bool mean_by_columns(tgr_team *team, int slot, int32_t count, void *mean) {
    const tgr_engine *engine = team->engine;
    size_t blocks = block_count(engine), workers = engine->pages.worker_count;
    tgr_team_barrier(team);
    FOR_WORKERS (w, team) {
        for (size_t block = blocks * w / workers; block < blocks * (w + 1) / workers; block++) {
            patch part = patch_of(engine, w, slot, block);
            sum_up(part, largest_in(part), engine->workspaces[w].sums);
            divide_sums(part, engine->workspaces[w].sums, count, mean);
        }
    }
    return tgr_team_check(team);
}

static void merge_largest(tgr_engine *engine) {
    double *largest = engine->workspaces[0].largest;
    for (int w = 1; w < engine->pages.worker_count; w++)
        for (size_t block = 0; block < block_count(engine); block++)
            largest[block] = TGR_MAX(largest[block], engine->workspaces[w].largest[block]);
    tgr_study_subject(engine->host.group, "The largest size in each block of a vector to average");
    tgr_group_max(engine->host.group, largest, block_count(engine), &engine->failure);
}

/* The high and the low parts are whole multiples of their rounders' last place. As such a study
 * masks them in a quarter of the bytes. */
static void scale_parts(const tgr_engine *engine, int slot, double *sums, bool to_whole) {
    for (size_t block = 0; block < block_count(engine); block++) {
        size_t length = patch_of(engine, 0, slot, block).length;
        double rounder[2];
        tgr_sum_rounders(engine->workspaces[0].largest[block], engine->host.nodes, rounder);
        for (int k = 0; k < 2; k++, sums += length) {
            double unit = isfinite(rounder[k]) ? fmax(rounder[k] / 0x1.8p52, DBL_MIN) : 1;
            tgr_scale(tgr_best_kernels(TGR_F64), sums, to_whole ? 1 / unit : unit, sums, length);
        }
    }
}

static void merge_sums(tgr_engine *engine, int slot, int32_t count, void *mean) {
    double *sums = engine->workspaces[0].sums;
    for (int w = 1; w < engine->pages.worker_count; w++)
        tgr_axpby(tgr_best_kernels(TGR_F64), sums, 1, sums, 1, engine->workspaces[w].sums,
                  2 * engine->dimension);
    bool study = tgr_group_is_study(engine->host.group);
    if (study)
        scale_parts(engine, slot, sums, true);
    tgr_study_subject(engine->host.group, "A vector to average, such as parameters or a gradient");
    tgr_group_sum_whole(engine->host.group, sums, 2 * engine->dimension, &engine->failure);
    if (study)
        scale_parts(engine, slot, sums, false);
    for (size_t block = 0; block < block_count(engine); block++)
        divide_sums(patch_of(engine, 0, slot, block), sums + 2 * block * TGR_MEAN_COLUMNS, count,
                    mean);
}

bool tgr_team_mean(tgr_team *team, int slot, int32_t count, void *mean) {
    tgr_engine *engine = team->engine;
    if (engine->means_by_column)
        return mean_by_columns(team, slot, count, mean);
    FOR_WORKERS (w, team) {
        for (size_t block = 0; block < block_count(engine); block++)
            engine->workspaces[w].largest[block] = largest_in(patch_of(engine, w, slot, block));
    }
    tgr_team_barrier(team);
    if (team->thread == 0)
        merge_largest(engine);
    if (!tgr_team_check(team))
        return false;
    FOR_WORKERS (w, team) {
        for (size_t block = 0; block < block_count(engine); block++)
            sum_up(patch_of(engine, w, slot, block), engine->workspaces[0].largest[block],
                   engine->workspaces[w].sums + 2 * block * TGR_MEAN_COLUMNS);
    }
    tgr_team_barrier(team);
    if (team->thread == 0)
        merge_sums(engine, slot, count, mean);
    return tgr_team_check(team);
}

static void mean_of_x(tgr_team *team, void *mean) {
    tgr_team_mean(team, 0, team->engine->host.nodes, mean);
}

tgr_status tgr_engine_mean(tgr_engine *engine, void *mean, tgr_error *error) {
    return tgr_team_run(engine, mean_of_x, mean, error);
}

bool tgr_team_consume(tgr_team *team, void *mean) {
    tgr_engine *engine = team->engine;
    int slot = engine->parts.plan->state_count;
    bool ok = tgr_team_mean(team, slot, engine->host.nodes, mean);
    FOR_WORKERS (w, team) {
        tgr_worker *worker = &engine->pages.workers[w];
        for (int32_t k = worker->end; k > worker->begin; k--)
            tgr_page_give(worker,
                          engine->workspaces[w].slots[slot][engine->pages.sweep[0].order[k - 1]]);
    }
    return ok;
}
