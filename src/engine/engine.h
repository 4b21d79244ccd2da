/* The engine: runs a method's plan on this process's nodes. Calls that take an error are
 * collective, and allocate nothing once the engine is made. */
#ifndef TGR_ENGINE_ENGINE_H
#define TGR_ENGINE_ENGINE_H

#include "engine/schedule.h"
#include "exchange/halo.h"
#include "objective/objective.h"
#include "precondition/prox.h"

typedef struct tgr_engine tgr_engine;

/* All of these outlive the engine. The preconditioner's values and the curvatures may change
 * between calls. */
typedef struct {
    const tgr_plan *plan;
    tgr_mixing *mixing;
    tgr_halo *halo;
    tgr_objective *objective;
    const tgr_preconditioner *preconditioner;
    const tgr_lasso *lasso; /* NULL without an l1 penalty */
    const tgr_compressor *compressor;
    const tgr_curvatures *curvatures;
} tgr_engine_parts;

/* What this process's nodes have received, and the rounds that it took. */
typedef struct {
    double exchanges, messages, bytes;
    double means;                     /* the exchanges that took a mean over all nodes */
    double gradients, full_gradients; /* that each node took: as drawn, and on all its rows */
    double skipped, full_skipped;     /* of those, over all nodes: the ones of absent nodes */
    double reduced_bytes; /* what this rank put into sums between ranks, for the method's means */
} tgr_traffic;

/* Multiply-adds in a node's iteration, besides its gradient. */
double tgr_update_work(const tgr_engine_parts *parts);

tgr_status tgr_engine_new(const tgr_engine_parts *parts, tgr_engine **engine, tgr_error *error);
void tgr_engine_free(tgr_engine *engine);

int tgr_engine_threads(const tgr_engine *engine);
tgr_traffic tgr_engine_traffic(const tgr_engine *engine);

/* Forgets the state, and makes room for the first `variables` of it, for the caller to fill. */
void tgr_engine_reset(tgr_engine *engine, int variables);

/* A local node's row of a state variable. Variable 0 is x. */
void *tgr_engine_row(const tgr_engine *engine, int variable, int32_t local_index);

/* Runs the method's start, when the state is x alone. */
tgr_status tgr_engine_start(tgr_engine *engine, const tgr_schedule *schedule, tgr_error *error);

/* Runs iterations `done` + 1 to `last`. */
tgr_status tgr_engine_run(tgr_engine *engine, int64_t done, int64_t last,
                          const tgr_schedule *schedule, tgr_error *error);

/* Means over all nodes of the network, with the same bits for any threads and ranks: of x, and of
 * the method's invariant after `iteration`. */
tgr_status tgr_engine_mean(tgr_engine *engine, void *mean, tgr_error *error);
tgr_status tgr_engine_invariant(tgr_engine *engine, int64_t iteration, const tgr_schedule *schedule,
                                void *mean, tgr_error *error);

/* A page of nodes, as a visitor sees it. `scratch` and `out` have room for as many rows. */
enum { TGR_VISIT_SCRATCH = 4 };
typedef struct {
    tgr_tile tile;
    const void *x;
    void *scratch[TGR_VISIT_SCRATCH];
    void *out; /* NULL unless a mean is wanted */
    int thread;
} tgr_visit;

/* Calls `visitor` on every page, in parallel. Unless `mean` is NULL, it gets the mean over all
 * nodes of the rows written to `out`. A visitor returns false if the user's callback failed. */
tgr_status tgr_engine_visit(tgr_engine *engine, bool (*visitor)(void *, const tgr_visit *),
                            void *context, void *mean, tgr_error *error);

#endif
