/* Weighted sums over all rows of all nodes, in doubles, with the same bits for any number of
 * threads and ranks. Each node adds up its own rows in order, and the nodes' sums are binned. */
#ifndef TGR_RISK_ROW_SUMS_H
#define TGR_RISK_ROW_SUMS_H

#include "model/wide_rows.h"
#include "risk/support.h"

/* One thread's workspace. */
typedef struct {
    const tgr_risk *risk;
    tgr_layers layers; /* in doubles */
    tgr_wide_rows wide;
    double *scratch; /* as much as the job asked for */
    bool short_of_memory;
} tgr_row_worker;

/* At most TGR_LAYER_ROWS rows of one node. */
typedef struct {
    tgr_linear model; /* rows of doubles from number 0 on; `weight` adds up to 1 over all rows */
    size_t position;  /* of the first row */
    int32_t node;     /* the local index */
    tgr_row_worker *worker;
} tgr_chunk;

typedef void tgr_chunk_adder(const void *context, const tgr_chunk *chunk, double *sum);

/* The blocks of a sum that hold `width` entries for each feature, to which only the rows that use
 * the feature add. They start `period` apart. */
typedef struct {
    size_t blocks, width, period;
} tgr_feature_blocks;

typedef struct tgr_row_job tgr_row_job;
struct tgr_row_job {
    size_t length;                 /* of the sum */
    size_t scratch;                /* doubles per thread */
    tgr_feature_blocks by_feature; /* may be left zero, at a cost in time on sparse rows */
    const void *context;
    tgr_chunk_adder *add;

    /* May be NULL. Under a stratified loss, it is called before `add` sees a node's first chunk. */
    void (*begin_node)(const void *context, tgr_row_worker *worker, int32_t node);

    /* In place of `add`, for a job that takes a node at a time and may pass over it repeatedly. */
    void (*add_node)(const void *context, tgr_row_worker *worker, int32_t node, double *sum);

    double gradients; /* that it counts as, for each row: a product with the Hessian is one */

    /* The result is needed only after the next sum, or tgr_group_finish_sums. Not with a rider. */
    bool later;

    /* Another job that shares this one's pass and sum. It sees each chunk second, and its result
     * goes to its own `total`. */
    const tgr_row_job *rider;
    double *total;
};

/* Workspaces that last from one sum to the next. Set `risk` and leave the rest zero. */
typedef struct {
    const tgr_risk *risk;
    tgr_row_worker *workers;
    int threads;
    int revision; /* of the table that the workers and the support were made for */
    tgr_support support;
    double *terms;    /* a batch of the nodes' sums, which are zeros between jobs */
    double *scratch;  /* the workers' */
    tgr_binned *bins; /* the sum so far, if it takes several batches or ranks */
    double *packed;   /* the nodes' sums, if they are packed; `terms` then has one per thread */
    size_t room[4];   /* in those four, in doubles */
} tgr_row_sums;

void tgr_row_sums_release(tgr_row_sums *sums);

/* Collective. */
tgr_status tgr_sum_rows(tgr_row_sums *sums, const tgr_row_job *job, double *total,
                        tgr_error *error);

/* For `add_node`: one pass over a node's rows. */
void tgr_pass_over_node(tgr_row_worker *worker, int32_t node, tgr_chunk_adder *add,
                        const void *context, double *sum);

/* For a model with one output. Writes the scores of a node's rows at their positions in `scores`,
 * and returns where they start. */
double *tgr_node_scores(tgr_row_worker *worker, int32_t node, const double *v, double *scores);

/* sum += Σ_rows (the row, 1) × the node's share × the entry of `factors` at the row's position. */
void tgr_add_factored_rows(const void *factors, const tgr_chunk *chunk, double *sum);

/* All that the loss of a chunk's row r is multiplied by. */
static inline double tgr_row_weight(const tgr_chunk *chunk, size_t r) {
    const double *own = chunk->model.row_weight;
    return own ? chunk->model.weight * own[r] : chunk->model.weight;
}

/* Multiplies each row's `outputs` values by that. */
void tgr_apply_row_weights(const tgr_chunk *chunk, size_t outputs, double *values);

/* For a linear model with parameters v: the chunk's scores, rows × outputs, in the workspace. */
static inline double *tgr_chunk_scores(const tgr_chunk *chunk, const double *v) {
    return tgr_layers_forward(&chunk->worker->layers, &chunk->model.rows, v);
}

/* sum += Σ_rows (the row, 1) ⊗ (what has been written in the place of its scores). */
static inline void tgr_chunk_add_back(const tgr_chunk *chunk, double *sum) {
    chunk->worker->layers.input = chunk->model.rows.first ? NULL : chunk->model.rows.values;
    tgr_layers_backward(&chunk->worker->layers, &chunk->model.rows,
                        &(tgr_summation){.x = sum, .gradient = sum});
}

#endif
