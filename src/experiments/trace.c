/* The curves of an experiment, and the numbers that sum them up. */
#include "experiments/trace.h"

#include <math.h>

void tgr_trace_add_estimate(tgr_trace *trace, double x, tgr_estimate y) {
    if (trace->count < TGR_EXPERIMENT_POINTS) {
        trace->x[trace->count] = x;
        trace->y[trace->count] = y.value;
        trace->error[trace->count++] = y.error;
        trace->freedom = y.freedom;
    }
}

void tgr_trace_add(tgr_trace *trace, double x, double y) {
    tgr_trace_add_estimate(trace, x, (tgr_estimate){.value = y});
}

static double mean_log(const double *values, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += log(values[k]);
    return sum / (double)count;
}

/* The standard error of log y is that of y over y. */
tgr_estimate tgr_trace_slope(const tgr_trace *trace) {
    double centre = mean_log(trace->x, trace->count), along = 0, squares = 0, variance = 0;
    for (size_t k = 0; k < trace->count; k++) {
        double offset = log(trace->x[k]) - centre;
        along += offset * log(trace->y[k]);
        squares += offset * offset;
        variance += pow(offset * trace->error[k] / trace->y[k], 2);
    }
    return (tgr_estimate){
        .value = along / squares, .error = sqrt(variance) / squares, .freedom = trace->freedom};
}

tgr_estimate tgr_trace_slope_by_scatter(const tgr_trace *trace) {
    double slope = tgr_trace_slope(trace).value, squares = 0, residuals = 0;
    double centre = mean_log(trace->x, trace->count), level = mean_log(trace->y, trace->count);
    for (size_t k = 0; k < trace->count; k++) {
        double offset = log(trace->x[k]) - centre;
        squares += offset * offset;
        residuals += pow(log(trace->y[k]) - level - slope * offset, 2);
    }
    int freedom = (int)trace->count - 2;
    return (tgr_estimate){
        .value = slope, .error = sqrt(residuals / freedom / squares), .freedom = freedom};
}

tgr_estimate tgr_trace_rise(const tgr_trace *trace) {
    size_t last = trace->count - 1;
    double rise = trace->y[last] / trace->y[0];
    double share = hypot(trace->error[0] / trace->y[0], trace->error[last] / trace->y[last]);
    return (tgr_estimate){.value = rise, .error = rise * share, .freedom = trace->freedom};
}

static tgr_estimate ratio_at(const tgr_trace *measured, const tgr_trace *exact, size_t k) {
    return (tgr_estimate){measured->y[k] / exact->y[k], measured->error[k] / exact->y[k],
                          measured->freedom, 1};
}

tgr_estimate tgr_largest_ratio(const tgr_trace *measured, const tgr_trace *exact) {
    tgr_estimate largest = ratio_at(measured, exact, 0);
    for (size_t k = 1; k < measured->count; k++) {
        tgr_estimate ratio = ratio_at(measured, exact, k);
        largest = ratio.value > largest.value || isnan(ratio.value) ? ratio : largest;
    }
    return largest;
}

static double surprise_of(tgr_estimate ratio) {
    return fabs(ratio.value - 1) / (ratio.freedom ? ratio.error : 1);
}

tgr_estimate tgr_worse_ratio(tgr_estimate a, tgr_estimate b) {
    tgr_estimate worse = surprise_of(b) > surprise_of(a) || isnan(b.value) ? b : a;
    worse.chosen = a.chosen + b.chosen;
    return worse;
}

tgr_estimate tgr_worst_ratio(const tgr_trace *measured, const tgr_trace *exact) {
    tgr_estimate worst = ratio_at(measured, exact, 0);
    for (size_t k = 1; k < measured->count; k++)
        worst = tgr_worse_ratio(worst, ratio_at(measured, exact, k));
    return worst;
}
