/* Kernels that add up. */
#include "kernel/binned.h"
#include "kernel/generic/simd.h"

INLINE void dot_strip(strip s, const real *a, const real *b, vector *sum) {
    FOR_STRIP (k, s)
        sum[k] = multiply_add(load_strip(a, s, k), load_strip(b, s, k), sum[k]);
}

INLINE real dot_of(const real *a, const real *b, size_t length) {
    vector sum[STRIP] = {0};
    FOR_STRIPS(length, dot_strip, a, b, sum);
    UNROLLED
    for (int k = 1; k < STRIP; k++)
        sum[0] += sum[k];
    return sum_lanes(sum[0]);
}

static double dot(const void *a, const void *b, size_t length) {
    return dot_of(a, b, length);
}

static void dot_each_row(void *numbers, const void *a, const void *b, size_t count, size_t length) {
    for (size_t i = 0; i < count; i++)
        ((real *)numbers)[i] =
            dot_of((const real *)a + i * length, (const real *)b + i * length, length);
}

/* The derivative of x²/(1 + x²) is 2x/(1 + x²)². */
static double nonconvex_penalty(void *gradient, const void *in, double weight, size_t length) {
    real *out = gradient;
    vector sum = {0};
    FOR_VECTORS(length, {
        vector x = load((const real *)in + at, lanes);
        vector inverse = splat(1) / multiply_add(x, x, splat(1)), ratio = x * inverse;
        sum = multiply_add(x, ratio, sum);
        store(out + at, multiply_add((real)(2 * weight) * ratio, inverse, load(out + at, lanes)),
              lanes);
    });
    return weight * sum_lanes(sum);
}

INLINE void largest_strip(strip s, const real *in, vector *top) {
    FOR_STRIP (k, s) {
        vector v = load_strip(in, s, k);
        top[k] = larger(top[k], larger(v, -v));
    }
}

static double largest(const void *in, size_t length) {
    vector top[STRIP] = {0};
    FOR_STRIPS(length, largest_strip, in, top);
    UNROLLED
    for (int k = 1; k < STRIP; k++)
        top[0] = larger(top[0], top[k]);
    real result = 0;
    for (int lane = 0; lane < LANES; lane++)
        result = TGR_MAX(result, top[0][lane]);
    return result;
}

static void distances(const void *in, size_t count, size_t length, const void *centre,
                      const void *weight, double *plain, double *weighted) {
    for (size_t i = 0; i < count; i++) {
        const real *row = (const real *)in + i * length;
        vector sum = {0}, weighted_sum = {0};
        FOR_VECTORS(length, {
            vector offset = load(row + at, lanes) - load((const real *)centre + at, lanes);
            sum += offset * offset;
            weighted_sum += offset * offset * load((const real *)weight + at, lanes);
        });
        plain[i] = sum_lanes(sum);
        weighted[i] = sum_lanes(weighted_sum);
    }
}

static void add_parts(double *restrict high, double *restrict low, const void *in, size_t count,
                      size_t stride, size_t length, const double rounder[2]) {
    const double coarse = rounder[0], fine = rounder[1];
    for (size_t i = 0; i < count; i++) {
        const real *restrict row = (const real *)in + i * stride;
        for (size_t j = 0; j < length; j++) {
            double part = ((double)row[j] + coarse) - coarse;
            high[j] += part;
            low[j] += (((double)row[j] - part) + fine) - fine;
        }
    }
}

/* The order of the terms does not matter, so short adjacent rows are added several at a time. */
static void accumulate(double *high, double *low, const void *in, size_t count, size_t stride,
                       size_t length, const double rounder[2]) {
    enum { WIDE = 1024 };
    size_t together = length > 0 && stride == length ? WIDE / length / 8 * 8 : 0, done = 0;
    if (together > 0 && count >= 4 * together) {
        double wide_high[WIDE] = {0}, wide_low[WIDE] = {0};
        add_parts(wide_high, wide_low, in, count / together, together * length, together * length,
                  rounder);
        for (size_t i = 0; i < together; i++)
            for (size_t j = 0; j < length; j++) {
                high[j] += wide_high[i * length + j];
                low[j] += wide_low[i * length + j];
            }
        done = count / together * together;
    }
    add_parts(high, low, (const real *)in + done * stride, count - done, stride, length, rounder);
}

enum { DEPOSIT_WIDTH = 32 }; /* entries whose bins stay in registers */

INLINE void deposit_entries(const tgr_deposit *job, size_t first, size_t width) {
    double limit[DEPOSIT_WIDTH] = {0}, high[DEPOSIT_WIDTH] = {0}, middle[DEPOSIT_WIDTH] = {0},
           low[DEPOSIT_WIDTH] = {0};
    for (size_t k = 0; k < job->count; k++) {
        const double *term = job->terms + k * job->stride + first;
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            limit[j] = fabs(term[j]) > limit[j] ? fabs(term[j]) : limit[j];
    }
#pragma omp simd
    for (size_t j = 0; j < width; j++)
        limit[j] = tgr_bin_limit(limit[j]);
    for (size_t k = 0; k < job->count; k++) {
        double *term = job->terms + k * job->stride + first;
#pragma omp simd
        for (size_t j = 0; j < width; j++) {
            tgr_bins slices = tgr_bins_of(term[j], limit[j]);
            high[j] += slices.high;
            middle[j] += slices.middle;
            low[j] += slices.low;
            term[j] = 0;
        }
    }
    bool plain = !job->before && !job->after;
    for (size_t j = 0; plain && j < width; j++)
        job->values[first + j] = tgr_binned_value((tgr_binned){0, {high[j], middle[j], low[j]}});
    for (size_t j = 0; !plain && j < width; j++) {
        tgr_binned sum = {limit[j], {high[j], middle[j], low[j]}};
        sum = job->before ? tgr_binned_add(job->before[first + j], sum) : sum;
        if (job->after)
            job->after[first + j] = sum;
        else
            job->values[first + j] = tgr_binned_value(sum);
    }
}

static void deposit(const tgr_deposit *shared) {
    const tgr_deposit job = *shared; /* a copy that stores cannot change */
    size_t first = 0;
    for (; first + DEPOSIT_WIDTH <= job.length; first += DEPOSIT_WIDTH)
        deposit_entries(&job, first, DEPOSIT_WIDTH);
    if (first < job.length)
        deposit_entries(&job, first, job.length - first);
}
