/* Gram matrices of dense and sparse rows. */
#include "risk/gram.h"

#include <string.h>

#include "base/memory.h"

enum { BAND = 24 }; /* rows of a Gram matrix that are computed from the same column on */

static size_t size_of(const tgr_risk *risk, const tgr_gram_job *job) {
    return job->columns ? job->column_count + risk->spec.shape.intercept : tgr_risk_inputs(risk);
}

static void weigh_rows(const tgr_gram_job *job, const tgr_chunk *chunk, double *weights) {
    const tgr_kernels *f64 = chunk->worker->layers.kernels;
    if (job->weigh)
        job->weigh(job->context, chunk, weights);
    else
        f64->fill(weights, 1, chunk->model.rows.count);
    for (size_t k = 0; k < job->matrices; k++, weights += TGR_LAYER_ROWS)
        tgr_scale(f64, weights, chunk->model.weight, weights, chunk->model.rows.count);
}

static void read_row(const tgr_gram_job *job, const tgr_rows *rows, size_t r, double *restrict u) {
    const double *restrict a = (const double *)rows->values + r * rows->columns;
    const double *restrict centre = job->centre;
    for (size_t j = 0; !job->columns && j < rows->columns; j++)
        u[j] = a[j] - centre[j];
    for (size_t k = 0; job->columns && k < job->column_count; k++)
        u[k] = a[job->columns[k]] - centre[job->columns[k]];
}

/* Writes a sparse row's entries among the job's columns, and their places. Returns their number. */
static size_t read_entries(const tgr_gram_job *job, const tgr_rows *rows, size_t r, double *u,
                           int32_t *places) {
    size_t count = 0;
    for (int64_t e = rows->first[r]; e < rows->first[r + 1]; e++) {
        int32_t j = rows->column[e];
        places[count] = job->places ? job->places[j] : j;
        u[count] = ((const double *)rows->values)[e] - job->centre[j];
        count += places[count] >= 0;
    }
    return count;
}

static void add_dense(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_gram_job *job = context;
    const tgr_kernels *f64 = chunk->worker->layers.kernels;
    size_t size = size_of(chunk->worker->risk, job), count = chunk->model.rows.count;
    size_t stride = tgr_round_up(size, 8);
    double *u = chunk->worker->scratch, *scaled = u + TGR_LAYER_ROWS * stride;
    double *weights = scaled + TGR_LAYER_ROWS * stride;
    weigh_rows(job, chunk, weights);
    for (size_t r = 0; r < count; r++) {
        u[r * stride + size - 1] = 1; /* the intercept's, or overwritten next */
        read_row(job, &chunk->model.rows, r, u + r * stride);
    }
    for (size_t k = 0; k < job->matrices; k++, weights += TGR_LAYER_ROWS) {
        for (size_t r = 0; r < count; r++)
            tgr_scale(f64, scaled + r * stride, weights[r], u + r * stride, size);
        for (size_t top = 0; top < size; top += BAND) {
            double *band = sum + (k * size + top) * size + top;
            f64->product(&(tgr_product){.m = TGR_MIN(BAND, size - top),
                                        .n = size - top,
                                        .k = count,
                                        .a = u + top,
                                        .a_row = 1,
                                        .a_column = stride,
                                        .b = scaled + top,
                                        .b_row = stride,
                                        .start = band,
                                        .start_row = size,
                                        .scale = 1,
                                        .c = band,
                                        .c_row = size});
        }
    }
}

static void add_sparse(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_gram_job *job = context;
    const tgr_rows *rows = &chunk->model.rows;
    size_t size = size_of(chunk->worker->risk, job);
    bool intercept = chunk->model.intercept;
    double *u = chunk->worker->scratch, *weights = u + size + 1;
    int32_t *column = (int32_t *)(weights + job->matrices * TGR_LAYER_ROWS);
    weigh_rows(job, chunk, weights);
    for (size_t r = 0; r < rows->count; r++) {
        size_t count = read_entries(job, rows, r, u, column);
        for (size_t k = 0; k < job->matrices; k++) {
            double weight = weights[k * TGR_LAYER_ROWS + r], *matrix = sum + k * size * size;
            for (size_t e = 0; e < count; e++) {
                double *line = matrix + column[e] * size, left = weight * u[e];
                for (size_t later = e; later < count; later++)
                    line[column[later]] += left * u[later];
                if (intercept)
                    line[size - 1] += left;
            }
            if (intercept)
                matrix[size * size - 1] += weight;
        }
    }
}

tgr_row_job tgr_gram_rows(const tgr_risk *risk, const tgr_gram_job *job, double *grams) {
    size_t size = size_of(risk, job);
    return (tgr_row_job){.length = job->matrices * size * size,
                         .scratch = (2 * tgr_round_up(size, 8) + job->matrices) * TGR_LAYER_ROWS,
                         .context = job,
                         .add = risk->table.first ? add_sparse : add_dense,
                         .total = grams};
}

tgr_status tgr_gram(tgr_row_sums *sums, const tgr_gram_job *job, double *grams, tgr_error *error) {
    const tgr_table *table = &sums->risk->table;
    tgr_gram_job placed = *job;
    int32_t *places = NULL;
    if (table->first && job->columns) {
        if (!(placed.places = places = tgr_aligned(table->columns, sizeof *places)))
            return tgr_no_memory(error);
        memset(places, -1, table->columns * sizeof *places);
        for (size_t k = 0; k < job->column_count; k++)
            places[job->columns[k]] = (int32_t)k;
    }
    tgr_row_job rows = tgr_gram_rows(sums->risk, &placed, grams);
    tgr_status status = tgr_sum_rows(sums, &rows, grams, error);
    free(places);
    return status;
}
