/* One curve for the runs of a setting: the median over seeds, with their range as a band. */
#ifndef TGR_COMPARE_CURVE_H
#define TGR_COMPARE_CURVE_H

#include "compare/record.h"
#include "report/plot.h"

typedef struct {
    tgr_metric x, y;
    bool log; /* y is interpolated as on a log axis */
} tgr_view;

/* Sets the points of `series` from those of the `seeds` records that did, or did not, diverge. It
 * has none if there are no such runs. The caller frees `*storage` after drawing. */
tgr_status tgr_curve_over_seeds(const tgr_record *records, size_t seeds, bool diverged,
                                tgr_view view, tgr_series *series, double **storage,
                                tgr_error *error);

#endif
