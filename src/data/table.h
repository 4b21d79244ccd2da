/* A matrix of features, dense or sparse, in either precision. */
#ifndef TGR_DATA_TABLE_H
#define TGR_DATA_TABLE_H

#include "trackgrad/status.h"

typedef struct {
    size_t rows, columns;
    tgr_precision precision;
    void *values;    /* dense: row after row, with no padding; sparse: one per entry */
    int64_t *first;  /* sparse: row r has entries first[r] to first[r + 1]; NULL if dense */
    int32_t *column; /* sparse: each entry's column, strictly ascending within a row */
    bool borrowed;   /* the arrays are the caller's */
} tgr_table;

/* Copies the listed rows (all of them, if `rows` is NULL) into a new table of that precision. */
tgr_status tgr_table_select(const tgr_table *table, const size_t *rows, size_t count,
                            tgr_precision precision, tgr_table *copy, tgr_error *error);
/* The same on up to that many threads. */
tgr_status tgr_table_select_in_parallel(const tgr_table *table, const size_t *rows, size_t count,
                                        tgr_precision precision, int threads, tgr_table *copy,
                                        tgr_error *error);
void tgr_table_release(tgr_table *table);

/* Moves the rows of `more`, which has the same form, to the end of `table`. */
tgr_status tgr_table_append(tgr_table *table, tgr_table *more, tgr_error *error);

/* Makes a sparse table dense, in its own memory if it has that. */
tgr_status tgr_table_densify(tgr_table *table, tgr_error *error);

/* Puts the entries of one row of a sparse table in order. A column that occurs twice is returned in
 * `*repeated`, which is otherwise −1. */
tgr_status tgr_table_sort_row(tgr_table *table, size_t row, int32_t *repeated, tgr_error *error);

/* Where a row starts among the values. For row == table->rows, how many values there are. */
static inline size_t tgr_table_start(const tgr_table *table, size_t row) {
    return table->first ? (size_t)table->first[row] : row * table->columns;
}

/* How many of the threads are worth starting for one pass over a table. */
static inline int tgr_table_threads(const tgr_table *table, int threads) {
    return tgr_table_start(table, table->rows) > 1 << 18 ? threads : 1;
}

static inline double tgr_table_get(const tgr_table *table, size_t entry) {
    return table->precision == TGR_F32 ? ((const float *)table->values)[entry]
                                       : ((const double *)table->values)[entry];
}

static inline void tgr_table_set(tgr_table *table, size_t entry, double value) {
    if (table->precision == TGR_F32)
        ((float *)table->values)[entry] = (float)value;
    else
        ((double *)table->values)[entry] = value;
}

#endif
