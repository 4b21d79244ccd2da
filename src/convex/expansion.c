/* The second-order expansion of a linear model's objective. */
#include "convex/expansion.h"

#include <math.h>
#include <string.h>

#include "base/argmax.h"
#include "base/memory.h"

void tgr_expansion_release(tgr_expansion *expansion) {
    free(expansion->x); /* and with it the other vectors */
    free(expansion->curvature);
    free(expansion->merges);
    free(expansion->derivatives); /* and `moves` */
}

/* (diag(p) − p pᵀ) v does not change if one number is taken off all of v. Taking off the likeliest
 * class's entry avoids 1 − p for that class, which has no digits left when p is near 1. */
void tgr_row_hessian_times(const double *h, size_t outputs, double *v) {
    if (outputs == 1) {
        *v *= *h;
        return;
    }
    double shift = v[tgr_argmax(h, outputs)], mean = 0;
    for (size_t k = 0; k < outputs; k++)
        mean += h[k] * (v[k] - shift);
    for (size_t k = 0; k < outputs; k++)
        v[k] = h[k] * ((v[k] - shift) - mean);
}

void tgr_row_hessian_diagonal(const double *h, size_t outputs, double *diagonal) {
    size_t top = tgr_argmax(h, outputs);
    double others = 0;
    for (size_t k = 0; k < outputs; k++) {
        diagonal[k] = h[k] * (1 - h[k]);
        others += k == top ? 0 : h[k];
    }
    diagonal[top] = outputs == 1 ? *h : h[top] * others;
}

double *tgr_chunk_derivatives(const tgr_chunk *chunk, const double *x, double *scores,
                              double *loss) {
    tgr_layers *layers = &chunk->worker->layers;
    double *derivatives = tgr_chunk_scores(chunk, x), sum = 0;
    size_t length = chunk->model.rows.count * layers->shape->width[1];
    memcpy(scores, derivatives, length * sizeof(double));
    tgr_linear unweighted = chunk->model;
    unweighted.weight = 1;
    unweighted.row_weight = NULL;
    bool weighted = chunk->model.row_weight;
    if (loss && weighted) { /* the kernels give only the sum of the losses */
        tgr_layers_derivatives(layers, &chunk->model, loss);
        memcpy(derivatives, scores, length * sizeof(double));
    }
    tgr_layers_derivatives(layers, &unweighted, loss && !weighted ? &sum : NULL);
    if (loss)
        *loss += chunk->model.weight * sum;
    return derivatives;
}

/* The sum is the gradient, and then the value. */
static void expand_rows(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_expansion *expansion = context;
    const tgr_risk *risk = chunk->worker->risk;
    size_t outputs = risk->spec.shape.width[1], count = chunk->model.rows.count;
    double *scores = chunk->worker->scratch;
    double *derivatives =
        tgr_chunk_derivatives(chunk, expansion->x, scores, &sum[risk->base.dimension]);
    for (size_t r = 0; r < count; r++) {
        tgr_loss_point at = tgr_chunk_point(chunk, scores, derivatives, r);
        risk->spec.shape.loss->curvature(&at,
                                         expansion->curvature + (chunk->position + r) * outputs);
    }
    tgr_apply_row_weights(chunk, outputs, derivatives);
    tgr_chunk_add_back(chunk, sum);
}

/* The loss waits in the workspace for the node's first chunk. */
static void expand_stratum(const void *context, tgr_row_worker *worker, int32_t node) {
    const tgr_expansion *expansion = context;
    size_t first = worker->risk->first[node];
    tgr_stratum stratum = tgr_risk_stratum(worker->risk, node);
    double *derivatives = tgr_node_scores(worker, node, expansion->x, expansion->derivatives);
    *worker->scratch = 0;
    tgr_partial_likelihood(&stratum, derivatives, expansion->merges + first, worker->scratch);
    for (size_t r = 0; r < stratum.rows;
         r++) { /* the events that are expected, per unit of weight */
        double weight = stratum.weight ? stratum.weight[r] : 1;
        expansion->curvature[first + r] =
            weight > 0 ? TGR_MAX(derivatives[r] / weight + (stratum.fate[r] != TGR_CENSORED), 0)
                       : 0;
    }
}

static void add_stratum_rows(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_risk *risk = chunk->worker->risk;
    if (chunk->position == risk->first[chunk->node])
        sum[risk->base.dimension] = chunk->model.weight * *chunk->worker->scratch;
    tgr_add_factored_rows(((const tgr_expansion *)context)->derivatives, chunk, sum);
}

tgr_status tgr_expansion_allocate(tgr_expansion *expansion, tgr_error *error) {
    if (expansion->work)
        return TGR_OK;
    const tgr_risk *risk = expansion->sums->risk;
    size_t rows = tgr_risk_local_rows(risk);
    size_t stride = tgr_round_up(risk->base.dimension + 1, 8);
    expansion->x = tgr_aligned(3 * stride, sizeof(double));
    expansion->curvature = tgr_aligned(rows, risk->spec.shape.width[1] * sizeof(double));
    expansion->merges = risk->fate ? tgr_aligned(rows, sizeof(tgr_merge)) : NULL;
    expansion->derivatives = risk->fate ? tgr_aligned(2 * rows, sizeof(double)) : NULL;
    bool ready = expansion->x && expansion->curvature &&
                 (!risk->fate || (expansion->merges && expansion->derivatives));
    TGR_TRY(tgr_group_allocated(risk->base.host.group, ready, error));
    expansion->moves = risk->fate ? expansion->derivatives + rows : NULL;
    expansion->gradient = expansion->x + stride;
    expansion->work = expansion->gradient + stride;
    return TGR_OK;
}

/* Adds the l2 penalty's gradient at v, and returns its value. */
static double add_penalty(tgr_expansion *expansion, const double *v, double *out) {
    const tgr_risk *risk = expansion->sums->risk;
    double value = tgr_risk_penalty(risk, risk->spec.shape.width[1], v, expansion->work);
    tgr_axpby(risk->base.host.wide, out, 1, out, 1, expansion->work, risk->base.dimension);
    return value;
}

tgr_status tgr_expand(tgr_expansion *expansion, const double *x, const tgr_row_job *rider,
                      tgr_error *error) {
    const tgr_risk *risk = expansion->sums->risk;
    size_t d = risk->base.dimension;
    TGR_TRY(tgr_expansion_allocate(expansion, error));
    if (expansion->valid && memcmp(expansion->x, x, d * sizeof(double)) == 0)
        return rider ? tgr_sum_rows(expansion->sums, rider, rider->total, error) : TGR_OK;
    expansion->valid = false;
    memcpy(expansion->x, x, d * sizeof(double));
    tgr_row_job job = {.length = d + 1,
                       .by_feature = {.blocks = 1, .width = risk->spec.shape.width[1]},
                       .scratch = TGR_LAYER_ROWS * risk->spec.shape.width[1],
                       .context = expansion,
                       .begin_node = risk->fate ? expand_stratum : NULL,
                       .add = risk->fate ? add_stratum_rows : expand_rows,
                       .gradients = 1,
                       .rider = rider};
    TGR_TRY(tgr_sum_rows(expansion->sums, &job, expansion->gradient, error));
    expansion->value = expansion->gradient[d] + add_penalty(expansion, x, expansion->gradient);
    expansion->valid = true;
    return TGR_OK;
}

double tgr_l1_norm(const tgr_risk *risk, const double *x) {
    double norm = 0;
    for (size_t j = 0, count = tgr_penalised_weights(risk); j < count; j++)
        if (x[j] != 0) /* most are 0, and each addition would wait for the last */
            norm += fabs(x[j]);
    return norm;
}

double tgr_penalised_value(const tgr_expansion *expansion, double l1) {
    return expansion->value + (l1 > 0 ? l1 * tgr_l1_norm(expansion->sums->risk, expansion->x) : 0);
}

static void add_product_rows(const void *product, const tgr_chunk *chunk, double *sum) {
    const tgr_hessian_product *job = product;
    const tgr_kernels *f64 = chunk->worker->layers.kernels;
    size_t outputs = chunk->worker->risk->spec.shape.width[1], count = chunk->model.rows.count;
    const double *h = job->expansion->curvature + chunk->position * outputs;
    double *moves = tgr_chunk_scores(chunk, job->v);
    if (outputs == 1)
        f64->multiply(moves, moves, h, count);
    for (size_t r = 0; outputs > 1 && r < count; r++)
        tgr_row_hessian_times(h + r * outputs, outputs, moves + r * outputs);
    tgr_apply_row_weights(chunk, outputs, moves);
    tgr_chunk_add_back(chunk, sum);
}

void tgr_add_hessian_product(const void *product, tgr_row_worker *worker, int32_t node,
                             double *sum) {
    const tgr_hessian_product *job = product;
    const tgr_expansion *at = job->expansion;
    if (!at->merges) {
        tgr_pass_over_node(worker, node, add_product_rows, job, sum);
        return;
    }
    tgr_stratum stratum = tgr_risk_stratum(worker->risk, node);
    tgr_stratum_hessian_times(&stratum, at->merges + worker->risk->first[node],
                              tgr_node_scores(worker, node, job->v, at->moves));
    tgr_pass_over_node(worker, node, tgr_add_factored_rows, at->moves, sum);
}

/* out = H v. */
static tgr_status multiply(void *context, const double *v, double *out, tgr_error *error) {
    tgr_expansion *expansion = ((tgr_newton_system *)context)->at;
    const tgr_risk *risk = expansion->sums->risk;
    tgr_row_job job = {.length = risk->base.dimension,
                       .by_feature = {.blocks = 1, .width = risk->spec.shape.width[1]},
                       .context = &(tgr_hessian_product){expansion, v},
                       .add = add_product_rows,
                       .add_node = expansion->merges ? tgr_add_hessian_product : NULL,
                       .gradients = 1};
    TGR_TRY(tgr_sum_rows(expansion->sums, &job, out, error));
    size_t penalised = tgr_penalised_weights(risk);
    if (risk->basis.mixtures)
        add_penalty(expansion, v, out);
    else /* in one pass, since on sparse rows that is much of the product's cost */
        tgr_axpby(risk->base.host.wide, out, 1, out, risk->spec.l2, v, penalised);
    return TGR_OK;
}

static void precondition(void *context, const double *v, double *out) {
    const tgr_newton_system *system = context;
    memcpy(system->copy, v, system->P->dimension * sizeof(double));
    tgr_precondition(system->P, system->copy, 1, out);
}

tgr_cg tgr_newton_cg(tgr_newton_system *system, double *solution, double *residual, double *work) {
    return (tgr_cg){.f64 = system->P->kernels,
                    .size = system->P->dimension,
                    .multiply = multiply,
                    .precondition = precondition,
                    .context = system,
                    .solution = solution,
                    .residual = residual,
                    .work = work};
}
