/* A few rows of any table as consecutive rows of doubles, copied only if they are not that yet. */
#ifndef TGR_MODEL_WIDE_ROWS_H
#define TGR_MODEL_WIDE_ROWS_H

#include "model/layers.h"

/* Room for the copies, which grows as needed. It starts as zeros. */
typedef struct {
    double *values;
    int32_t *column;
    size_t value_capacity, column_capacity;
    int64_t first[TGR_LAYER_ROWS + 1];
} tgr_wide_rows;

/* Replaces at most TGR_LAYER_ROWS rows of that precision by rows of doubles that are numbered from
 * 0. They are valid until the next call. Returns false if memory is short. */
bool tgr_widen_rows(tgr_wide_rows *wide, tgr_precision precision, tgr_rows *rows);

void tgr_wide_rows_release(tgr_wide_rows *wide);

/* Where row r of such rows starts among their values. r may be rows->count. */
static inline size_t tgr_row_start(const tgr_rows *rows, size_t r) {
    return rows->first ? (size_t)rows->first[r] : r * rows->columns;
}

#endif
