/* Counter-based random numbers: a value depends on its key, not on the thread, rank or order. */
#ifndef TGR_BASE_RANDOM_H
#define TGR_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Stored runs depend on these numbers, so new purposes go at the end. */
typedef enum {
    TGR_RANDOM_GRAPH = 1,
    TGR_RANDOM_SPLIT,
    TGR_RANDOM_START,
    TGR_RANDOM_BATCH,
    TGR_RANDOM_NOISE,
    TGR_RANDOM_PROBLEM,
    TGR_RANDOM_PROBE, /* start vectors of eigenvalue iterations */
    TGR_RANDOM_MATCHING,
    TGR_RANDOM_DROP,
    TGR_RANDOM_ABSENCE,
    TGR_RANDOM_COMPRESS,
    TGR_RANDOM_METHOD /* its randn() and its chances */
} tgr_purpose;

/* A Philox4x32-10 stream. counter[0] numbers its blocks of four words. */
typedef struct {
    uint32_t key[2], counter[4];
    uint32_t block[4];
    int unread;
} tgr_random;

/* The stream for one purpose, node and iteration (below 2⁴⁰). `sample` (below 2²⁰) tells apart
 * several draws in an iteration. */
static inline tgr_random tgr_random_stream(uint64_t seed, tgr_purpose purpose, uint32_t node,
                                           uint64_t iteration, uint32_t sample) {
    uint32_t rest = (uint32_t)(iteration >> 32 & 0xff) | sample << 8 | (uint32_t)purpose << 28;
    return (tgr_random){.key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
                        .counter = {0, node, (uint32_t)iteration, rest}};
}

uint32_t tgr_random_word(tgr_random *stream);
uint64_t tgr_random_below(tgr_random *stream, uint64_t bound); /* in [0, bound) */
double tgr_random_uniform(tgr_random *stream);                 /* in (0, 1) */
double tgr_random_normal(tgr_random *stream);

#endif
