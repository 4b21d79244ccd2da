/* Objectives for the experiments, as gradient callbacks. */
#include "experiments/test_objective.h"

#include <math.h>

#include "kernel/kernel.h"

static double value_of(tgr_test_shape shape, double x) {
    if (shape == TGR_BASIN)
        return fabs(x) <= 1 ? x * x * x * x / 4 : fabs(x) - 0.75;
    return shape == TGR_WELL ? x * x / (1 + x * x) : x * x / 2;
}

static double derivative_of(tgr_test_shape shape, double x) {
    if (shape == TGR_BASIN)
        return fabs(x) <= 1 ? x * x * x : copysign(1, x);
    return shape == TGR_WELL ? 2 * x / ((1 + x * x) * (1 + x * x)) : x;
}

static double slow_mode(size_t node, size_t nodes) {
    return M_SQRT2 * cos(2 * M_PI * (double)node / (double)nodes);
}

static void add_noise(const tgr_test_objective *objective, const tgr_request *request) {
    const tgr_kernels *kernels = tgr_best_kernels(TGR_F64);
    size_t d = objective->dimension, n = request->count;
    double scale = objective->sigma / sqrt((double)d), *gradient = request->gradient;
    tgr_random stream = tgr_random_stream(objective->seed, TGR_RANDOM_NOISE, 0, request->iteration,
                                          request->sample);
    if (!objective->slow_noise)
        kernels->add_noise(gradient, n * d, scale, &stream, 0);
    for (size_t i = 0; objective->slow_noise && i < n; i++)
        kernels->add_noise(gradient + i * d, d, scale * slow_mode(i, n), &stream, 0);
}

static int gradient(void *context, const tgr_request *request) {
    const tgr_test_objective *objective = context;
    size_t d = objective->dimension;
    for (size_t i = 0; i < request->count; i++) {
        const double *x = (const double *)request->x + i * d;
        double *row = (double *)request->gradient + i * d;
        double h = objective->graded ? 2 * ((double)i + 1) : 1;
        double tilt = objective->zeta > 0
                          ? objective->zeta * slow_mode(i, request->count) / sqrt((double)d)
                          : 0;
        for (size_t j = 0; j < d; j++)
            row[j] = h * derivative_of(objective->shape, x[j]) + tilt;
        if (!request->losses)
            continue;
        request->losses[i] = 0;
        for (size_t j = 0; j < d; j++)
            request->losses[i] += h * value_of(objective->shape, x[j]) + tilt * x[j];
    }
    if (!request->exact)
        add_noise(objective, request);
    return 0;
}

tgr_oracle tgr_test_oracle(tgr_test_objective *objective) {
    return (tgr_oracle){.dimension = objective->dimension,
                        .start = objective->start,
                        .noisy = objective->sigma > 0,
                        .gradient = gradient,
                        .context = objective};
}
