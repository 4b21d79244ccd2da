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
        tgr_apply_row_weights(chunk, 1, weights);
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

/* At most TGR_LAYER_ROWS dense vectors, in a worker's scratch. */
typedef struct {
    const tgr_kernels *f64;
    size_t size, stride, count;
    double *u, *scaled, *weights;
} block;

static block block_for(const tgr_gram_job *job, const tgr_chunk *chunk) {
    size_t size = size_of(chunk->worker->risk, job), stride = tgr_round_up(size, 8);
    double *u = chunk->worker->scratch, *scaled = u + TGR_LAYER_ROWS * stride;
    return (block){chunk->worker->layers.kernels,   size, stride, 0, u, scaled,
                   scaled + TGR_LAYER_ROWS * stride};
}

/* matrix += Σ weight u uᵀ. */
static void add_block(const block *b, const double *weights, double *matrix) {
    for (size_t r = 0; r < b->count; r++)
        tgr_scale(b->f64, b->scaled + r * b->stride, weights[r], b->u + r * b->stride, b->size);
    for (size_t top = 0; top < b->size; top += BAND) {
        double *band = matrix + top * b->size + top;
        b->f64->product(&(tgr_product){.m = TGR_MIN(BAND, b->size - top),
                                       .n = b->size - top,
                                       .k = b->count,
                                       .a = b->u + top,
                                       .a_row = 1,
                                       .a_column = b->stride,
                                       .b = b->scaled + top,
                                       .b_row = b->stride,
                                       .start = band,
                                       .start_row = b->size,
                                       .scale = 1,
                                       .c = band,
                                       .c_row = b->size});
    }
}

static void add_dense(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_gram_job *job = context;
    block b = block_for(job, chunk);
    weigh_rows(job, chunk, b.weights);
    for (; b.count < chunk->model.rows.count; b.count++) {
        b.u[b.count * b.stride + b.size - 1] = 1; /* the intercept's, or overwritten next */
        read_row(job, &chunk->model.rows, b.count, b.u + b.count * b.stride);
    }
    for (size_t k = 0; k < job->matrices; k++)
        add_block(&b, b.weights + k * TGR_LAYER_ROWS, sum + k * b.size * b.size);
}

/* Reads a row, dense or sparse, into `u`. It uses the block's `scaled`. */
static void read_whole_row(const tgr_gram_job *job, const tgr_rows *rows, size_t r, const block *b,
                           double *u) {
    if (!rows->first) {
        read_row(job, rows, r, u);
        return;
    }
    int32_t *places = (int32_t *)(b->scaled + b->size + 1);
    memset(u, 0, b->size * sizeof *u);
    for (size_t e = read_entries(job, rows, r, b->scaled, places); e-- > 0;)
        u[places[e]] = b->scaled[e];
}

static void add_merge(const tgr_gram_job *job, const tgr_chunk *chunk, size_t position,
                      double *restrict joined, const double *restrict joining, block *b,
                      double *sum) {
    const tgr_merge merge = job->merges[position];
    double *restrict contrast = b->u + b->count * b->stride;
    for (size_t j = 0; j < b->size; j++) {
        contrast[j] = joining[j] - joined[j];
        joined[j] = tgr_merged_mean(&merge, joined[j], joining[j]);
    }
    b->weights[b->count] = chunk->model.weight * (merge.curvature + job->damping);
    b->count += merge.rest > 0 && b->weights[b->count] > 0;
    if (b->count == TGR_LAYER_ROWS) {
        add_block(b, b->weights, sum);
        b->count = 0;
    }
}

/* The means of the risk set and of the group last from one chunk of a node to the next. */
static void add_contrasts(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_gram_job *job = context;
    const tgr_risk *risk = chunk->worker->risk;
    block b = block_for(job, chunk);
    double *set = b.weights + TGR_LAYER_ROWS, *group = set + b.stride, *row = group + b.stride;
    if (chunk->position == risk->first[chunk->node])
        memset(set, 0, b.size * sizeof *set);
    for (size_t r = 0, at = chunk->position; r < chunk->model.rows.count; r++, at++) {
        bool tied = risk->fate[at] == TGR_TIED_EVENT;
        read_whole_row(job, &chunk->model.rows, r, &b, tied ? row : group);
        if (tied)
            add_merge(job, chunk, at - 1, group, row, &b, sum);
        if (at + 1 == risk->first[chunk->node + 1] || risk->fate[at + 1] != TGR_TIED_EVENT)
            add_merge(job, chunk, at, set, group, &b, sum);
    }
    if (b.count > 0)
        add_block(&b, b.weights, sum);
}

/* The upper triangle of matrix += weight u uᵀ, two lines at a time, which share their loads. */
static void add_outer_product(const double *restrict u, const int32_t *column, size_t count,
                              double weight, size_t size, double *matrix) {
    for (size_t e = 0; e < count; e += 2) {
        double *line = matrix + column[e] * size, left = weight * u[e];
        line[column[e]] += left * u[e];
        if (e + 1 == count)
            break;
        double *next_line = matrix + column[e + 1] * size, next_left = weight * u[e + 1];
        for (size_t later = e + 1; later < count; later++) {
            line[column[later]] += left * u[later];
            next_line[column[later]] += next_left * u[later];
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
        u[count] = 1;
        column[count] = (int32_t)size - 1;
        for (size_t k = 0; k < job->matrices; k++)
            add_outer_product(u, column, count + intercept, weights[k * TGR_LAYER_ROWS + r], size,
                              sum + k * size * size);
    }
}

tgr_row_job tgr_gram_rows(const tgr_risk *risk, const tgr_gram_job *job, double *grams) {
    size_t size = size_of(risk, job);
    return (tgr_row_job){.length = job->matrices * size * size,
                         .scratch = (2 * tgr_round_up(size, 8) + job->matrices) * TGR_LAYER_ROWS +
                                    3 * tgr_round_up(size, 8),
                         .context = job,
                         .add = job->merges         ? add_contrasts
                                : risk->table.first ? add_sparse
                                                    : add_dense,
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
