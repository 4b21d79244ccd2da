/* Hiding the rare values of a matrix, which has no missing cells to hide them as. */
#include "base/memory.h"
#include "data/majority.h"
#include "data/privacy.h"
#include "data/steps.h"

/* What two passes over a matrix learn of a column. */
typedef struct {
    tgr_vote usual;
    size_t stored, others;
    bool hidden; /* all rows are to get the usual value */
} matrix_column;

static size_t column_at(const tgr_table *table, size_t row, size_t entry) {
    return table->first ? (size_t)table->column[entry] : entry - row * table->columns;
}

/* Finds each column's usual value, and how many rows have another. Returns how many columns must be
 * hidden. */
static size_t survey_matrix(const tgr_draft *draft, const tgr_table *table,
                            matrix_column *columns) {
    for (size_t r = 0, e = 0; r < table->rows; r++) {
        for (; e < tgr_table_start(table, r + 1); e++) {
            matrix_column *column = &columns[column_at(table, r, e)];
            tgr_cast_votes(&column->usual, tgr_table_get(table, e), 1);
            column->stored++;
        }
    }
    for (matrix_column *column = columns; column < columns + table->columns; column++) {
        if (column->stored == 0)
            continue; /* so that the memory of unused indices is never written */
        tgr_cast_votes(&column->usual, 0, table->rows - column->stored);
        column->others = column->usual.value == 0 ? 0 : table->rows - column->stored;
    }
    for (size_t r = 0, e = 0; r < table->rows; r++) {
        for (; e < tgr_table_start(table, r + 1); e++) {
            matrix_column *column = &columns[column_at(table, r, e)];
            column->others += tgr_table_get(table, e) != column->usual.value;
        }
    }
    size_t rare = 0;
    for (matrix_column *column = columns; column < columns + table->columns; column++) {
        if (!tgr_must_hide(draft, table->rows - column->others, column->others))
            continue;
        if (tgr_is_rare(draft, table->rows - column->others))
            column->usual.value = 0; /* a matrix has no missing cells */
        column->hidden = true;
        rare++;
    }
    return rare;
}

/* Copies a matrix with the `listed` columns, which ascend, set to their usual values. */
static void level_columns(const tgr_table *from, const matrix_column *columns, const size_t *listed,
                          size_t count, tgr_table *to) {
    for (size_t r = 0, e = 0, out = 0; r < from->rows; r++) {
        size_t end = tgr_table_start(from, r + 1);
        for (size_t k = 0; e < end || k < count;) {
            size_t stored = e < end ? column_at(from, r, e) : SIZE_MAX;
            size_t c = k < count ? TGR_MIN(listed[k], stored) : stored;
            bool rare = columns[c].hidden;
            double value = rare ? columns[c].usual.value : tgr_table_get(from, e);
            e += c == stored;
            k += k < count && c == listed[k];
            if (to->first && rare && value == 0)
                continue;
            if (to->first)
                to->column[out] = (int32_t)c;
            tgr_table_set(to, out++, value);
        }
        if (to->first)
            to->first[r + 1] = (int64_t)out;
    }
}

static tgr_status level_matrix(const tgr_draft *draft, tgr_part *part, const matrix_column *columns,
                               size_t rare, tgr_error *error) {
    const tgr_table *from = &part->matrix;
    /* A sparse matrix needs entries where a column's usual value is not 0. */
    size_t *listed = tgr_zeros(rare, sizeof *listed), count = 0, width = 1;
    for (size_t c = 0; listed && c < from->columns; c++) {
        bool levelled = columns[c].hidden, zero = columns[c].usual.value == 0;
        if (from->first && levelled && !zero)
            listed[count++] = c;
        width = columns[c].stored > 0 && !(levelled && zero) ? c + 1 : width;
    }
    size_t entries = tgr_table_start(from, from->rows) + count * draft->min_count;
    tgr_table to = {.rows = from->rows,
                    /* The width of a LIBSVM file would tell its largest index. */
                    .columns = part->least_index >= 0 ? width : from->columns,
                    .precision = from->precision,
                    .values = tgr_aligned(entries, tgr_real_size(from->precision)),
                    .first = from->first ? tgr_zeros(from->rows + 1, sizeof *to.first) : NULL,
                    .column = from->first ? tgr_aligned(entries, sizeof *to.column) : NULL};
    bool ok = listed && to.values && (!from->first || (to.first && to.column));
    if (ok)
        level_columns(from, columns, listed, count, &to);
    free(listed);
    tgr_table_release(ok ? &part->matrix : &to);
    if (!ok)
        return tgr_no_memory(error);
    part->matrix = to;
    tgr_note_hidden(draft, part, NULL, rare);
    return TGR_OK;
}

tgr_status tgr_protect_matrices(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        if (!part->is_matrix)
            continue;
        TGR_TRY(tgr_require_rows(draft, part->name, part->matrix.rows, error));
        matrix_column *columns = tgr_zeros(part->matrix.columns, sizeof *columns);
        if (!columns)
            return tgr_no_memory(error);
        size_t rare = survey_matrix(draft, &part->matrix, columns);
        tgr_status status = rare ? level_matrix(draft, part, columns, rare, error) : TGR_OK;
        free(columns);
        TGR_TRY(status);
    }
    return TGR_OK;
}
