/* Measuring the nodes of a linear model in two sums. */
#include "convex/survey.h"

static void add_x(const void *context, tgr_row_worker *worker, int32_t node, double *sum) {
    const tgr_node_rows *nodes = context;
    const tgr_objective *base = &worker->risk->base;
    base->host.kernels->widen(sum, nodes->x_of(nodes->context, node), base->dimension);
}

tgr_status tgr_survey_mean(tgr_row_sums *sums, const tgr_node_rows *nodes, double *mean,
                           tgr_error *error) {
    const tgr_objective *base = &sums->risk->base;
    tgr_row_job job = {.length = base->dimension, .context = nodes, .add_node = add_x};
    TGR_TRY(tgr_sum_rows(sums, &job, mean, error));
    for (size_t j = 0; j < base->dimension; j++)
        mean[j] /= base->host.nodes;
    return TGR_OK;
}

enum { CONSENSUS, DISAGREEMENT, DISTANCES };

typedef struct {
    const tgr_node_rows *nodes;
    const double *mean;
} comparison;

/* A node's distances ride with its first rows. */
static void add_distances(const void *context, const tgr_chunk *chunk, double *sum) {
    const comparison *job = context;
    const tgr_risk *risk = chunk->worker->risk;
    if (chunk->position != risk->first[chunk->node])
        return;
    const tgr_kernels *kernels = risk->base.host.kernels, *f64 = risk->base.host.wide;
    size_t d = risk->base.dimension;
    double *move = chunk->worker->scratch, *weighted = move + d;
    kernels->widen(move, job->nodes->x_of(job->nodes->context, chunk->node), d);
    kernels->widen(weighted, risk->base.curvature, d);
    tgr_axpby(f64, move, 1, move, -1, job->mean, d);
    f64->multiply(weighted, weighted, move, d);
    sum[DISAGREEMENT] = f64->dot(weighted, move, d) / 2;
    tgr_risk_map(&risk->base, TGR_TO_USER, move);
    sum[CONSENSUS] = f64->dot(move, move, d);
}

tgr_status tgr_survey_about(tgr_expansion *at, const tgr_node_rows *nodes, const double *mean,
                            tgr_measurement *now, tgr_error *error) {
    const tgr_objective *base = &at->sums->risk->base;
    double totals[DISTANCES];
    tgr_row_job rider = {.length = DISTANCES,
                         .scratch = 2 * base->dimension,
                         .context = &(comparison){nodes, mean},
                         .add = add_distances,
                         .total = totals};
    at->valid = false; /* so that a check costs the same whether or not the log has just measured */
    TGR_TRY(tgr_expand(at, mean, &rider, error));
    now->consensus = totals[CONSENSUS] / base->host.nodes;
    now->disagreement = totals[DISAGREEMENT] / base->host.nodes;
    return TGR_OK;
}
