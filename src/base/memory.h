/* Allocation with checked sizes. Everything here is released with free(). */
#ifndef TGR_BASE_MEMORY_H
#define TGR_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "trackgrad/status.h"

#define TGR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TGR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TGR_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { TGR_CACHE_LINE = 64 };

/* Zeroed memory. NULL only on overflow or exhaustion, never because `count` is 0. */
void *tgr_zeros(size_t count, size_t size);

/* Uninitialised memory that starts on a cache line, on huge pages when it is large. */
void *tgr_aligned(size_t count, size_t size);

/* Grows `*array` (pass its address) geometrically until it holds `needed` items. On failure it
 * returns false and leaves the array as it was. */
bool tgr_reserve(void *array, size_t *capacity, size_t needed, size_t size);

/* The memory that this process may use, for refusing a job before it starts. */
double tgr_memory_limit(void);

/* That limit and what sets it, as in "memory limit of 8 GB, which `ulimit -v` sets". */
typedef struct {
    char text[96];
} tgr_limit_text;
tgr_limit_text tgr_describe_memory_limit(void);

static inline size_t tgr_real_size(tgr_precision precision) {
    return precision == TGR_F32 ? sizeof(float) : sizeof(double);
}

static inline size_t tgr_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

#endif
