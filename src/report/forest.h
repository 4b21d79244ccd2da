/* A forest plot: named estimates with their intervals, one below the other, as SVG. */
#ifndef TGR_REPORT_FOREST_H
#define TGR_REPORT_FOREST_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *name;
    double estimate, lower, upper; /* the last two are NaN for an estimate without an interval */
} tgr_forest_row;

typedef struct {
    const char *label; /* of the axis */
    bool ratios;       /* show exp of each number, on a log scale */
    const tgr_forest_row *rows;
    size_t count;
} tgr_forest;

/* Writes one <svg> element. A dashed line marks no effect. */
void tgr_write_forest(FILE *file, const tgr_forest *forest);

#endif
