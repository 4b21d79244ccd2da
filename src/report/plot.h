/* A plot of series against two axes, as SVG. Fields that are left zero take their defaults. */
#ifndef TGR_REPORT_PLOT_H
#define TGR_REPORT_PLOT_H

#include <stdbool.h>
#include <stdio.h>

enum { TGR_COLOURS = 7 };

typedef enum {
    TGR_MARK_LINE = 0,
    TGR_MARK_POINTS,
    TGR_MARK_LINE_POINTS,
    TGR_MARK_PREDICTION /* a thin dashed line, to lay over measurements */
} tgr_mark;

/* A series may have any length: it is thinned to what can be seen, keeping its extremes. A value
 * that has no place on its axis (NaN, an infinity, or at most 0 on a log axis) leaves a gap. */
typedef struct {
    const char *label; /* for the legend, which is below the axes; NULL for no entry */
    size_t count;
    const double *x, *y;
    const double *low, *high; /* both or neither: a band around the line */
    size_t stride;            /* doubles from one value to the next in all four; 0 means 1 */
    tgr_mark mark;
    /* Series with the same style look alike. Styles count from 1, and past TGR_COLOURS they
     * differ by dashes. 0 takes the next style, or for a prediction that of the series before. */
    int style;
    bool failed; /* ends in a cross, and does not stretch the y axis past its first value */
} tgr_series;

typedef struct {
    const char *label;
    bool log;   /* falls back to linear if no value is positive */
    bool whole; /* ticks only at whole numbers */
} tgr_plot_axis;

/* A dotted grey line across the plot. The axis stretches to show it. */
typedef struct {
    const char *label; /* for the legend; may be NULL */
    double value;
    bool vertical; /* at x = value instead of y = value */
} tgr_reference;

typedef struct {
    tgr_plot_axis x, y;
    const tgr_series *series;
    size_t series_count;
    const tgr_reference *references;
    size_t reference_count;
} tgr_plot;

/* Writes one <svg> element. `id` is unique among the figures of a page. */
void tgr_write_plot(FILE *file, const char *id, const tgr_plot *plot);

/* For other figures: the ticks, grid and label of a horizontal axis, below a frame that runs from
 * y->start up to y->end. They take TGR_X_AXIS_HEIGHT pixels. */
struct tgr_axis_scale;
enum { TGR_X_AXIS_HEIGHT = 46 };
void tgr_draw_x_axis(FILE *file, const char *label, const struct tgr_axis_scale *x,
                     const struct tgr_axis_scale *y);

#endif
