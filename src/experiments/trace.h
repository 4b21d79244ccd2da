/* The curves of an experiment, and the numbers that sum them up. A point that is NaN makes each of
 * those NaN. */
#ifndef TGR_EXPERIMENTS_TRACE_H
#define TGR_EXPERIMENTS_TRACE_H

#include "experiments/estimate.h"
#include "report/plot.h"

enum { TGR_EXPERIMENT_POINTS = 256 };

/* The points come from independent runs. */
typedef struct {
    const char *label;
    tgr_mark mark;
    size_t count;
    double x[TGR_EXPERIMENT_POINTS], y[TGR_EXPERIMENT_POINTS];
    double error[TGR_EXPERIMENT_POINTS]; /* the standard error of y */
    int freedom;                         /* of each of those */
} tgr_trace;

void tgr_trace_add(tgr_trace *trace, double x, double y);
void tgr_trace_add_estimate(tgr_trace *trace, double x, tgr_estimate y);

/* The slope of the least-squares line through log y against log x. */
tgr_estimate tgr_trace_slope(const tgr_trace *trace);

/* The same with a standard error from the scatter about that line, for runs whose rows are
 * correlated for too long to give standard errors of their own. */
tgr_estimate tgr_trace_slope_by_scatter(const tgr_trace *trace);

/* The last y over the first. */
tgr_estimate tgr_trace_rise(const tgr_trace *trace);

/* Of the ratios of a curve to an exact one at the same points: the largest, and the furthest from
 * 1, in standard errors if there are any. */
tgr_estimate tgr_largest_ratio(const tgr_trace *measured, const tgr_trace *exact);
tgr_estimate tgr_worst_ratio(const tgr_trace *measured, const tgr_trace *exact);

/* Of two such worst ratios, the worse. */
tgr_estimate tgr_worse_ratio(tgr_estimate a, tgr_estimate b);

#endif
