/* How far the gradients spread: between the nodes (ζ), and between a node's batches (σ). */
#include "bounds/spread.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/score.h"

enum { SAMPLED_BATCHES = 64 };

static void node_gradient(tgr_run *run, int32_t node, const double *x, tgr_gradient_call call) {
    call.tile = (tgr_tile){.first = node, .count = 1, .length = run->job.objective->dimension};
    call.x = x;
    run->job.objective->operations->gradient(run->job.objective, &call);
}

/* Welford's update gives the mean and the squares in one pass. */
double tgr_heterogeneity_at(tgr_run *run, const double *x) {
    double *gradient = run->course.monitor.point, *mean = run->course.monitor.result, squares = 0;
    run->job.host.kernels->fill(mean, 0, run->job.objective->dimension);
    for (int32_t i = 0; i < run->job.host.nodes; i++) {
        node_gradient(run, i, x, (tgr_gradient_call){.gradient = gradient, .exact = true});
        for (size_t j = 0; j < run->job.objective->dimension; j++) {
            double step = gradient[j] - mean[j];
            mean[j] += step / (i + 1);
            squares += step * (gradient[j] - mean[j]);
        }
    }
    return sqrt(squares / run->job.host.nodes);
}

double tgr_sampled_noise(tgr_run *run, const double *x) {
    const tgr_kernels *kernels = run->job.host.kernels;
    double *exact = run->course.monitor.point, *drawn = run->course.monitor.result, largest = 0;
    for (int32_t i = 0; i < run->job.host.nodes; i++) {
        double squares = 0;
        node_gradient(run, i, x, (tgr_gradient_call){.gradient = exact, .exact = true});
        for (int batch = 0; batch < SAMPLED_BATCHES; batch++) {
            node_gradient(run, i, x, (tgr_gradient_call){.gradient = drawn, .iteration = batch});
            tgr_axpby(kernels, drawn, 1, drawn, -1, exact, run->job.objective->dimension);
            squares += kernels->dot(drawn, drawn, run->job.objective->dimension);
        }
        largest = fmax(largest, squares / SAMPLED_BATCHES);
    }
    return sqrt(largest);
}

/* Σ ‖g_r‖² over a node's rows, where g_r = (the loss's derivatives) ⊗ (the row) is a row's weighted
 * gradient. Uses up the rows' scores. */
static double row_squares(const tgr_risk *risk, int32_t node, double *scores) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    const double *values = risk->table.values;
    size_t outputs = risk->spec.shape.width[1];
    tgr_linear shard = tgr_risk_shard(risk, node), one = shard;
    double sum = 0;
    one.rows.count = 1;
    for (size_t k = 0; k < shard.rows.count; k++, one.rows.begin++) {
        size_t row = tgr_row_number(&shard.rows, k), start = tgr_table_start(&risk->table, row);
        size_t length = tgr_table_start(&risk->table, row + 1) - start;
        double *derivatives = scores + row * outputs;
        if (risk->spec.shape.loss->task == TGR_MULTICLASS)
            kernels->softmax_derivatives(&one, outputs, derivatives, risk->layers[0].transposed,
                                         NULL);
        else
            kernels->derivatives(&one, derivatives, NULL);
        sum += kernels->dot(derivatives, derivatives, outputs) *
               (kernels->dot(values + start, values + start, length) + shard.intercept);
    }
    return sum;
}

/* A batch of b out of m rows,
 * drawn with replacement, has the variance (m Σ ‖g_r‖² − ‖Σ g_r‖²)/b. */
tgr_status tgr_exact_noise(tgr_run *run, const double *x, double *variance, tgr_error *error) {
    const tgr_risk *risk = run->job.risk;
    const tgr_shape *shape = &risk->spec.shape;
    double *scores = tgr_zeros(risk->table.rows, shape->width[1] * sizeof(double));
    double *total = run->course.monitor.point;
    tgr_status status = scores
                            ? tgr_shape_predict(shape, x, &risk->table, TGR_PREDICT_SCORES,
                                                run->job.host.threads, scores, &(size_t){0}, error)
                            : tgr_no_memory(error);
    for (int32_t i = 0; status == TGR_OK && i < run->job.host.nodes; i++) {
        size_t rows = tgr_risk_shard(risk, i).rows.count;
        if (rows <= risk->spec.batch) /* such a node uses all its rows */
            continue;
        node_gradient(run, i, x, (tgr_gradient_call){.gradient = total, .exact = true});
        tgr_axpby(run->job.host.kernels, total, 1, total, -risk->spec.l2, x,
                  shape->width[0] * shape->width[1]);
        double spread = (double)rows * row_squares(risk, i, scores) -
                        run->job.host.kernels->dot(total, total, run->job.objective->dimension);
        *variance = fmax(*variance, spread / (double)risk->spec.batch);
    }
    free(scores);
    return status;
}
