/* The gradient of a model with one output, on a small dense table that is stored in panels.
 *
 * A panel holds a few vectors of rows, column after column, and is padded with zeros. All its
 * scores stay in registers, and every load is whole and aligned. In the cache, that takes about two
 * thirds of the time of going row by row. */
#include "kernel/generic/loss.h"

enum { MOST_PANEL_VECTORS = 12 }; /* leaves registers for four sums */
_Static_assert((int)MOST_PANEL_VECTORS <= MOST_SCORE_VECTORS, "a panel is differentiated at once");

/* Gives each height its own code. Instrumented, all those copies take a minute to compile. */
#ifdef __SANITIZE_ADDRESS__
#define FOR_EACH_HEIGHT
#else
#define FOR_EACH_HEIGHT UNROLLED
#endif

/* Panels are about equally high, since a low one cannot hide the multiply-add's latency. */
INLINE size_t panel_vectors(size_t rows_left) {
    size_t vectors = (rows_left + LANES - 1) / LANES;
    if (vectors <= MOST_PANEL_VECTORS)
        return vectors;
    return vectors <= 2 * MOST_PANEL_VECTORS ? (vectors + 1) / 2 : MOST_PANEL_VECTORS;
}

static size_t make_panels(const tgr_rows *rows, void *out) {
    real *panel = out;
    size_t total = 0;
    for (size_t start = 0, height = 0; start < rows->count; start += height) {
        height = panel_vectors(rows->count - start) * LANES;
        for (size_t r = 0; panel && r < height; r++) {
            bool present = start + r < rows->count;
            size_t first = present ? tgr_row_number(rows, start + r) * rows->columns : 0;
            for (size_t j = 0; j < rows->columns; j++)
                panel[total + j * height + r] =
                    present ? ((const real *)rows->values)[first + j] : 0;
        }
        total += height * rows->columns;
    }
    return total;
}

/* The next panel is fetched at half the pace of reading this one, during both of its uses. */
INLINE void fetch_half(const char **ahead, size_t vectors) {
    fetch_lines(*ahead, vectors * VECTOR_BYTES / 2);
    *ahead += vectors * VECTOR_BYTES / 2;
}

INLINE void score_panel(const vector *panel, size_t columns, const real *x, real intercept,
                        vector *scores, size_t vectors, const char **ahead) {
    vector sum[MOST_PANEL_VECTORS];
    UNROLLED
    for (size_t k = 0; k < vectors; k++)
        sum[k] = splat(intercept);
    for (size_t j = 0; j < columns; j++, panel += vectors) {
        vector weight = splat(x[j]);
        UNROLLED
        for (size_t k = 0; k < vectors; k++)
            sum[k] = multiply_add(panel[k], weight, sum[k]);
        fetch_half(ahead, vectors);
    }
    UNROLLED
    for (size_t k = 0; k < vectors; k++)
        scores[k] = sum[k];
}

/* Lane j of the result is column j's dot product with the derivatives, for `count` columns. */
INLINE vector column_dots(const vector *panel, size_t count, const vector *derivative,
                          size_t vectors) {
    vector sum[LANES];
    UNROLLED
    for (size_t j = 0; j < LANES; j++) {
        sum[j] = splat(0);
        if (j >= count)
            continue;
        UNROLLED
        for (size_t k = 0; k < vectors; k++)
            sum[j] = multiply_add(panel[j * vectors + k], derivative[k], sum[j]);
    }
    UNROLLED
    for (size_t folded = 1, left = LANES / 2; folded < LANES; folded *= 2, left /= 2) {
        UNROLLED
        for (size_t j = 0; j < left; j++)
            sum[j] = fold(sum[2 * j], sum[2 * j + 1], folded);
    }
    return sum[0];
}

/* gradient = scale × start + Σ derivative × row. */
INLINE void add_panel(const vector *panel, size_t columns, const vector *derivatives, real scale,
                      const real *start, real *gradient, size_t vectors, const char **ahead) {
    vector derivative[MOST_PANEL_VECTORS];
    UNROLLED
    for (size_t k = 0; k < vectors; k++)
        derivative[k] = derivatives[k];
    FOR_VECTORS(columns, {
        vector dots = column_dots(panel + at * vectors, lanes, derivative, vectors);
        fetch_half(ahead, LANES * vectors);
        store(gradient + at, multiply_add(splat(scale), load(start + at, lanes), dots), lanes);
    });
}

static void panel_linear(const tgr_linear *model, const void *panels, const tgr_summation *sum) {
    const vector *panel = panels;
    const size_t columns = model->rows.columns, count = model->rows.count;
    const real *x = sum->x, intercept = model->intercept ? x[columns] : 0;
    real *gradient = sum->gradient;
    vector values[MOST_PANEL_VECTORS], total = {0};
    for (size_t start = 0, vectors = 0; start < count; start += vectors * LANES) {
        vectors = panel_vectors(count - start);
        const char *ahead = (const char *)(panel + columns * vectors);
        FOR_EACH_HEIGHT
        for (size_t known = 1; known <= MOST_PANEL_VECTORS; known++)
            if (vectors == known)
                score_panel(panel, columns, x, intercept, values, known, &ahead);
        differentiate(model, start, TGR_MIN(vectors * LANES, count - start), values, sum->loss);
        vector of_panel = {0};
        for (size_t k = 0; model->intercept && k < vectors; k++)
            of_panel += values[k];
        total += of_panel;
        FOR_EACH_HEIGHT
        for (size_t known = 1; known <= MOST_PANEL_VECTORS; known++)
            if (vectors == known)
                add_panel(panel, columns, values, start ? 1 : (real)sum->l2, start ? gradient : x,
                          gradient, known, &ahead);
        panel += columns * vectors;
    }
    if (model->intercept)
        gradient[columns] = sum_lanes(total);
}
