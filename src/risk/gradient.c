/* A node's gradient, on all its rows or on a minibatch. */
#include "risk/gradient.h"

#include <omp.h>

#include "base/memory.h"

enum { BATCH_CHUNK = 2 * TGR_LAYER_ROWS };

static void add_rows(const tgr_risk *risk, const tgr_linear *shard, tgr_summation *sum,
                     int thread) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    const tgr_shape *shape = &risk->spec.shape;
    if (tgr_shape_is_scalar(shape)) {
        kernels->linear(shard, sum);
        sum->fresh = false;
        return;
    }
    tgr_layers *layers = &risk->layers[thread];
    tgr_linear chunk = *shard;
    for (size_t done = 0; done < shard->rows.count; done += TGR_LAYER_ROWS) {
        chunk.rows.begin = shard->rows.begin + done;
        chunk.rows.count = TGR_MIN(TGR_LAYER_ROWS, shard->rows.count - done);
        tgr_layers_forward(layers, &chunk.rows, sum->x);
        tgr_layers_derivatives(layers, &chunk, sum->loss);
        tgr_layers_backward(layers, &chunk.rows, sum);
        sum->fresh = false;
    }
}

/* A stratified loss needs all of a node's scores before it has any derivative. */
static void add_stratum(const tgr_risk *risk, int32_t local_index, const tgr_linear *shard,
                        tgr_summation *sum, int thread) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    tgr_layers *layers = &risk->layers[thread];
    tgr_stratum stratum = tgr_risk_stratum(risk, local_index);
    tgr_rows rows = shard->rows;
    size_t first = rows.begin, end = first + rows.count;
    for (; rows.begin < end; rows.begin += TGR_LAYER_ROWS) {
        rows.count = TGR_MIN(TGR_LAYER_ROWS, end - rows.begin);
        kernels->widen(risk->scores + rows.begin, tgr_layers_forward(layers, &rows, sum->x),
                       rows.count);
    }
    double loss = 0;
    tgr_partial_likelihood(&stratum, risk->scores + first, risk->merges + first,
                           sum->loss ? &loss : NULL);
    if (sum->loss)
        *sum->loss += shard->weight * loss;
    for (rows.begin = first; rows.begin < end; rows.begin += TGR_LAYER_ROWS) {
        rows.count = TGR_MIN(TGR_LAYER_ROWS, end - rows.begin);
        kernels->narrow(layers->output[0], risk->scores + rows.begin, rows.count);
        tgr_scale(kernels, layers->output[0], shard->weight, layers->output[0], rows.count);
        tgr_layers_backward(layers, &rows, sum);
        sum->fresh = false;
    }
}

/* Draws with replacement, and weighs the rows so that the gradient is unbiased. */
static void add_batch(const tgr_risk *risk, const tgr_linear *shard, tgr_random *random,
                      tgr_summation *sum, int thread) {
    size_t picks[BATCH_CHUNK], available = shard->rows.count;
    tgr_linear batch = *shard;
    batch.weight *= (double)available / (double)risk->spec.batch;
    batch.rows.index = picks;
    batch.rows.begin = 0;
    for (size_t done = 0; done < risk->spec.batch; done += BATCH_CHUNK) {
        batch.rows.count = TGR_MIN(BATCH_CHUNK, risk->spec.batch - done);
        for (size_t k = 0; k < batch.rows.count; k++) {
            /* One word is fair to a part in 4096 for the sizes that it serves. */
            size_t pick = available <= 1 << 20 ? tgr_random_word(random) * (uint64_t)available >> 32
                                               : tgr_random_below(random, available);
            picks[k] = tgr_row_number(&shard->rows, pick);
        }
        add_rows(risk, &batch, sum, thread);
    }
}

/* The parts depend on the problem alone, so one thread adds up what many would. */
static void add_in_parts(const tgr_risk *risk, const tgr_linear *shard, const tgr_summation *sum,
                         int thread) {
    const tgr_objective *base = &risk->base;
    const tgr_kernels *kernels = base->host.kernels;
    size_t stride = tgr_round_up(base->dimension, TGR_CACHE_LINE), rows = shard->rows.count;
    size_t parts = TGR_MIN((size_t)risk->parts, rows);
    void *gradients = tgr_real_at(kernels, risk->part_gradients, thread * stride * risk->parts);
    double losses[TGR_MOST_PARTS] = {0};
#pragma omp parallel for num_threads(base->host.threads) if (base->own_threads)
    for (size_t k = 0; k < parts; k++) {
        tgr_linear part = *shard;
        part.rows.begin += rows * k / parts;
        part.rows.count = rows * (k + 1) / parts - rows * k / parts;
        double loss = 0;
        add_rows(risk, &part,
                 &(tgr_summation){.x = sum->x,
                                  .gradient = k ? tgr_real_at(kernels, gradients, k * stride)
                                                : sum->gradient,
                                  .loss = sum->loss ? &loss : NULL,
                                  .fresh = true,
                                  .l2 = k ? 0 : sum->l2},
                 thread + (base->own_threads ? omp_get_thread_num() : 0));
        losses[k] = loss;
    }
    for (size_t k = 0; k < parts; k++) {
        if (k > 0)
            tgr_axpby(kernels, sum->gradient, 1, sum->gradient, 1,
                      tgr_real_at(kernels, gradients, k * stride), base->dimension);
        if (sum->loss)
            *sum->loss += losses[k];
    }
}

static double diagonal_penalty(const tgr_risk *risk, const void *x) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    const tgr_shape *shape = &risk->spec.shape;
    double squares = 0;
    for (int layer = 0; risk->spec.l2 > 0 && layer < shape->layers; layer++) {
        const void *weights = tgr_real_at(kernels, x, tgr_shape_offset(shape, layer));
        squares += kernels->dot(weights, weights, shape->width[layer] * shape->width[layer + 1]);
    }
    return risk->spec.l2 / 2 * squares;
}

/* The kernels know only one penalty for all features, so any other is added afterwards, in doubles.
 */
static void add_mixed_penalty(const tgr_risk *risk, const tgr_summation *sum, int thread) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    size_t d = risk->base.dimension;
    double *x = risk->wide + 2 * d * thread, *gradient = x + d;
    kernels->widen(x, sum->x, d);
    double value = tgr_risk_penalty(risk, risk->spec.shape.width[1], x, gradient);
    kernels->narrow(x, gradient, d);
    tgr_axpby(kernels, sum->gradient, 1, sum->gradient, 1, x, d);
    if (sum->loss)
        *sum->loss += value;
}

static void add_nonconvex_penalty(const tgr_risk *risk, const tgr_summation *sum) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    const tgr_shape *shape = &risk->spec.shape;
    for (int layer = 0; layer < shape->layers; layer++) {
        size_t offset = tgr_shape_offset(shape, layer);
        double value = kernels->nonconvex_penalty(
            tgr_real_at(kernels, sum->gradient, offset), tgr_real_at(kernels, sum->x, offset),
            risk->spec.nonconvex, shape->width[layer] * shape->width[layer + 1]);
        if (sum->loss)
            *sum->loss += value;
    }
}

bool tgr_risk_gradient(tgr_objective *objective, const tgr_gradient_call *call) {
    const tgr_risk *risk = (tgr_risk *)objective;
    const tgr_host *host = &objective->host;
    tgr_linear shard = tgr_risk_shard(risk, call->tile.first);
    for (int32_t i = 0; i < call->tile.count; i++) {
        int32_t local_index = call->tile.first + i;
        tgr_select_shard(risk, local_index, &shard);
        tgr_summation sum = {
            .x = tgr_real_at(host->kernels, call->x, i * objective->dimension),
            .gradient = tgr_real_at(host->kernels, call->gradient, i * objective->dimension),
            .loss = call->losses ? &call->losses[i] : NULL,
            .fresh = true,
            .l2 = risk->wide ? 0 : risk->spec.l2};
        if (sum.loss)
            *sum.loss = risk->wide ? 0 : diagonal_penalty(risk, sum.x);
        if (risk->fate) {
            add_stratum(risk, local_index, &shard, &sum, call->thread);
        } else if (!call->exact && risk->spec.batch > 0 && risk->spec.batch < shard.rows.count) {
            tgr_random random =
                tgr_random_stream(host->seed, TGR_RANDOM_BATCH, host->local_node[local_index],
                                  call->iteration, call->sample);
            add_batch(risk, &shard, &random, &sum, call->thread);
        } else if (risk->panels && shard.rows.count > 0) {
            host->kernels->panel_linear(
                &shard, tgr_real_at(host->kernels, risk->panels, risk->first_panel[local_index]),
                &sum);
        } else if (risk->parts > 1) {
            add_in_parts(risk, &shard, &sum, call->thread);
        } else {
            add_rows(risk, &shard, &sum, call->thread);
        }
        if (risk->wide)
            add_mixed_penalty(risk, &sum, call->thread);
        if (risk->spec.nonconvex > 0)
            add_nonconvex_penalty(risk, &sum);
    }
    return true;
}
