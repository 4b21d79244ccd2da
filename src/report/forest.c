/* A forest plot: named estimates with their intervals. */
#include "report/forest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "report/plot.h"
#include "report/scale.h"

enum { ROW_HEIGHT = 20, PADDING = 10, LEAST_NAME_WIDTH = 50, MOST_NAME_WIDTH = 220 };

/* A ratio per unit can be enormous, and would squeeze all others onto the line of no effect. One
 * past this factor ends in an arrow at the frame. */
static const double WIDEST_RATIO = 1000;

/* Names end at the frame, so a font that is wider than Helvetica would push them off the left. */
static const double WIDE_FONT = 1.15;

static double shown(const tgr_forest *forest, double value) {
    return forest->ratios ? exp(value) : value;
}

static tgr_scale fit_scale(const tgr_forest *forest) {
    double least = 0, most = 0, limit = forest->ratios ? log(WIDEST_RATIO) : 1e300, names = 0;
    for (const tgr_forest_row *row = forest->rows; row < forest->rows + forest->count; row++) {
        least = fmin(least, fmin(row->estimate, row->lower));
        most = fmax(most, fmax(row->estimate, row->upper));
        names = fmax(names, WIDE_FONT * tgr_text_width(row->name));
    }
    tgr_scale x;
    tgr_fit_scale(&x, shown(forest, fmax(least, -limit)), shown(forest, fmin(most, limit)),
                  forest->ratios, false);
    x.start = ceil(fmin(fmax(names, LEAST_NAME_WIDTH), MOST_NAME_WIDTH)) + PADDING;
    x.end = TGR_FIGURE_WIDTH - 2 * PADDING;
    return x;
}

/* The pixel of a value, or of the frame where the value lies past it. */
static double place(const tgr_forest *forest, const tgr_scale *x, double value) {
    double at = tgr_place(x, shown(forest, value));
    return isnan(at) ? (value < 0 ? x->start : x->end) : fmin(fmax(at, x->start), x->end);
}

/* A column's terms differ only in their levels, so a long term is cut in its column's name. */
static void write_term(FILE *file, const char *term, double room) {
    const char *level = strchr(term, '=');
    double rest = level ? room - tgr_text_width(level) : 0;
    char *column = rest >= LEAST_NAME_WIDTH ? strndup(term, (size_t)(level - term)) : NULL;
    if (column)
        tgr_write_fitted(file, column, rest);
    tgr_write_fitted(file, column ? level : term, room);
    free(column);
}

static void draw_row(FILE *file, const tgr_forest *forest, const tgr_forest_row *row,
                     const tgr_scale *x, double y) {
    tgr_markup(file, "<text x='%.1f' y='%.1f' text-anchor='end'>", x->start - 7, y + 4.5);
    write_term(file, row->name, (x->start - PADDING) / WIDE_FONT + 1);
    fputs("</text>\n", file);
    double at = place(forest, x, row->estimate);
    double from = place(forest, x, isnan(row->lower) ? 0 : row->lower);
    double to = isnan(row->upper) ? at : place(forest, x, row->upper);
    tgr_markup(file, "<path stroke='%s' stroke-width='1.8' d='M%.1f %.1fH%.1f'/>\n",
               isnan(row->lower) ? "#c4dcec" : "#0072B2", from, y, to);
    if (at > x->start && at < x->end)
        tgr_markup(file, "<path fill='#0072B2' d='M%.1f %.1fm-3.5-3.5h7v7h-7z'/>\n", at, y);
    if (from == x->start)
        tgr_markup(file, "<path fill='#0072B2' d='M%.1f %.1fl8-4v8z'/>\n", from, y);
    if (to == x->end)
        tgr_markup(file, "<path fill='#0072B2' d='M%.1f %.1fl-8-4v8z'/>\n", to, y);
}

void tgr_write_forest(FILE *file, const tgr_forest *forest) {
    tgr_scale x = fit_scale(forest);
    tgr_scale y = {.end = PADDING, .start = 2 * PADDING + (double)forest->count * ROW_HEIGHT};
    tgr_open_svg(file, y.start + TGR_X_AXIS_HEIGHT + 4);
    tgr_draw_x_axis(file, forest->label, &x, &y);
    tgr_markup(file, "<path stroke='#666' stroke-dasharray='4 3' d='M%.1f %.1fV%.1f'/>\n",
               place(forest, &x, 0), y.start, y.end);
    tgr_markup(file,
               "<rect x='%.0f' y='%.0f' width='%.0f' height='%.0f' fill='none' stroke='#444'/>\n",
               x.start, y.end, x.end - x.start, y.start - y.end);
    for (size_t k = 0; k < forest->count; k++)
        draw_row(file, forest, &forest->rows[k], &x,
                 1.5 * PADDING + ((double)k + 0.5) * ROW_HEIGHT);
    fputs("</svg>\n", file);
}
