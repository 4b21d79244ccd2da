/* Matrix products that read their operands where they lie. BLAS would first repack them, which on
 * a minibatch costs as much as the arithmetic. */
#include "kernel/generic/simd.h"

enum {
    PRODUCT_ROWS = 6,                /* with a strip, this many rows of C fill the registers */
    PRODUCT_PANEL_BYTES = 128 << 10, /* of B, so that it stays in the second-level cache */
    PRODUCT_NEAR_BYTES = 32 << 10, /* a larger panel leaves the first-level cache, and is fetched */
    PRODUCT_ROWS_AHEAD = 8
};

INLINE void product_strip(strip s, const tgr_product *job, size_t top, int rows) {
    vector sum[PRODUCT_ROWS][STRIP];
    UNROLLED
    for (int r = 0; r < rows; r++) {
        FOR_STRIP (k, s) {
            sum[r][k] = splat(0);
            if (job->start) {
                const real *start = (const real *)job->start + (top + r) * job->start_row;
                sum[r][k] = (real)job->scale * load_strip(start, s, k);
            }
        }
    }
    const real *a = (const real *)job->a + top * job->a_row, *b = job->b;
    bool far = job->k * job->n * sizeof(real) > PRODUCT_NEAR_BYTES;
    for (size_t depth = 0; depth < job->k; depth++, a += job->a_column, b += job->b_row) {
        if (far) /* an unaligned strip reaches into one more cache line */
            fetch_lines(b + PRODUCT_ROWS_AHEAD * job->b_row + s.at, s.vectors * VECTOR_BYTES + 1);
        vector right[STRIP];
        FOR_STRIP (k, s)
            right[k] = load_strip(b, s, k);
        UNROLLED
        for (int r = 0; r < rows; r++) {
            vector left = splat(a[r * job->a_row]);
            FOR_STRIP (k, s)
                sum[r][k] = multiply_add(left, right[k], sum[r][k]);
        }
    }
    UNROLLED
    for (int r = 0; r < rows; r++) {
        FOR_STRIP (k, s)
            store_strip((real *)job->c + (top + r) * job->c_row, s, k, sum[r][k]);
    }
}

INLINE void product_rows(const tgr_product *job, size_t top, int rows) {
    FOR_STRIPS(job->n, product_strip, job, top, rows);
}

/* Few rows cannot hide the latency of the multiply-add, so they are shared out evenly: 27 rows go
 * as 5 + 5 + 5 + 6 + 6, and not as 6 + 6 + 6 + 6 + 3. */
static void product_panel(const tgr_product *shared) {
    const tgr_product job = *shared; /* a copy that stores to C cannot change */
    size_t groups = (job.m + PRODUCT_ROWS - 1) / PRODUCT_ROWS;
    for (size_t top = 0; top < job.m; groups--) {
        size_t rows = (job.m - top) / groups;
        if (rows == PRODUCT_ROWS)
            product_rows(&job, top, PRODUCT_ROWS);
        else if (rows == 5)
            product_rows(&job, top, 5);
        else if (rows == 4)
            product_rows(&job, top, 4);
        else if (rows == 3)
            product_rows(&job, top, 3);
        else
            for (size_t r = 0; r < rows; r++)
                product_rows(&job, top + r, 1);
        top += rows;
    }
}

static void product(const tgr_product *job) {
    size_t depth = TGR_MAX(32, PRODUCT_PANEL_BYTES / sizeof(real) / job->n), done = 0;
    tgr_product panel = *job;
    do {
        panel.k = TGR_MIN(depth, job->k - done);
        panel.a = (const real *)job->a + done * job->a_column;
        panel.b = (const real *)job->b + done * job->b_row;
        product_panel(&panel);
        panel.start = job->c;
        panel.start_row = job->c_row;
        panel.scale = 1;
        done += panel.k;
    } while (done < job->k);
}

static void transpose(void *out, const void *in, size_t rows, size_t columns) {
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < rows; i++)
            ((real *)out)[j * rows + i] = ((const real *)in)[i * columns + j];
}

INLINE void gather_strip(strip s, const tgr_rows *a, size_t row, const real *b, size_t width,
                         const real *bias, real *out) {
    vector sum[STRIP];
    FOR_STRIP (k, s)
        sum[k] = bias ? load_strip(bias, s, k) : splat(0);
    for (int64_t entry = a->first[row]; entry < a->first[row + 1]; entry++) {
        vector value = splat(((const real *)a->values)[entry]);
        const real *right = b + (size_t)a->column[entry] * width;
        FOR_STRIP (k, s)
            sum[k] = multiply_add(value, load_strip(right, s, k), sum[k]);
    }
    FOR_STRIP (k, s)
        store_strip(out, s, k, sum[k]);
}

static void sparse_product(const tgr_rows *a, const void *b, size_t width, const void *bias,
                           void *out) {
    for (size_t r = 0; r < a->count; r++)
        FOR_STRIPS(width, gather_strip, a, tgr_row_number(a, r), b, width, bias,
                   (real *)out + r * width);
}

INLINE void scatter_strip(strip s, const tgr_rows *a, size_t row, const real *b, size_t width,
                          real *out) {
    vector right[STRIP];
    FOR_STRIP (k, s)
        right[k] = load_strip(b, s, k);
    for (int64_t entry = a->first[row], end = a->first[row + 1]; entry < end; entry++) {
        vector value = splat(((const real *)a->values)[entry]);
        real *sum = out + (size_t)a->column[entry] * width;
        FOR_STRIP (k, s)
            store_strip(sum, s, k, multiply_add(value, right[k], load_strip(sum, s, k)));
    }
}

static void sparse_transposed_product(const tgr_rows *a, const void *b, size_t width, void *out) {
    for (size_t r = 0; r < a->count; r++)
        FOR_STRIPS(width, scatter_strip, a, tgr_row_number(a, r), (const real *)b + r * width,
                   width, out);
}
