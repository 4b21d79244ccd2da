/* Normal noise in bulk: Philox4x32-10 and Box–Muller, in vectors.
 *
 * Batch b of a stream comes from the counters 32b to 32b + 31. Counter 32b + c gives the words
 * (r₀, r₁, θ₀, θ₁), and so the batch's numbers 2c + k = r_k cos θ_k and 64 + 2c + k = r_k sin θ_k.
 * They are float32 in either precision, and so reach 6.6 standard deviations. */
#include "kernel/generic/simd.h"

enum {
    NOISE_COUNTERS = 32,
    NOISE_BATCH = 4 * NOISE_COUNTERS,
    PAIR_LANES = VECTOR_BYTES / 8,
    NOISE_VECTORS = NOISE_COUNTERS / PAIR_LANES,
    PHILOX_VECTORS = 4, /* of counters that go through the rounds together, in 16 registers */
    PHILOX_ROUNDS = 10
};
_Static_assert(NOISE_VECTORS % PHILOX_VECTORS == 0, "a batch is drawn in whole groups");

typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    pairs of_round[PHILOX_ROUNDS][2];
} philox_keys;

/* Each lane is one counter. Only the low halves of the lanes matter. */
INLINE void philox_round(pairs *word, const pairs *key) {
    pairs product0 = multiply_low_words(word[0], (pairs){0} + 0xD2511F53);
    pairs product1 = multiply_low_words(word[2], (pairs){0} + 0xCD9E8D57);
    word[0] = (product1 >> 32) ^ (word[1] ^ key[0]);
    word[1] = product1;
    word[2] = (product0 >> 32) ^ (word[3] ^ key[1]);
    word[3] = product0;
}

/* The top 31 bits of two words per lane, as numbers in (0, 1]. */
INLINE floats uniform(pairs first, pairs second) {
    words bits = (words)((first & 0xffffffff) >> 1 | (second >> 1 & 0x7fffffff) << 32);
    return (__builtin_convertvector(bits, floats) + 0.5F) * 0x1p-31F;
}

/* The words r and θ of PHILOX_VECTORS vectors of counters from `first` on, as uniform numbers. */
static void draw_uniforms(const tgr_random *stream, const philox_keys *keys, uint64_t first,
                          floats *r, floats *theta) {
    pairs lane, word[PHILOX_VECTORS][4];
    UNROLLED
    for (int k = 0; k < PAIR_LANES; k++)
        lane[k] = k;
    UNROLLED
    for (int v = 0; v < PHILOX_VECTORS; v++) {
        word[v][0] = lane + (first + (uint64_t)v * PAIR_LANES);
        word[v][1] = word[v][0] >> 32;
        word[v][2] = (pairs){0} + stream->counter[2];
        word[v][3] = (pairs){0} + stream->counter[3];
    }
    UNROLLED
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        UNROLLED
        for (int v = 0; v < PHILOX_VECTORS; v++)
            philox_round(word[v], keys->of_round[round]);
    }
    UNROLLED
    for (int v = 0; v < PHILOX_VECTORS; v++) {
        r[v] = uniform(word[v][0], word[v][1]);
        theta[v] = uniform(word[v][2], word[v][3]);
    }
}

/* Each stage has its own loop, so that the CPU overlaps the long waits of several vectors. */
static void normal_batch(const tgr_random *stream, const philox_keys *keys, uint64_t batch,
                         float *normal) {
    floats radius[NOISE_VECTORS], theta[NOISE_VECTORS];
    for (size_t v = 0; v < NOISE_VECTORS; v += PHILOX_VECTORS)
        draw_uniforms(stream, keys, batch * NOISE_COUNTERS + v * PAIR_LANES, radius + v, theta + v);
    for (size_t v = 0; v < NOISE_VECTORS; v++)
        radius[v] = floats_log(radius[v]);
    for (size_t v = 0; v < NOISE_VECTORS; v++)
        radius[v] = floats_sqrt(-2.0F * radius[v]);
    for (size_t v = 0; v < NOISE_VECTORS; v++) {
        sine_and_cosine angle = floats_sincospi(2.0F * theta[v]);
        floats cosines = radius[v] * angle.y, sines = radius[v] * angle.x;
        memcpy(normal + 2 * v * PAIR_LANES, &cosines, sizeof cosines);
        memcpy(normal + 2 * v * PAIR_LANES + NOISE_BATCH / 2, &sines, sizeof sines);
    }
}

static void add_noise(void *array, size_t length, double scale, const tgr_random *stream,
                      uint64_t position) {
    real *out = array;
    philox_keys keys;
    for (uint32_t round = 0; round < PHILOX_ROUNDS; round++) {
        keys.of_round[round][0] = (pairs){0} + (stream->key[0] + round * 0x9E3779B9);
        keys.of_round[round][1] = (pairs){0} + (stream->key[1] + round * 0xBB67AE85);
    }
    while (length > 0) {
        _Alignas(VECTOR_BYTES) float normal[NOISE_BATCH];
        normal_batch(stream, &keys, position / NOISE_BATCH, normal);
        size_t skipped = position % NOISE_BATCH, count = TGR_MIN(length, NOISE_BATCH - skipped);
        for (size_t j = 0; j < count; j++)
            out[j] += (real)scale * normal[skipped + j];
        out += count;
        position += count;
        length -= count;
    }
}
