/* The vector type and its few primitives: all that differs between instruction sets. */
#ifndef TGR_KERNEL_GENERIC_SIMD_H
#define TGR_KERNEL_GENERIC_SIMD_H

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/kernel.h"

#if REAL_BITS == 32
typedef float real;
typedef int32_t real_bits;
typedef uint32_t unsigned_bits;
#define BY_PRECISION(for_double, for_float) for_float
#else
typedef double real;
typedef int64_t real_bits;
typedef uint64_t unsigned_bits;
#define BY_PRECISION(for_double, for_float) for_double
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES * 8 / REAL_BITS)

#if VECTOR_BYTES > 16
#include <immintrin.h>
#include <sleef.h>
#endif

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits lane_mask __attribute__((vector_size(VECTOR_BYTES))); /* a comparison's result */
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES))); /* of 32-bit words */

/* For functions whose constant arguments must shape the code, so that arrays become registers. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* The list f(0, k), f(1, k), ... with an item per lane. */
#define FOUR_LANES(f, i, k) f(i, k), f((i) + 1, k), f((i) + 2, k), f((i) + 3, k)
#if LANES == 16
#define EACH_LANE(f, k)                                                                            \
    FOUR_LANES(f, 0, k), FOUR_LANES(f, 4, k), FOUR_LANES(f, 8, k), FOUR_LANES(f, 12, k)
#elif LANES == 8
#define EACH_LANE(f, k) FOUR_LANES(f, 0, k), FOUR_LANES(f, 4, k)
#elif LANES == 4
#define EACH_LANE(f, k) FOUR_LANES(f, 0, k)
#else
#define EACH_LANE(f, k) f(0, k), f(1, k)
#endif

INLINE vector splat(real value) {
    return value - (vector){0};
}

#define LANE_NUMBER(i, k) (i)

INLINE lane_mask first_lanes(size_t count) {
    return (lane_mask){EACH_LANE(LANE_NUMBER, 0)} < (real_bits)count;
}

#if VECTOR_BYTES == 64

INLINE vector load_part(const real *from, size_t count) {
    return BY_PRECISION(_mm512_maskz_loadu_pd, _mm512_maskz_loadu_ps)((1U << count) - 1, from);
}

INLINE void store_part(real *to, vector v, size_t count) {
    BY_PRECISION(_mm512_mask_storeu_pd, _mm512_mask_storeu_ps)(to, (1U << count) - 1, v);
}

#define multiply_add BY_PRECISION(_mm512_fmadd_pd, _mm512_fmadd_ps)
#define vector_exp BY_PRECISION(Sleef_expd8_u10avx512f, Sleef_expf16_u10avx512f)
#define vector_log1p BY_PRECISION(Sleef_log1pd8_u10avx512f, Sleef_log1pf16_u10avx512f)
#define vector_pow BY_PRECISION(Sleef_powd8_u10avx512f, Sleef_powf16_u10avx512f)
#define vector_sqrt BY_PRECISION(_mm512_sqrt_pd, _mm512_sqrt_ps)
#define vector_log BY_PRECISION(Sleef_logd8_u10avx512f, Sleef_logf16_u10avx512f)
#define vector_expm1 BY_PRECISION(Sleef_expm1d8_u10avx512f, Sleef_expm1f16_u10avx512f)
#define floats_log Sleef_logf16_u35avx512f
#define floats_sqrt _mm512_sqrt_ps
#define floats_sincospi Sleef_sincospif16_u35avx512f
#define multiply_low_words(a, b) ((pairs)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
typedef Sleef___m512_2 sine_and_cosine;

#elif VECTOR_BYTES == 32

INLINE vector load_part(const real *from, size_t count) {
    return BY_PRECISION(_mm256_maskload_pd, _mm256_maskload_ps)(from, (__m256i)first_lanes(count));
}

INLINE void store_part(real *to, vector v, size_t count) {
    BY_PRECISION(_mm256_maskstore_pd, _mm256_maskstore_ps)(to, (__m256i)first_lanes(count), v);
}

#define multiply_add BY_PRECISION(_mm256_fmadd_pd, _mm256_fmadd_ps)
#define vector_exp BY_PRECISION(Sleef_expd4_u10avx2, Sleef_expf8_u10avx2)
#define vector_log1p BY_PRECISION(Sleef_log1pd4_u10avx2, Sleef_log1pf8_u10avx2)
#define vector_pow BY_PRECISION(Sleef_powd4_u10avx2, Sleef_powf8_u10avx2)
#define vector_sqrt BY_PRECISION(_mm256_sqrt_pd, _mm256_sqrt_ps)
#define vector_log BY_PRECISION(Sleef_logd4_u10avx2, Sleef_logf8_u10avx2)
#define vector_expm1 BY_PRECISION(Sleef_expm1d4_u10avx2, Sleef_expm1f8_u10avx2)
#define floats_log Sleef_logf8_u35avx2
#define floats_sqrt _mm256_sqrt_ps
#define floats_sincospi Sleef_sincospif8_u35avx2
#define multiply_low_words(a, b) ((pairs)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
typedef Sleef___m256_2 sine_and_cosine;

#else /* portable C */

static vector load_part(const real *from, size_t count) {
    vector v = {0};
    for (size_t k = 0; k < count; k++)
        v[k] = from[k];
    return v;
}

static void store_part(real *to, vector v, size_t count) {
    for (size_t k = 0; k < count; k++)
        to[k] = v[k];
}

static vector each_real(double (*function)(double), vector v) {
    for (int k = 0; k < LANES; k++)
        v[k] = (real)function(v[k]);
    return v;
}

static vector vector_pow(vector base, vector exponent) {
    for (int k = 0; k < LANES; k++)
        base[k] = (real)pow(base[k], exponent[k]);
    return base;
}

static floats each_float(float (*function)(float), floats v) {
    return (floats){function(v[0]), function(v[1]), function(v[2]), function(v[3])};
}

#define multiply_add(a, b, c) ((a) * (b) + (c))
#define vector_exp(v) each_real(exp, v)
#define vector_log1p(v) each_real(log1p, v)
#define vector_log(v) each_real(log, v)
#define vector_expm1(v) each_real(expm1, v)
#define vector_sqrt(v) each_real(sqrt, v)
#define floats_log(v) each_float(logf, v)
#define floats_sqrt(v) each_float(sqrtf, v)
#define multiply_low_words(a, b) (((a)&0xffffffff) * ((b)&0xffffffff))
typedef struct {
    floats x, y;
} sine_and_cosine;

static sine_and_cosine floats_sincospi(floats v) {
    return (sine_and_cosine){each_float(sinf, v * (float)M_PI), each_float(cosf, v * (float)M_PI)};
}

#endif

/* The first `count` lanes, where 0 < count ≤ LANES. The others load as zero. */
INLINE vector load(const real *from, size_t count) {
    if (count != LANES)
        return load_part(from, count);
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(real *to, vector v, size_t count) {
    if (count != LANES)
        store_part(to, v, count);
    else
        memcpy(to, &v, sizeof v);
}

INLINE vector choose(lane_mask condition, vector yes, vector no) {
    return (vector)((condition & (lane_mask)yes) | (~condition & (lane_mask)no));
}

/* v with 0 in all lanes past the first `count`. */
INLINE vector first_lanes_of(vector v, size_t count) {
    if (count == LANES)
        return v;
    return choose(first_lanes(count), v, splat(0));
}

/* Both give `a` if it is NaN. */
#if VECTOR_BYTES == 64
#define larger(a, b) BY_PRECISION(_mm512_max_pd, _mm512_max_ps)(b, a)
#define smaller(a, b) BY_PRECISION(_mm512_min_pd, _mm512_min_ps)(b, a)
#elif VECTOR_BYTES == 32
#define larger(a, b) BY_PRECISION(_mm256_max_pd, _mm256_max_ps)(b, a)
#define smaller(a, b) BY_PRECISION(_mm256_min_pd, _mm256_min_ps)(b, a)
#else
#define larger(a, b) choose((b) > (a), b, a)
#define smaller(a, b) choose((b) < (a), b, a)
#endif

/* Adding this rounds a number to a whole one, n, and leaves n in the sum's lowest bits. */
#define ROUNDER BY_PRECISION(0x1.8p52, 0x1.8p23F)

/* 2ⁿ, from n + ROUNDER. */
INLINE vector power_of_two(vector rounded) {
    typedef unsigned_bits bits __attribute__((vector_size(VECTOR_BYTES)));
    return (vector)(((bits)rounded << BY_PRECISION(52, 23)) + (bits)splat(1));
}

/* A vector is made of 16-byte blocks, and shuffles within a block are the cheapest. */
enum { BLOCK_LANES = 16 / sizeof(real) };
#define LANE_PAIR(i, k)                                                                            \
    ((i) / BLOCK_LANES * BLOCK_LANES + (i) % BLOCK_LANES * 2 / BLOCK_LANES * LANES +               \
     (i)*2 % BLOCK_LANES + (k))
#define BLOCK_PAIR(i, k) (((i) / BLOCK_LANES * 2 + (k)) * BLOCK_LANES + (i) % BLOCK_LANES)

/* One level of adding up vectors. If a and b each hold the partial sums of `count` vectors, the
 * result holds those of all 2 × count; once that is LANES, lane i has the total of vector i. */
INLINE vector fold(vector a, vector b, size_t count) {
    if (count < BLOCK_LANES)
        return __builtin_shufflevector(a, b, EACH_LANE(LANE_PAIR, 0)) +
               __builtin_shufflevector(a, b, EACH_LANE(LANE_PAIR, 1));
    return __builtin_shufflevector(a, b, EACH_LANE(BLOCK_PAIR, 0)) +
           __builtin_shufflevector(a, b, EACH_LANE(BLOCK_PAIR, 1));
}

INLINE real sum_lanes(vector v) {
    UNROLLED
    for (size_t count = 1; count < LANES; count *= 2)
        v = fold(v, v, count);
    return v[0];
}

/* Asks for the cache lines at `from` and on. The address need not be valid. */
INLINE void fetch_lines(const void *from, size_t bytes) {
    UNROLLED
    for (size_t k = 0; k < bytes; k += TGR_CACHE_LINE)
        __builtin_prefetch((const char *)from + k);
}

/* Runs a statement for each vector of an array: `at` is its start and `lanes` its length. */
#define FOR_VECTORS(length, ...)                                                                   \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (const size_t lanes = LANES; at + LANES <= (length); at += LANES) {                    \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (at < (length)) {                                                                       \
            const size_t lanes = (length)-at;                                                      \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* A strip is a few adjacent vectors that stay in registers. Only its last may be partly filled. */
enum { WIDE_STRIP = 4, STRIP = VECTOR_BYTES == 64 ? WIDE_STRIP : 2 };

typedef struct {
    size_t at; /* its first column */
    int vectors;
    size_t last_lanes;
} strip;

INLINE vector load_strip(const real *row, strip s, int k) {
    return load(row + s.at + (size_t)k * LANES, k == s.vectors - 1 ? s.last_lanes : LANES);
}

INLINE void store_strip(real *row, strip s, int k, vector v) {
    store(row + s.at + (size_t)k * LANES, v, k == s.vectors - 1 ? s.last_lanes : LANES);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `k` is a name to declare */
#define FOR_STRIP(k, s)                                                                            \
    UNROLLED                                                                                       \
    for (int k = 0; k < (s).vectors; k++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Calls function(strip, ...) across `length` columns, with `vectors` known to the compiler. It is
 * at most `width`, which is STRIP or WIDE_STRIP. */
#define FOR_STRIPS_OF(width, length, function, ...)                                                \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (; at + (size_t)(width)*LANES <= (length); at += (size_t)(width)*LANES)                \
            function((strip){at, width, LANES}, __VA_ARGS__);                                      \
        size_t left = ((length)-at + LANES - 1) / LANES, last = ((length)-1) % LANES + 1;          \
        if (left == 1)                                                                             \
            function((strip){at, 1, last}, __VA_ARGS__);                                           \
        else if (left == 2)                                                                        \
            function((strip){at, 2, last}, __VA_ARGS__);                                           \
        else if ((width) == 4 && left == 3)                                                        \
            function((strip){at, (width)-1, last}, __VA_ARGS__);                                   \
        else if ((width) == 4 && left == 4)                                                        \
            function((strip){at, width, last}, __VA_ARGS__);                                       \
    } while (0)
#define FOR_STRIPS(...) FOR_STRIPS_OF(STRIP, __VA_ARGS__)

#endif
