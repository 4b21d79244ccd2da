/* Copying, joining and reshaping tables. */
#include "data/table.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

static size_t row_length(const tgr_table *table, size_t row) {
    return tgr_table_start(table, row + 1) - tgr_table_start(table, row);
}

static void copy_entries(const tgr_table *from, size_t start, size_t count, tgr_table *to,
                         size_t place) {
    size_t size = tgr_real_size(to->precision);
    if (count == 0)
        return;
    if (from->precision == to->precision)
        memcpy((char *)to->values + place * size, (char *)from->values + start * size,
               count * size);
    else
        for (size_t i = 0; i < count; i++)
            tgr_table_set(to, place + i, tgr_table_get(from, start + i));
    if (to->column)
        memcpy(to->column + place, from->column + start, count * sizeof *to->column);
}

tgr_status tgr_table_select_in_parallel(const tgr_table *table, const size_t *rows, size_t count,
                                        tgr_precision precision, int threads, tgr_table *copy,
                                        tgr_error *error) {
    count = rows ? count : table->rows;
    size_t entries = 0;
    for (size_t i = 0; i < count; i++)
        entries += row_length(table, rows ? rows[i] : i);
    *copy = (tgr_table){.rows = count, .columns = table->columns, .precision = precision};
    copy->values = tgr_aligned(entries, tgr_real_size(precision));
    if (table->first) {
        copy->first = tgr_zeros(count + 1, sizeof *copy->first);
        copy->column = tgr_aligned(entries, sizeof *copy->column);
    }
    if (!copy->values || (table->first && (!copy->first || !copy->column))) {
        tgr_table_release(copy);
        return tgr_no_memory(error);
    }
    for (size_t i = 0; copy->first && i < count; i++)
        copy->first[i + 1] = copy->first[i] + (int64_t)row_length(table, rows ? rows[i] : i);
#pragma omp parallel for num_threads(tgr_table_threads(copy, threads))
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        copy_entries(table, tgr_table_start(table, row), row_length(table, row), copy,
                     tgr_table_start(copy, i));
    }
    return TGR_OK;
}

tgr_status tgr_table_select(const tgr_table *table, const size_t *rows, size_t count,
                            tgr_precision precision, tgr_table *copy, tgr_error *error) {
    return tgr_table_select_in_parallel(table, rows, count, precision, 1, copy, error);
}

void tgr_table_release(tgr_table *table) {
    if (!table->borrowed) {
        free(table->values);
        free(table->first);
        free(table->column);
    }
    *table = (tgr_table){0};
}

static tgr_status own(tgr_table *table, tgr_error *error) {
    if (!table->borrowed)
        return TGR_OK;
    tgr_table lent = *table;
    return tgr_table_select(&lent, NULL, 0, lent.precision, table, error);
}

static bool resize(void *array, size_t count, size_t size) {
    size_t capacity = 0;
    return tgr_reserve(array, &capacity, TGR_MAX(count, 1), size);
}

tgr_status tgr_table_append(tgr_table *table, tgr_table *more, tgr_error *error) {
    TGR_TRY(own(table, error));
    size_t had = tgr_table_start(table, table->rows), added = tgr_table_start(more, more->rows);
    size_t rows = table->rows + more->rows;
    if (!resize(&table->values, had + added, tgr_real_size(table->precision)) ||
        (table->first && (!resize(&table->column, had + added, sizeof *table->column) ||
                          !resize(&table->first, rows + 1, sizeof *table->first))))
        return tgr_no_memory(error);
    copy_entries(more, 0, added, table, had);
    for (size_t r = 1; table->first && r <= more->rows; r++)
        table->first[table->rows + r] = (int64_t)had + more->first[r];
    table->rows = rows;
    tgr_table_release(more);
    return TGR_OK;
}

tgr_status tgr_table_densify(tgr_table *table, tgr_error *error) {
    TGR_TRY(own(table, error));
    if (!resize(&table->values, table->rows * table->columns, tgr_real_size(table->precision)))
        return tgr_no_memory(error);
    /* Backwards, because an entry's dense place is never before its sparse one. */
    for (size_t r = table->rows; r-- > 0;) {
        int64_t entry = table->first[r + 1] - 1;
        for (size_t c = table->columns; c-- > 0;) {
            bool stored = entry >= table->first[r] && (size_t)table->column[entry] == c;
            tgr_table_set(table, r * table->columns + c,
                          stored ? tgr_table_get(table, (size_t)entry--) : 0);
        }
    }
    free(table->first);
    free(table->column);
    table->first = NULL;
    table->column = NULL;
    return TGR_OK;
}

typedef struct {
    int32_t column;
    double value;
} entry;

static int by_column(const void *left, const void *right) {
    int32_t a = ((const entry *)left)->column, b = ((const entry *)right)->column;
    return (a > b) - (a < b);
}

tgr_status tgr_table_sort_row(tgr_table *table, size_t row, int32_t *repeated, tgr_error *error) {
    TGR_TRY(own(table, error));
    size_t start = tgr_table_start(table, row), count = row_length(table, row);
    entry *entries = tgr_zeros(count, sizeof *entries);
    if (!entries)
        return tgr_no_memory(error);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){table->column[start + i], tgr_table_get(table, start + i)};
    qsort(entries, count, sizeof *entries, by_column);
    *repeated = -1;
    for (size_t i = 0; i < count; i++) {
        table->column[start + i] = entries[i].column;
        tgr_table_set(table, start + i, entries[i].value);
        if (i > 0 && entries[i].column == entries[i - 1].column)
            *repeated = entries[i].column;
    }
    free(entries);
    return TGR_OK;
}
