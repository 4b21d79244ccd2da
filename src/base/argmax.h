/* Where the largest of some numbers is. */
#ifndef TGR_BASE_ARGMAX_H
#define TGR_BASE_ARGMAX_H

#include <stddef.h>

/* The first such index, if several tie. */
static inline size_t tgr_argmax(const double *values, size_t count) {
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}

#endif
