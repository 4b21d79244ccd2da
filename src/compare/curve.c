/* One curve for the runs of a setting: the median over seeds, with their range as a band. */
#include "compare/curve.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/aggregate.h"

enum { X, MEDIAN, LOW, HIGH, COLUMNS };

/* Reads one run at rising values of x. */
typedef struct {
    const double *row, *last;
} cursor;

/* Between rows the value is interpolated. A run that has ended keeps its last value. */
static double value_at(cursor *run, tgr_view view, double x) {
    while (run->row < run->last && run->row[TGR_METRIC_COUNT + view.x] <= x)
        run->row += TGR_METRIC_COUNT;
    double before = run->row[view.y];
    if (run->row == run->last || x <= run->row[view.x])
        return before;
    const double *next = run->row + TGR_METRIC_COUNT;
    double share = (x - run->row[view.x]) / (next[view.x] - run->row[view.x]), after = next[view.y];
    if (view.log && before > 0 && after > 0)
        return before * pow(after / before, share);
    return before + (after - before) * share;
}

/* `values` has room for a number per run. The median ends once most runs have, or their last
 * values would look like a plateau. */
static void fill_point(cursor *runs, size_t count, tgr_view view, double x_before, double *values,
                       double *point) {
    size_t known = 0, ended = 0;
    for (size_t r = 0; r < count; r++) {
        values[known] = value_at(&runs[r], view, point[X]);
        known += !isnan(values[known]);
        ended += runs[r].last[view.x] <= x_before;
    }
    double median = tgr_median(values, known);
    point[MEDIAN] = 2 * ended > count ? NAN : median;
    point[LOW] = known ? values[0] : NAN;
    point[HIGH] = known ? values[known - 1] : NAN;
}

/* The curve has a point for each row of the run that goes furthest. */
static tgr_status combine(cursor *runs, size_t count, tgr_view view, tgr_series *series,
                          double **storage, tgr_error *error) {
    cursor longest = runs[0];
    for (size_t r = 1; r < count; r++)
        if (runs[r].last[view.x] > longest.last[view.x])
            longest = runs[r];
    size_t rows = (size_t)(longest.last - longest.row) / TGR_METRIC_COUNT + 1;
    if (count == 1) {
        *series = (tgr_series){.count = rows,
                               .x = longest.row + view.x,
                               .y = longest.row + view.y,
                               .stride = TGR_METRIC_COUNT};
        return TGR_OK;
    }
    double *points = *storage = tgr_zeros(rows * COLUMNS + count, sizeof *points);
    if (!points)
        return tgr_no_memory(error);
    for (size_t row = 0; row < rows; row++) {
        points[row * COLUMNS + X] = longest.row[row * TGR_METRIC_COUNT + view.x];
        double x_before = row ? points[(row - 1) * COLUMNS + X] : -INFINITY;
        fill_point(runs, count, view, x_before, points + rows * COLUMNS, points + row * COLUMNS);
    }
    *series = (tgr_series){.count = rows,
                           .x = points + X,
                           .y = points + MEDIAN,
                           .low = points + LOW,
                           .high = points + HIGH,
                           .stride = COLUMNS};
    return TGR_OK;
}

tgr_status tgr_curve_over_seeds(const tgr_record *records, size_t seeds, bool diverged,
                                tgr_view view, tgr_series *series, double **storage,
                                tgr_error *error) {
    *series = (tgr_series){0};
    *storage = NULL;
    cursor *runs = tgr_zeros(seeds, sizeof *runs);
    if (!runs)
        return tgr_no_memory(error);
    size_t count = 0;
    for (const tgr_record *run = records; run < records + seeds; run++)
        if (run->rows > 0 && (run->status == TGR_RECORD_DIVERGED) == diverged)
            runs[count++] =
                (cursor){run->history, run->history + (run->rows - 1) * TGR_METRIC_COUNT};
    tgr_status status = count ? combine(runs, count, view, series, storage, error) : TGR_OK;
    series->failed = diverged;
    free(runs);
    return status;
}
