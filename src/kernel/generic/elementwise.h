/* Kernels that treat each coordinate by itself. */
#ifndef TGR_KERNEL_GENERIC_ELEMENTWISE_H
#define TGR_KERNEL_GENERIC_ELEMENTWISE_H

#include "kernel/generic/simd.h"

INLINE vector weighted_sum(const real *const *in, const vector *coefficient, int count, size_t at,
                           size_t lanes) {
    vector sum = coefficient[0] * load(in[0] + at, lanes);
    UNROLLED
    for (int k = 1; k < count; k++) {
        sum = multiply_add(coefficient[k], load(in[k] + at, lanes), sum);
    }
    return sum;
}

INLINE void combine_terms(real *out, const void *const *in, const double *coefficient, int count,
                          size_t length) {
    const real *terms[4];
    vector factors[4];
    UNROLLED
    for (int k = 0; k < count; k++) {
        terms[k] = in[k];
        factors[k] = splat((real)coefficient[k]);
    }
    FOR_VECTORS(length, store(out + at, weighted_sum(terms, factors, count, at, lanes), lanes));
}

static void combine(void *out, const void *const *in, const double *coefficient, int count,
                    size_t length) {
    if (count == 1)
        combine_terms(out, in, coefficient, 1, length);
    else if (count == 2)
        combine_terms(out, in, coefficient, 2, length);
    else if (count == 3)
        combine_terms(out, in, coefficient, 3, length);
    else
        combine_terms(out, in, coefficient, 4, length);
}

static void fill(void *out, double value, size_t length) {
    FOR_VECTORS(length, store((real *)out + at, splat((real)value), lanes));
}

static void multiply(void *out, const void *a, const void *b, size_t length) {
    const real *u = a, *v = b;
    FOR_VECTORS(length, store((real *)out + at, load(u + at, lanes) * load(v + at, lanes), lanes));
}

static void divide(void *out, const void *a, const void *b, size_t length) {
    const real *u = a, *v = b;
    FOR_VECTORS(length, store((real *)out + at, load(u + at, lanes) / load(v + at, lanes), lanes));
}

/* A NaN in either argument gives NaN. */
INLINE vector function_of(tgr_elementwise function, vector a, vector b) {
    switch (function) {
    case TGR_SQRT:
        return vector_sqrt(a);
    case TGR_ABS:
        return (vector)((lane_mask)a & ~(lane_mask)splat(-0.0));
    case TGR_SIGN:
        return choose(a > splat(0), splat(1), choose(a < splat(0), splat(-1), a));
    case TGR_EXP:
        return vector_exp(a);
    case TGR_SMALLER:
        return choose(b <= splat(INFINITY), smaller(a, b), b);
    case TGR_LARGER:
        return choose(b <= splat(INFINITY), larger(a, b), b);
    default:
        return vector_pow(a, b);
    }
}

INLINE void apply_known(tgr_elementwise function, real *out, const real *a, const real *b,
                        size_t length) {
    FOR_VECTORS(
        length,
        store(out + at, function_of(function, load(a + at, lanes), load(b + at, lanes)), lanes));
}

static void apply(tgr_elementwise function, void *out, const void *a, const void *b,
                  size_t length) {
    UNROLLED
    for (tgr_elementwise known = TGR_SQRT; known <= TGR_POWER; known++)
        if (function == known)
            apply_known(known, out, a, b, length);
}

static void spread(void *out, const void *numbers, size_t count, size_t length) {
    for (size_t i = 0; i < count; i++) {
        vector value = splat(((const real *)numbers)[i]);
        FOR_VECTORS(length, store((real *)out + i * length + at, value, lanes));
    }
}

static void shrink(void *out, const void *in, const void *threshold, double scale, size_t length) {
    FOR_VECTORS(length, {
        vector v = load((const real *)in + at, lanes);
        vector limit = (real)scale * load((const real *)threshold + at, lanes);
        store((real *)out + at, v - smaller(larger(v, -limit), limit), lanes);
    });
}

static void gate(void *out, const void *in, const void *gates, size_t length) {
    FOR_VECTORS(length, {
        lane_mask closed = load((const real *)gates + at, lanes) <= splat(0); /* NaN passes */
        vector v = load((const real *)in + at, lanes);
        store((real *)out + at, choose(closed, splat(0), v), lanes);
    });
}

static void widen(double *out, const void *in, size_t length) {
    for (size_t j = 0; j < length; j++)
        out[j] = ((const real *)in)[j];
}

static void narrow(void *out, const double *in, size_t length) {
    for (size_t j = 0; j < length; j++)
        ((real *)out)[j] = (real)in[j];
}

#endif
