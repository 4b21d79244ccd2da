/* The rows of metrics that a run has logged, and the totals that they count. */
#ifndef TGR_SOLVER_HISTORY_H
#define TGR_SOLVER_HISTORY_H

#include "trackgrad/train.h"

typedef struct {
    double *rows; /* count × TGR_METRIC_COUNT */
    size_t count, capacity;
    double earlier[TGR_METRIC_COUNT];           /* the totals at the checkpoint that was resumed */
    double measuring_messages, measuring_bytes; /* the part of the halo's traffic that is metrics */
    double setup_seconds, loop_seconds;
    double loop_began; /* while the loop runs; otherwise NaN */
} tgr_history;

/* Adds a row, in place of any for the same iteration. Returns false if memory is short. */
bool tgr_history_add(tgr_history *history, const double *metrics);

static inline const double *tgr_history_last(const tgr_history *history) {
    return history->rows + (history->count - 1) * TGR_METRIC_COUNT;
}

/* Seconds on a steady clock. */
double tgr_clock(void);

/* The seconds in this process's loop so far. */
double tgr_loop_seconds(const tgr_history *history);

#endif
