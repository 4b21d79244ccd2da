/* A linear model's curvatures in a preconditioner's metric. */
#include "convex/smoothness.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    const tgr_expansion *at;
    const tgr_preconditioner *P;
    int steps;
    double *largest; /* per local node */
} power_job;

/* A random vector whose covariance is about the node's Hessian. It holds every direction in
 * proportion to its curvature, whatever the features' units are. */
static void add_sample(const void *context, const tgr_chunk *chunk, double *sum) {
    const power_job *job = context;
    const tgr_risk *risk = chunk->worker->risk;
    const tgr_host *host = &risk->base.host;
    size_t outputs = risk->spec.shape.width[1], count = chunk->model.rows.count;
    double *sample = chunk->worker->layers.output[0], *noise = chunk->worker->layers.product;
    tgr_random stream =
        tgr_random_stream(host->seed, TGR_RANDOM_PROBE, host->local_node[chunk->node], 0, 0);
    host->wide->fill(noise, 0, count * outputs);
    host->wide->add_noise(noise, count * outputs, 1, &stream,
                          (chunk->position - risk->first[chunk->node]) * outputs);
    memcpy(sample, noise, count * outputs * sizeof(double));
    for (size_t r = 0; r < count; r++, sample += outputs, noise += outputs) {
        double squares = 0;
        tgr_row_hessian_times(job->at->curvature + (chunk->position + r) * outputs, outputs,
                              sample);
        for (size_t k = 0; k < outputs; k++)
            squares += sample[k] * noise[k];
        for (size_t k = 0; k < outputs; k++) /* H ξ / √(ξᵀ H ξ) has the size of √H */
            sample[k] = squares > 0 ? sample[k] / sqrt(squares) : 0;
        if (risk->weight)
            tgr_scale(host->wide, sample, sqrt(risk->weight[chunk->position + r]), sample, outputs);
    }
    tgr_chunk_add_back(chunk, sum);
}

/* The same for a stratified loss, whose Hessian is Cᵀ diag(h) C. */
static void add_stratum_sample(const tgr_expansion *at, tgr_row_worker *worker, int32_t node,
                               double *sum) {
    const tgr_host *host = &worker->risk->base.host;
    tgr_stratum stratum = tgr_risk_stratum(worker->risk, node);
    const tgr_merge *merges = at->merges + worker->risk->first[node];
    double *sample = at->moves + worker->risk->first[node];
    tgr_random stream =
        tgr_random_stream(host->seed, TGR_RANDOM_PROBE, host->local_node[node], 0, 0);
    host->wide->fill(sample, 0, stratum.rows);
    host->wide->add_noise(sample, stratum.rows, 1, &stream, 0);
    for (size_t r = 0; r < stratum.rows; r++)
        sample[r] *= sqrt(merges[r].curvature);
    tgr_contrast_transposed(&stratum, merges, sample);
    tgr_pass_over_node(worker, node, tgr_add_factored_rows, at->moves, sum);
}

/* With u = H_i v, the next v is P u / ‖u‖_P, and ‖u‖_P tends to L_i. */
static void add_largest(const void *context, tgr_row_worker *worker, int32_t node, double *sum) {
    const power_job *job = context;
    const tgr_risk *risk = worker->risk;
    const tgr_kernels *f64 = risk->base.host.wide;
    size_t d = risk->base.dimension, stride = tgr_round_up(d, 8);
    double *u = worker->scratch, *v = u + stride, *copy = v + stride, norm = 0;
    f64->fill(u, 0, d);
    if (risk->fate)
        add_stratum_sample(job->at, worker, node, u);
    else
        tgr_pass_over_node(worker, node, add_sample, job, u);
    for (int step = 0;; step++) {
        memcpy(copy, u, d * sizeof(double));
        tgr_precondition(job->P, copy, 1, v);
        norm = sqrt(fmax(f64->dot(u, v, d), 0));
        if (step == job->steps || norm == 0)
            break;
        tgr_scale(f64, v, 1 / norm, v, d);
        f64->fill(u, 0, d);
        tgr_add_hessian_product(&(tgr_hessian_product){job->at, v}, worker, node, u);
        tgr_risk_penalty(risk, risk->spec.shape.width[1], v, copy);
        tgr_axpby(f64, u, risk->base.host.nodes, u, 1, copy, d);
    }
    *sum = job->largest[node] = norm;
}

tgr_status tgr_node_smoothness(tgr_expansion *at, const tgr_preconditioner *P, int steps,
                               tgr_smoothness *smoothness, tgr_error *error) {
    const tgr_objective *base = &at->sums->risk->base;
    power_job power = {at, P, steps, tgr_zeros(base->host.local_count, sizeof(double))};
    if (!power.largest)
        return tgr_no_memory(error);
    tgr_row_job job = {.length = 1,
                       .scratch = 3 * tgr_round_up(base->dimension, 8),
                       .context = &power,
                       .add_node = add_largest,
                       .gradients = steps + 1};
    tgr_status status = tgr_sum_rows(at->sums, &job, &smoothness->L_mean, error);
    smoothness->L_mean /= base->host.nodes;
    smoothness->L_max = base->host.wide->largest(power.largest, base->host.local_count);
    free(power.largest);
    tgr_count_sums(&base->host, 1, 1);
    tgr_study_subject(base->host.group, "The largest curvature of this site's loss");
    return status == TGR_OK ? tgr_group_max(base->host.group, &smoothness->L_max, 1, error)
                            : status;
}

tgr_status tgr_pooled_smoothness(tgr_expansion *at, const tgr_preconditioner *P, int steps,
                                 tgr_smoothness *smoothness, tgr_error *error) {
    const tgr_host *host = &at->sums->risk->base.host;
    size_t d = P->dimension;
    double *space = tgr_zeros((3 + TGR_CG_WORK_VECTORS) * d, sizeof(double));
    tgr_status status = tgr_group_allocated(host->group, space, error);
    if (status == TGR_OK) {
        tgr_newton_system system = {at, P, space};
        tgr_cg cg = tgr_newton_cg(&system, space + d, space + 2 * d, space + 3 * d);
        memcpy(cg.residual, at->gradient, d * sizeof(double));
        status = tgr_cg_explore(&cg, steps, &smoothness->mu, &smoothness->L, error);
    }
    free(space);
    return status;
}
