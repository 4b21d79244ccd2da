/* A few rows of any table as consecutive rows of doubles. */
#include "model/wide_rows.h"

#include <string.h>

#include "base/memory.h"

enum { FETCHED_BYTES = 256 }; /* of a scattered row; the hardware prefetches the rest */

bool tgr_widen_rows(tgr_wide_rows *wide, tgr_precision precision, tgr_rows *rows) {
    if (precision == TGR_F64 && !rows->index) {
        if (rows->first)
            rows->first += rows->begin;
        else
            rows->values = (const double *)rows->values + rows->begin * rows->columns;
        rows->begin = 0;
        return true;
    }
    const tgr_kernels *kernels = tgr_best_kernels(precision);
    size_t used = 0;
    for (size_t r = 0; rows->index && r < rows->count; r++) { /* so that the cache misses overlap */
        size_t row = tgr_row_number(rows, r), start = tgr_row_start(rows, row);
        size_t bytes =
            TGR_MIN((tgr_row_start(rows, row + 1) - start) * kernels->size, FETCHED_BYTES);
        for (size_t at = 0; at < bytes + TGR_CACHE_LINE - 1; at += TGR_CACHE_LINE)
            __builtin_prefetch((const char *)tgr_real_at(kernels, rows->values, start) + at);
    }
    for (size_t r = 0; r < rows->count; r++) {
        size_t row = tgr_row_number(rows, r), start = tgr_row_start(rows, row);
        size_t count = tgr_row_start(rows, row + 1) - start, needed = used + count + 1;
        if (!tgr_reserve(&wide->values, &wide->value_capacity, needed, sizeof(double)) ||
            (rows->first &&
             !tgr_reserve(&wide->column, &wide->column_capacity, needed, sizeof(int32_t))))
            return false;
        kernels->widen(wide->values + used, tgr_real_at(kernels, rows->values, start), count);
        if (rows->first)
            memcpy(wide->column + used, rows->column + start, count * sizeof(int32_t));
        used += count;
        wide->first[r + 1] = (int64_t)used;
    }
    *rows = (tgr_rows){.values = wide->values,
                       .first = rows->first ? wide->first : NULL,
                       .column = wide->column,
                       .columns = rows->columns,
                       .count = rows->count};
    return true;
}

void tgr_wide_rows_release(tgr_wide_rows *wide) {
    free(wide->values);
    free(wide->column);
}
