/* Sorting many numbers. */
#ifndef TGR_BASE_SORT_H
#define TGR_BASE_SORT_H

#include <stddef.h>

/* The indices of `count` keys, which lie `stride` doubles apart, in ascending order of key and then
 * of index. No key may be NaN. Free the result, which is NULL without memory. */
size_t *tgr_sorted_order(const double *keys, size_t count, size_t stride);

#endif
