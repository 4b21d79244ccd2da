/* Laying a plot out: the ranges of its axes, its frame, and the legend below it. */
#include "report/plot.h"

#include <math.h>

#include "base/memory.h"
#include "report/markup.h"
#include "report/series.h"

enum { FRAME_HEIGHT = 270, PADDING = 10, LEGEND_ROW = 18, LEGEND_GAP = 14 };
enum { LABEL_INDENT = TGR_SAMPLE_WIDTH + 6 };

static const char *const reference_dashes[] = {"1.5 3", "6 2 1.5 2", "10 4"};

typedef struct {
    double least, most;
} extent;

static void stretch(extent *range, double value, bool log) {
    if (!tgr_can_place(value, log))
        return;
    range->least = TGR_MIN(range->least, value);
    range->most = TGR_MAX(range->most, value);
}

static void stretch_over_series(extent *range, const tgr_series *series, bool vertical, bool log) {
    extent own = {INFINITY, -INFINITY};
    double first = NAN;
    const double *arrays[] = {vertical ? series->y : series->x, series->low, series->high};
    for (size_t a = 0; a < (vertical ? TGR_LENGTH(arrays) : 1); a++) {
        for (size_t i = 0; arrays[a] && i < series->count; i++) {
            stretch(&own, tgr_series_value(series, arrays[a], i), log);
            if (isnan(first) && own.least <= own.most)
                first = own.most;
        }
    }
    /* A diverging run would flatten the other curves, so show only the start of its rise. */
    if (vertical && series->failed)
        own.most = fmin(own.most, log ? 1e3 * first : first + fabs(first));
    stretch(range, own.least, log);
    stretch(range, own.most, log);
}

static extent extent_of(const tgr_plot *plot, bool vertical, bool log) {
    extent range = {INFINITY, -INFINITY};
    for (size_t s = 0; s < plot->series_count; s++)
        stretch_over_series(&range, &plot->series[s], vertical, log);
    return range;
}

static void fit_axis(tgr_scale *scale, const tgr_plot *plot, bool vertical) {
    const tgr_plot_axis *axis = vertical ? &plot->y : &plot->x;
    bool log = axis->log;
    extent range = extent_of(plot, vertical, log);
    if (log && range.least > range.most)
        range = extent_of(plot, vertical, log = false);
    for (size_t r = 0; r < plot->reference_count; r++)
        if (plot->references[r].vertical != vertical)
            stretch(&range, plot->references[r].value, log);
    if (range.least > range.most)
        range = (extent){0, 1};
    tgr_fit_scale(scale, range.least, range.most, log, axis->whole);
}

static double tick_width(const tgr_tick *tick) {
    return tick->major ? tgr_text_width(tick->text) + 0.7 * tgr_text_width(tick->power) : 0;
}

static double widest_tick(const tgr_scale *scale) {
    double widest = 0;
    for (size_t t = 0; t < scale->tick_count; t++)
        widest = fmax(widest, tick_width(&scale->ticks[t]));
    return widest;
}

static void write_tick_label(FILE *file, const tgr_tick *tick, double x, double y,
                             const char *anchor) {
    tgr_markup(file, "<text x='%.1f' y='%.1f' text-anchor='%s' font-size='12'>%s", x, y, anchor,
               tick->text);
    if (*tick->power)
        tgr_markup(file, "<tspan dy='-5' font-size='9'>%s</tspan>", tick->power);
    fputs("</text>\n", file);
}

static void draw_rule(FILE *file, const char *colour, bool vertical, double at, double from,
                      double to) {
    tgr_markup(file, "<path stroke='%s' d='M%.1f %.1f%c%.1f'/>\n", colour, vertical ? at : from,
               vertical ? from : at, vertical ? 'V' : 'H', to);
}

static void draw_ticks(FILE *file, const tgr_scale *scale, const tgr_scale *other, bool vertical) {
    double outward = vertical ? -1 : 1, free_from = 0;
    for (size_t t = 0; t < scale->tick_count; t++) {
        const tgr_tick *tick = &scale->ticks[t];
        double at = tgr_place(scale, tick->value), half = tick_width(tick) / 2;
        if (isnan(at))
            continue;
        if (tick->major)
            draw_rule(file, "#e8e8e8", !vertical, at, other->start, other->end);
        draw_rule(file, "#444", !vertical, at, other->start,
                  other->start + outward * (tick->major ? 4.5 : 2.5));
        if (tick->major && vertical) {
            write_tick_label(file, tick, other->start - 7, at + 4, "end");
        } else if (tick->major && at - half >= free_from && at + half <= TGR_FIGURE_WIDTH) {
            write_tick_label(file, tick, at, other->start + 19, "middle");
            free_from = at + half + 2;
        }
    }
}

static void draw_axis_label(FILE *file, const char *label, const tgr_scale *scale, bool vertical,
                            double at) {
    double middle = (scale->start + scale->end) / 2;
    tgr_markup(file, "<text text-anchor='middle' transform='translate(%.1f %.1f) rotate(%d)'>",
               vertical ? at : middle, vertical ? middle : at, vertical ? -90 : 0);
    tgr_write_fitted(file, label ? label : "",
                     fabs(scale->end - scale->start) + (scale->power ? -30 : 20));
    if (scale->power)
        tgr_markup(file, " (×10<tspan dy='-5' font-size='9'>%s%d</tspan><tspan dy='5'>)</tspan>",
                   scale->power < 0 ? "−" : "", abs(scale->power));
    fputs("</text>\n", file);
}

void tgr_draw_x_axis(FILE *file, const char *label, const tgr_scale *x, const tgr_scale *y) {
    draw_ticks(file, x, y, false);
    draw_axis_label(file, label, x, false, y->start + TGR_X_AXIS_HEIGHT - 7);
}

/* Series number `index` with its style settled. `*style` is that of the series before. */
static tgr_series styled(const tgr_plot *plot, size_t index, int *style) {
    tgr_series series = plot->series[index];
    if (series.style > 0)
        *style = series.style;
    else if (series.mark != TGR_MARK_PREDICTION || *style == 0)
        ++*style;
    series.style = *style;
    return series;
}

static void open_reference(FILE *file, size_t index) {
    tgr_markup(file, "<path stroke='#666' stroke-width='1.2' stroke-dasharray='%s' d='",
               reference_dashes[index % TGR_LENGTH(reference_dashes)]);
}

static void draw_references(FILE *file, const tgr_plot *plot, const tgr_scale *x,
                            const tgr_scale *y) {
    for (size_t r = 0; r < plot->reference_count; r++) {
        const tgr_reference *line = &plot->references[r];
        double at = tgr_place(line->vertical ? x : y, line->value);
        if (isnan(at))
            continue;
        open_reference(file, r);
        if (line->vertical)
            tgr_markup(file, "M%.1f %.1fV%.1f'/>\n", at, y->start, y->end);
        else
            tgr_markup(file, "M%.1f %.1fH%.1f'/>\n", x->start, at, x->end);
    }
}

static void draw_data(FILE *file, const char *id, const tgr_plot *plot, const tgr_scale *x,
                      const tgr_scale *y) {
    char frame[128];
    snprintf(frame, sizeof frame, "x='%d' y='%d' width='%d' height='%d'", (int)x->start,
             (int)y->end, (int)(x->end - x->start), FRAME_HEIGHT);
    fprintf(file, "<clipPath id='%s-frame'><rect %s/></clipPath>\n<g clip-path='url(#%s-frame)'>\n",
            id, frame, id);
    draw_references(file, plot, x, y);
    for (int layer = 0; layer < 2; layer++) { /* bands first, so that none covers a line */
        int style = 0;
        for (size_t s = 0; s < plot->series_count; s++) {
            tgr_series series = styled(plot, s, &style);
            (layer == 0 ? tgr_draw_band : tgr_draw_series)(file, &series, x, y);
        }
    }
    fprintf(file, "</g>\n<rect %s fill='none' stroke='#444'/>\n", frame);
}

/* The legend is a grid of equal cells, filled row by row. */
typedef struct {
    size_t entries, columns, rows, filled;
    double left, top, cell_width;
} legend;

static legend plan_legend(const tgr_plot *plot, const tgr_scale *x, double top) {
    legend grid = {.top = top};
    double room = TGR_FIGURE_WIDTH - PADDING, widest = 0;
    for (size_t i = 0; i < plot->series_count + plot->reference_count; i++) {
        const char *label = i < plot->series_count ? plot->series[i].label
                                                   : plot->references[i - plot->series_count].label;
        grid.entries += label != NULL;
        widest = fmax(widest, label ? tgr_text_width(label) : 0);
    }
    if (grid.entries == 0)
        return grid;
    grid.cell_width = fmin(room, ceil(widest) + LABEL_INDENT + LEGEND_GAP);
    size_t fitting = (size_t)(room / grid.cell_width);
    grid.rows = (grid.entries + fitting - 1) / fitting;
    grid.columns = (grid.entries + grid.rows - 1) / grid.rows;
    double width = (double)grid.columns * grid.cell_width;
    grid.left = fmin((x->start + x->end - width + LEGEND_GAP) / 2, TGR_FIGURE_WIDTH - width);
    return grid;
}

/* Writes a label in the next cell, and says where its sample goes. */
static void add_entry(FILE *file, legend *grid, const char *label, double *left, double *middle) {
    size_t row = grid->filled / grid->columns, column = grid->filled % grid->columns;
    grid->filled++;
    *left = grid->left + (double)column * grid->cell_width;
    *middle = grid->top + ((double)row + 0.5) * LEGEND_ROW;
    tgr_markup(file, "<text x='%.1f' y='%.1f'>", *left + LABEL_INDENT, *middle + 4.5);
    tgr_write_fitted(file, label, grid->cell_width - LABEL_INDENT - LEGEND_GAP);
    fputs("</text>\n", file);
}

static void draw_legend(FILE *file, const tgr_plot *plot, legend grid) {
    double left = 0, middle = 0;
    int style = 0;
    for (size_t s = 0; s < plot->series_count; s++) {
        tgr_series series = styled(plot, s, &style);
        if (!series.label)
            continue;
        add_entry(file, &grid, series.label, &left, &middle);
        tgr_draw_sample(file, &series, left, middle);
    }
    for (size_t r = 0; r < plot->reference_count; r++) {
        if (!plot->references[r].label)
            continue;
        add_entry(file, &grid, plot->references[r].label, &left, &middle);
        open_reference(file, r);
        tgr_markup(file, "M%.1f %.1fh%d'/>\n", left, middle, TGR_SAMPLE_WIDTH);
    }
}

void tgr_write_plot(FILE *file, const char *id, const tgr_plot *plot) {
    tgr_scale x, y;
    fit_axis(&x, plot, false);
    fit_axis(&y, plot, true);
    x.start = fmax(64, ceil(widest_tick(&y)) + 30);
    x.end = TGR_FIGURE_WIDTH - 2 * PADDING;
    y.end = PADDING;
    y.start = y.end + FRAME_HEIGHT;
    legend grid = plan_legend(plot, &x, y.start + TGR_X_AXIS_HEIGHT + 2);

    tgr_open_svg(file, grid.top + (double)grid.rows * LEGEND_ROW + 4);
    tgr_draw_x_axis(file, plot->x.label, &x, &y);
    draw_ticks(file, &y, &x, true);
    draw_axis_label(file, plot->y.label, &y, true, 16);
    draw_data(file, id, plot, &x, &y);
    if (grid.entries > 0)
        draw_legend(file, plot, grid);
    fputs("</svg>\n", file);
}
