/* Measuring the current iterate. Calls that take an error are collective. */
#ifndef TGR_SOLVER_MONITOR_H
#define TGR_SOLVER_MONITOR_H

#include "engine/engine.h"

typedef struct {
    tgr_engine *engine;
    tgr_objective *objective;
    double *x, *gradient; /* x̄ and ∇f(x̄), as last measured */
    void *point, *result; /* a point for the engine and what it returns, in the run's precision */
    double *node_values;  /* a few lists with an entry per local node */
    double *moves;        /* a vector per thread, if the objective's variables are not the user's */
    double work;          /* multiply-adds per node in a full measurement */
} tgr_monitor;

/* Release it even after a failure. */
bool tgr_monitor_init(tgr_monitor *monitor, tgr_engine *engine, tgr_objective *objective);
void tgr_monitor_release(tgr_monitor *monitor);

/* Sets `x` alone, for the user's sake, so it does not count as a cost of the answer. */
tgr_status tgr_monitor_mean(tgr_monitor *monitor, tgr_error *error);

/* Measures the nodes and, if `full`, the objective. It leaves now->error NaN. */
tgr_status tgr_measure(tgr_monitor *monitor, int64_t iteration, bool full, tgr_measurement *now,
                       tgr_error *error);

/* The same where every node is known to be at x, for an objective that surveys. */
tgr_status tgr_measure_at(tgr_monitor *monitor, const double *x, tgr_measurement *now,
                          tgr_error *error);

/* ∇f at `point`, which is in the run's precision. */
tgr_status tgr_gradient_at(tgr_monitor *monitor, int64_t iteration, const void *point,
                           double *gradient, tgr_error *error);

/* Copies a row to each of a visit's nodes. */
void tgr_repeat_row(const tgr_objective *objective, const tgr_visit *visit, const void *row,
                    void *rows);

/* The means over all nodes of the first `count` lists of `node_values`. */
tgr_status tgr_node_means(tgr_monitor *monitor, int count, double *means, tgr_error *error);

#endif
