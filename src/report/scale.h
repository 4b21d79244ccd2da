/* One axis of a plot: its range, where a value lands on it, and its ticks. */
#ifndef TGR_REPORT_SCALE_H
#define TGR_REPORT_SCALE_H

#include <stdbool.h>
#include <stddef.h>

enum { TGR_MOST_TICKS = 80 };

/* A tick reads `text`, followed by a raised `power` if that is not empty. */
typedef struct {
    double value;
    bool major; /* only these have a label and a grid line */
    char text[24], power[8];
} tgr_tick;

typedef struct tgr_axis_scale {
    bool log;
    double low, high;  /* the range; its base-10 logarithms on a log scale */
    double start, end; /* the pixels of `low` and `high`, which the plot sets */
    int power;         /* the labels are in units of 10^power */
    size_t tick_count;
    tgr_tick ticks[TGR_MOST_TICKS];
} tgr_scale;

/* Whether a value has a place on a log or a linear scale. */
bool tgr_can_place(double value, bool log);

/* A scale that shows least to most, which can both be placed, with a margin and round ticks. */
void tgr_fit_scale(tgr_scale *scale, double least, double most, bool log, bool whole);

/* The pixel of a value, which may lie outside the range; NaN if it cannot be placed. */
double tgr_place(const tgr_scale *scale, double value);

#endif
