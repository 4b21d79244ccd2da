/* Turning a measurement into a row of metrics. All calls are collective. */
#ifndef TGR_SOLVER_LOG_H
#define TGR_SOLVER_LOG_H

#include "solver/run.h"

/* Fills in the metrics that only count: iteration, step, traffic and time. */
tgr_status tgr_count_totals(tgr_run *run, double *metrics, tgr_error *error);

/* All the metrics of a measurement that has just been made. */
tgr_status tgr_metrics_of(tgr_run *run, const tgr_measurement *now, double *metrics,
                          tgr_error *error);

/* Adds them to the history. */
tgr_status tgr_log(tgr_run *run, const tgr_measurement *now, tgr_error *error);

#endif
