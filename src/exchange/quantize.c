/* Quantisation to b bits a coordinate, in blocks that each have their own scale M.
 *
 * With b ≥ 2, M is the block's largest magnitude, and a coordinate goes to the nearest of
 * −M, ..., −M/s, 0, M/s, ..., M, where s = 2^(b−1) − 1. With one bit it goes to ±M, and M is the
 * mean magnitude. Either way M is also the output's largest magnitude, so the encoder finds it
 * again. On the wire a block is M, in the row's precision, and then its levels. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "exchange/bits.h"
#include "exchange/compressors.h"

/* Short blocks keep δ from falling with the dimension, for half a bit a coordinate. */
enum { BLOCK = 128 };

typedef struct {
    size_t count;
    double scale;
    int32_t level[BLOCK]; /* from −s to s */
} block;

static int32_t top_level(const tgr_compressor *compressor) {
    return compressor->amount == 1 ? 1 : (1 << compressor->amount) / 2 - 1;
}

void tgr_quantize_describe(tgr_compressor *compressor) {
    size_t d = compressor->dimension, blocks = (d + BLOCK - 1) / BLOCK;
    compressor->wire_bytes =
        blocks * tgr_real_size(compressor->precision) + (d * compressor->amount + 7) / 8;
    /* At worst one coordinate is M, and the other n − 1 are M/2s and round to 0. */
    double n = (double)TGR_MIN(d, (size_t)BLOCK), s = top_level(compressor);
    compressor->kept = compressor->amount == 1 ? 1 / n : 1 / (1 + (n - 1) / (4 * s * s));
}

/* The block of a row that begins at `start`, rounded to its levels. With `again`, the row is an
 * earlier output. */
static void find_levels(const tgr_compressor *compressor, const void *row, size_t start, bool again,
                        block *out) {
    size_t count = out->count = TGR_MIN(compressor->dimension - start, (size_t)BLOCK);
    bool single = compressor->precision == TGR_F32;
    double widened[BLOCK];
    if (single)
        for (size_t k = 0; k < count; k++)
            widened[k] = ((const float *)row)[start + k];
    const double *v = single ? widened : (const double *)row + start;

    double largest = 0, spoilt = 0;
#ifndef __clang__ /* which cannot vectorise a maximum that may meet a NaN, and warns of that */
#pragma omp simd reduction(max : largest) reduction(+ : spoilt)
#endif
    for (size_t k = 0; k < count; k++) {
        largest = TGR_MAX(fabs(v[k]), largest);
        spoilt += v[k] * 0; /* NaN if any is not finite, so that divergence still shows */
    }
    /* Levels of a smaller scale would be subnormal, and too coarse to tell apart again. */
    double least = (single ? FLT_MIN : DBL_MIN) * 0x1p16;
    out->scale = isnan(spoilt) ? NAN : largest;
    if (compressor->amount == 1 && !again && !isnan(spoilt)) {
        out->scale = 0;
        for (size_t k = 0; k < count; k++)
            out->scale += fabs(v[k]) * (1.0 / BLOCK);
        out->scale = fmin(out->scale * (BLOCK / (double)count), largest);
    }
    if (out->scale < least)
        out->scale = 0;

    int32_t s = top_level(compressor);
    if (!(out->scale > 0)) {
        for (size_t k = 0; k < count; k++)
            out->level[k] = s;
    } else if (compressor->amount == 1) {
        for (size_t k = 0; k < count; k++)
            out->level[k] = v[k] < 0 ? -1 : 1;
    } else {
        double inverse = s / out->scale, offset = s + 0.5;
        for (size_t k = 0; k < count; k++)
            out->level[k] = (int32_t)(v[k] * inverse + offset) - s;
    }
}

/* level/s is exactly ±1 at the ends, which gives ±M exactly. */
static void expand(const tgr_compressor *compressor, const block *in, void *row, size_t start) {
    double s = top_level(compressor), scale = in->scale;
    size_t count = in->count;
    if (compressor->precision == TGR_F32)
        for (size_t k = 0; k < count; k++)
            ((float *)row)[start + k] = (float)in->level[k] / (float)s * (float)scale;
    else
        for (size_t k = 0; k < count; k++)
            ((double *)row)[start + k] = in->level[k] / s * scale;
}

void tgr_quantize(const tgr_compressor *compressor, const void *row, void *out) {
    block levels;
    for (size_t start = 0; start < compressor->dimension; start += BLOCK) {
        find_levels(compressor, row, start, false, &levels);
        expand(compressor, &levels, out, start);
    }
}

typedef union {
    double wide;
    float narrow;
} scale_bytes;

void tgr_quantize_encode(const tgr_compressor *compressor, const void *row, void *wire) {
    size_t size = tgr_real_size(compressor->precision);
    unsigned width = (unsigned)compressor->amount, sign_only = width == 1;
    int32_t s = top_level(compressor);
    tgr_bits bits = {.next = wire};
    block levels;
    for (size_t start = 0; start < compressor->dimension; start += BLOCK) {
        find_levels(compressor, row, start, true, &levels);
        scale_bytes scale = {levels.scale};
        if (compressor->precision == TGR_F32)
            scale.narrow = (float)levels.scale;
        bits.next = mempcpy(bits.next, &scale, size); /* a full block ends on a byte */
        for (size_t k = 0; k < levels.count; k++)
            tgr_bits_put(&bits, (uint64_t)(levels.level[k] + s) >> sign_only, width);
    }
    tgr_bits_flush(&bits);
}

void tgr_quantize_decode(const tgr_compressor *compressor, const void *wire, void *row) {
    size_t size = tgr_real_size(compressor->precision);
    unsigned width = (unsigned)compressor->amount, sign_only = width == 1;
    int32_t s = top_level(compressor);
    tgr_bits bits = {.next = (uint8_t *)wire};
    block levels;
    for (size_t start = 0; start < compressor->dimension; start += BLOCK) {
        scale_bytes scale = {0};
        memcpy(&scale, bits.next, size);
        bits.next += size;
        levels.scale = compressor->precision == TGR_F32 ? scale.narrow : scale.wide;
        levels.count = TGR_MIN(compressor->dimension - start, (size_t)BLOCK);
        for (size_t k = 0; k < levels.count; k++)
            levels.level[k] = (int32_t)(tgr_bits_get(&bits, width) << sign_only) - s;
        expand(compressor, &levels, row, start);
    }
}
