/* The gradient of a model with one output. Rows go in blocks that stay in the first-level cache
 * between their two uses, so memory delivers each row once. */
#include "kernel/generic/elementwise.h"
#include "kernel/generic/loss.h"

enum {
    ROW_GROUP = 8, /* rows whose dot products, taken together, hide the multiply-add's latency */
    SCORE_ROWS = TGR_MAX(LANES, ROW_GROUP), /* whose scores are stored together */
    MOST_BLOCK_ROWS = 64,
    NARROW_COLUMNS = 4,
    BLOCK_BYTES = 16 << 10
};
_Static_assert(MOST_BLOCK_ROWS <= MOST_SCORE_VECTORS * LANES, "a block is differentiated at once");

/* The rows after a block are fetched into cache while it is in use: half during each of its two
 * uses, so that memory is never idle. After a node's last block come the next node's rows. */
typedef struct {
    const char *next;
    size_t pace; /* 1, or 0 if the rows are scattered */
} fetcher;

INLINE void fetch(fetcher *ahead, size_t vectors) {
    fetch_lines(ahead->next, vectors * VECTOR_BYTES);
    ahead->next += ahead->pace * vectors * VECTOR_BYTES;
}

/* Asks for the starts of scattered rows all at once, so that their cache misses overlap. */
static void fetch_scattered(const tgr_rows *rows, size_t start, size_t count) {
    for (size_t r = start; r < TGR_MIN(start + count, rows->count); r++) {
        size_t row = tgr_row_number(rows, r);
        size_t begin = rows->first ? (size_t)rows->first[row] : row * rows->columns;
        size_t end = rows->first ? (size_t)rows->first[row + 1] : begin + rows->columns;
        for (size_t entry = begin; entry < TGR_MIN(end, begin + 128);
             entry += TGR_CACHE_LINE / sizeof(real)) {
            __builtin_prefetch((const real *)rows->values + entry);
            if (rows->first)
                __builtin_prefetch(rows->column + entry);
        }
    }
}

/* The dot products of ROW_GROUP rows with x, folded together into the first vectors of `sum`. */
INLINE void group_dots(const real *const *row, size_t columns, const real *x, fetcher *ahead,
                       vector sum[ROW_GROUP]) {
    UNROLLED
    for (int k = 0; k < ROW_GROUP; k++)
        sum[k] = splat(0);
    FOR_VECTORS(columns, {
        vector weights = load(x + at, lanes);
        UNROLLED
        for (int k = 0; k < ROW_GROUP; k++) {
            sum[k] = multiply_add(load(row[k] + at, lanes), weights, sum[k]);
        }
        fetch(ahead, ROW_GROUP / 2);
    });
    UNROLLED
    for (size_t count = 1, left = ROW_GROUP / 2; count < TGR_MIN(LANES, ROW_GROUP);
         count *= 2, left /= 2) {
        UNROLLED
        for (size_t k = 0; k < left; k++)
            sum[k] = fold(sum[2 * k], sum[2 * k + 1], count);
    }
}

/* Writes SCORE_ROWS scores, of which the first `count` are wanted. */
INLINE void score_rows(const real *const *row, size_t count, size_t columns, const real *x,
                       real intercept, fetcher *ahead, real *scores) {
    vector sum[ROW_GROUP], more[ROW_GROUP];
    group_dots(row, columns, x, ahead, sum);
    if (LANES > ROW_GROUP && count > ROW_GROUP) {
        group_dots(row + ROW_GROUP, columns, x, ahead, more);
        sum[0] = fold(sum[0], more[0], ROW_GROUP);
    } else if (LANES > ROW_GROUP) {
        sum[0] = fold(sum[0], sum[0], ROW_GROUP);
    }
    UNROLLED
    for (size_t k = 0; k < SCORE_ROWS / LANES; k++)
        store(scores + k * LANES, sum[k] + intercept, LANES);
}

/* gradient = scale × start + Σ derivative × row, two rows at a time. */
INLINE void add_rows_strip(strip s, const real *const *row, size_t count, const real *derivative,
                           real scale, const real *start, real *gradient, fetcher *ahead) {
    vector even[WIDE_STRIP], odd[WIDE_STRIP]; /* two sums hide the latency of the multiply-add */
    FOR_STRIP (k, s) {
        even[k] = scale * load_strip(start, s, k);
        odd[k] = splat(0);
    }
    for (size_t r = 0; r < count; r += 2) {
        FOR_STRIP (k, s) {
            even[k] = multiply_add(splat(derivative[r]), load_strip(row[r], s, k), even[k]);
            odd[k] = multiply_add(splat(derivative[r + 1]), load_strip(row[r + 1], s, k), odd[k]);
        }
        fetch(ahead, s.vectors);
    }
    FOR_STRIP (k, s)
        store_strip(gradient, s, k, even[k] + odd[k]);
}

/* The addresses of `count` rows from `start` on. Past the end, the last row repeats. */
INLINE void locate_rows(const tgr_rows *rows, size_t start, size_t count, const real **row) {
    const real *values = rows->values;
    if (!rows->index) {
        const real *next = values + (rows->begin + start) * rows->columns;
        size_t present = TGR_MIN(count, rows->count - start);
        for (size_t r = 0; r < present; r++, next += rows->columns)
            row[r] = next;
        for (size_t r = present; r < count; r++)
            row[r] = next - rows->columns;
        return;
    }
    for (size_t r = 0; r < count; r++)
        row[r] = values + tgr_row_number(rows, TGR_MIN(start + r, rows->count - 1)) * rows->columns;
}

INLINE real sum_of(const real *values, size_t count) {
    vector sum = {0};
    FOR_VECTORS(count, sum += load(values + at, lanes));
    return sum_lanes(sum);
}

INLINE size_t block_rows(const tgr_rows *rows) {
    size_t block = MOST_BLOCK_ROWS;
    while (block > ROW_GROUP && block * rows->columns * sizeof(real) > BLOCK_BYTES)
        block /= 2;
    return block;
}

static void dense_linear(const tgr_linear *model, const tgr_summation *sum) {
    const real *x = sum->x;
    real *gradient = sum->gradient;
    const tgr_rows *rows = &model->rows;
    const size_t columns = rows->columns;
    const size_t block = block_rows(rows);
    vector values[MOST_BLOCK_ROWS / LANES + 1];
    real *derivative = (real *)values;
    const real *row[MOST_BLOCK_ROWS], intercept = model->intercept ? x[columns] : 0;
    for (size_t start = 0; start < rows->count; start += block) {
        size_t count = TGR_MIN(block, rows->count - start);
        locate_rows(rows, start, tgr_round_up(count, ROW_GROUP), row);
        fetcher ahead = {(const char *)(row[count - 1] + columns), rows->index ? 0 : 1};
        if (rows->index)
            fetch_scattered(rows, start ? start + block : 0, start ? block : 2 * block);
        for (size_t r = 0; r < count; r += SCORE_ROWS)
            score_rows(row + r, count - r, columns, x, intercept, &ahead, derivative + r);
        differentiate(model, start, count, values, sum->loss);
        derivative[count] = 0;
        bool fresh = sum->fresh && start == 0;
        FOR_STRIPS_OF(WIDE_STRIP, columns, add_rows_strip, row, count, derivative,
                      fresh ? (real)sum->l2 : 1, fresh ? x : gradient, gradient, &ahead);
        if (model->intercept)
            gradient[columns] = (fresh ? 0 : gradient[columns]) + sum_of(derivative, count);
    }
}

/* So few columns would leave most lanes idle. Turned on its side, a block fills them with rows. */
INLINE void narrow_linear(const tgr_linear *model, const tgr_summation *sum, size_t columns) {
    const tgr_rows *rows = &model->rows;
    const real *x = sum->x, *values = rows->values, intercept = model->intercept ? x[columns] : 0;
    _Alignas(VECTOR_BYTES) real turned[NARROW_COLUMNS][MOST_BLOCK_ROWS];
    vector total[NARROW_COLUMNS] = {0}, total_derivative = {0};
    for (size_t start = 0; start < rows->count; start += MOST_BLOCK_ROWS) {
        size_t count = TGR_MIN(MOST_BLOCK_ROWS, rows->count - start);
        const real *block = values + (rows->index ? 0 : rows->begin + start) * columns;
        for (size_t r = 0; r < count; r++) {
            size_t row = rows->index ? rows->index[rows->begin + start + r] : r;
            UNROLLED
            for (size_t j = 0; j < columns; j++)
                turned[j][r] = block[row * columns + j];
        }
        FOR_VECTORS(count, {
            vector score = splat(intercept), derivative = {0};
            UNROLLED
            for (size_t j = 0; j < columns; j++)
                score = multiply_add(load(turned[j] + at, lanes), splat(x[j]), score);
            store((real *)&derivative, derivatives_of(model, score, start + at, lanes, sum->loss),
                  lanes);
            UNROLLED
            for (size_t j = 0; j < columns; j++)
                total[j] = multiply_add(load(turned[j] + at, lanes), derivative, total[j]);
            total_derivative += derivative;
        });
    }
    real *gradient = sum->gradient;
    UNROLLED
    for (size_t j = 0; j < columns; j++)
        gradient[j] = (sum->fresh ? (real)sum->l2 * x[j] : gradient[j]) + sum_lanes(total[j]);
    if (model->intercept)
        gradient[columns] = (sum->fresh ? 0 : gradient[columns]) + sum_lanes(total_derivative);
}

INLINE real sparse_dot(const tgr_rows *rows, size_t row, const real *x) {
    const real *values = rows->values;
    real even = 0, odd = 0;
    int64_t entry = rows->first[row], end = rows->first[row + 1];
    for (; entry + 1 < end; entry += 2) {
        even += values[entry] * x[rows->column[entry]];
        odd += values[entry + 1] * x[rows->column[entry + 1]];
    }
    if (entry < end)
        even += values[entry] * x[rows->column[entry]];
    return even + odd;
}

INLINE void sparse_add_rows(const tgr_rows *rows, const real *coefficient, real *out) {
    const real *values = rows->values;
    const int32_t *column = rows->column;
    for (size_t r = 0; r < rows->count; r++) {
        size_t row = tgr_row_number(rows, r);
        real factor = coefficient[r];
        for (int64_t entry = rows->first[row], end = rows->first[row + 1]; entry < end; entry++)
            out[column[entry]] += factor * values[entry];
    }
}

static void sparse_linear(const tgr_linear *model, const tgr_summation *sum) {
    const real *x = sum->x;
    real *gradient = sum->gradient;
    const size_t columns = model->rows.columns;
    _Alignas(VECTOR_BYTES) real scores[MOST_BLOCK_ROWS];
    tgr_linear part = *model;
    tgr_rows *rows = &part.rows;
    if (sum->fresh)
        combine(gradient, &sum->x, &sum->l2, 1, columns);
    if (sum->fresh && model->intercept)
        gradient[columns] = 0;
    for (size_t start = 0; start < model->rows.count; start += MOST_BLOCK_ROWS) {
        rows->begin = model->rows.begin + start;
        rows->count = TGR_MIN(MOST_BLOCK_ROWS, model->rows.count - start);
        if (rows->index)
            fetch_scattered(rows, 0, rows->count);
        real intercept = model->intercept ? x[columns] : 0;
        for (size_t r = 0; r < rows->count; r++)
            scores[r] = sparse_dot(rows, tgr_row_number(rows, r), x) + intercept;
        derivatives(&part, scores, sum->loss);
        sparse_add_rows(rows, scores, gradient);
        if (model->intercept)
            gradient[columns] += sum_of(scores, rows->count);
    }
}

static void linear(const tgr_linear *model, const tgr_summation *sum) {
    size_t columns = model->rows.columns;
    if (model->rows.first)
        sparse_linear(model, sum);
    else if (columns > NARROW_COLUMNS || model->rows.count < MOST_BLOCK_ROWS)
        dense_linear(model, sum);
    else if (columns == 1)
        narrow_linear(model, sum, 1);
    else if (columns == 2)
        narrow_linear(model, sum, 2);
    else if (columns == 3)
        narrow_linear(model, sum, 3);
    else
        narrow_linear(model, sum, 4);
}

static void row_dots(const tgr_rows *rows, const void *w, double intercept, void *out) {
    real *scores = out;
    for (size_t r = 0; rows->first && r < rows->count; r++)
        scores[r] = sparse_dot(rows, tgr_row_number(rows, r), w) + (real)intercept;
    for (size_t start = 0; !rows->first && start < rows->count; start += SCORE_ROWS) {
        const real *row[SCORE_ROWS];
        real last[SCORE_ROWS];
        size_t count = TGR_MIN(SCORE_ROWS, rows->count - start);
        locate_rows(rows, start, SCORE_ROWS, row);
        /* Wide rows would push each other out of the cache, and the CPU sees them coming anyway. */
        bool near = !rows->index && SCORE_ROWS * rows->columns * sizeof(real) <= 4 * BLOCK_BYTES;
        fetcher ahead = {(const char *)(row[count - 1] + rows->columns), near ? 2 : 0};
        score_rows(row, count, rows->columns, w, (real)intercept, &ahead,
                   count < SCORE_ROWS ? last : scores + start);
        if (count < SCORE_ROWS)
            memcpy(scores + start, last, count * sizeof(real));
    }
}

static void add_rows(const tgr_rows *rows, void *coefficients, void *out) {
    real *coefficient = coefficients;
    if (rows->first) {
        sparse_add_rows(rows, coefficient, out);
        return;
    }
    coefficient[rows->count] = 0; /* rows are taken in pairs */
    size_t block = block_rows(rows);
    for (size_t start = 0; start < rows->count; start += block) {
        const real *row[MOST_BLOCK_ROWS];
        size_t count = TGR_MIN(block, rows->count - start);
        locate_rows(rows, start, tgr_round_up(count, 2), row);
        fetcher idle = {out, 0};
        FOR_STRIPS_OF(WIDE_STRIP, rows->columns, add_rows_strip, row, count, coefficient + start, 1,
                      out, out, &idle);
    }
}
