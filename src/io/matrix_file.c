/* Square matrices as MatrixMarket, dense text and .npy. */
#include "io/matrix_file.h"

#include <string.h>

#include "base/memory.h"
#include "io/foreign.h"
#include "io/npy.h"

typedef struct {
    bool array, pattern, symmetric;
    int64_t size, count;
} market_header;

bool tgr_is_matrix_market(const tgr_graph_text *text) {
    const char *start = text->rest + strspn(text->rest, " \t\r\n");
    return *start == '%' && strncasecmp(start + strspn(start, "%"), "MatrixMarket", 12) == 0;
}

static tgr_status read_banner(const tgr_graph_text *text, market_header *header, tgr_error *error) {
    const char *start = text->rest + strspn(text->rest, " \t\r\n");
    char banner[128];
    snprintf(banner, sizeof banner, "%.*s", (int)strcspn(start, "\r\n"), start);
    header->array = strcasestr(banner, "array");
    header->pattern = strcasestr(banner, "pattern");
    header->symmetric = strcasestr(banner, "symmetric");
    if (header->array == !!strcasestr(banner, "coordinate") || strcasestr(banner, "complex") ||
        strcasestr(banner, "skew") || strcasestr(banner, "hermitian"))
        return tgr_fail(error, TGR_INVALID,
                        "%s, line 1: the MatrixMarket header must say coordinate or array, and "
                        "general or symmetric. Complex values are not read",
                        text->path);
    return TGR_OK;
}

static tgr_status read_sizes(const tgr_graph_table *table, market_header *header,
                             tgr_error *error) {
    tgr_graph_text place = tgr_row_place(table, 0);
    int64_t columns = 0;
    if (tgr_row_width(table, 0) != (header->array ? 2 : 3) ||
        !tgr_field_integer(tgr_row_field(table, 0, 0), &header->size) ||
        !tgr_field_integer(tgr_row_field(table, 0, 1), &columns) ||
        (!header->array && !tgr_field_integer(tgr_row_field(table, 0, 2), &header->count)))
        return tgr_refuse_line(&place, error, "expected the numbers of rows%s",
                               header->array ? " and columns" : ", columns and entries");
    if (header->size != columns || columns < 1 || header->count < 0)
        return tgr_refuse_line(&place, error, "the matrix must be square, and not empty");
    TGR_TRY(tgr_check_node_count(&place, header->size, header->count, error));
    if (header->array)
        header->count = header->symmetric ? columns * (columns + 1) / 2 : columns * columns;
    return TGR_OK;
}

static tgr_status read_number(const tgr_graph_table *table, size_t row, size_t column,
                              double *value, tgr_error *error) {
    const char *field = tgr_row_field(table, row, column);
    return tgr_field_number(field, value)
               ? TGR_OK
               : tgr_refuse_row(table, row, error, "'%.40s' is not a number", field);
}

/* Reads one entry. In an array, `place` comes in as its row and column; otherwise it is read. */
static tgr_status read_market_entry(const tgr_graph_table *table, size_t row,
                                    const market_header *header, int64_t place[2], double *value,
                                    tgr_error *error) {
    size_t indices = header->array ? 0 : 2;
    if (tgr_row_width(table, row) != indices + !header->pattern)
        return tgr_refuse_row(table, row, error, "expected %zu numbers, but found %zu",
                              indices + !header->pattern, tgr_row_width(table, row));
    for (size_t k = 0; k < indices; k++)
        if (!tgr_field_integer(tgr_row_field(table, row, k), &place[k]) || place[k] < 1 ||
            place[k] > header->size)
            return tgr_refuse_row(table, row, error, "'%.40s' is not an index from 1 to %d",
                                  tgr_row_field(table, row, k), (int)header->size);
    return header->pattern ? TGR_OK : read_number(table, row, indices, value, error);
}

static tgr_status read_market(const tgr_graph_table *table, market_header *header,
                              tgr_entries *entries, tgr_error *error) {
    TGR_TRY(read_sizes(table, header, error));
    entries->size = (int32_t)header->size;
    size_t count = (size_t)header->count;
    int64_t place[2] = {1, 1};
    for (size_t row = 1; row < table->count; row++) {
        if (row > count)
            return tgr_refuse_row(table, row, error,
                                  "more entries than the %zu that were announced", count);
        double value = 1;
        TGR_TRY(read_market_entry(table, row, header, place, &value, error));
        int32_t i = (int32_t)place[0] - 1, j = (int32_t)place[1] - 1;
        tgr_entries_add(entries, i, j, value);
        if (header->symmetric && i != j)
            tgr_entries_add(entries, j, i, value);
        if (++place[0] > header->size) { /* arrays go down the columns */
            place[1]++;
            place[0] = header->symmetric ? place[1] : 1;
        }
    }
    if (table->count <= count)
        return tgr_refuse_row(table, table->count, error,
                              "the file ends after %zu of its %zu entries", table->count - 1,
                              count);
    return tgr_edges_check(&entries->places, error);
}

tgr_status tgr_read_matrix_market(tgr_graph_text *text, tgr_entries *entries, bool *pattern,
                                  tgr_error *error) {
    market_header header = {0};
    TGR_TRY(read_banner(text, &header, error));
    *pattern = header.pattern;
    tgr_graph_table table;
    tgr_status status = tgr_graph_table_read(text, (tgr_graph_dialect){0}, &table, error);
    if (status == TGR_OK)
        status = read_market(&table, &header, entries, error);
    tgr_graph_table_release(&table);
    return status;
}

/* Whether the row is a title, or names the columns: in words, or as 0, 1, 2, ... like pandas. */
static bool is_heading(const tgr_graph_table *table, size_t row) {
    size_t width = tgr_row_width(table, row), skipped = !tgr_row_has_number(table, row, 0);
    if (skipped && !tgr_row_has_number(table, row, width - 1))
        return true;
    int64_t first = 0, next = 0;
    if (width - skipped < (*tgr_row_field(table, row, 0) ? 3 : 2) ||
        !tgr_field_integer(tgr_row_field(table, row, skipped), &first))
        return false;
    for (size_t k = skipped + 1; k < width; k++)
        if (!tgr_field_integer(tgr_row_field(table, row, k), &next) || next != ++first)
            return false;
    return true;
}

/* Refuses rows that have the columns' names in another order, which would mean other links. */
static tgr_status check_order(const tgr_graph_table *table, size_t first, size_t size,
                              tgr_error *error) {
    size_t header = first - 1, width = tgr_row_width(table, header);
    for (size_t k = 0; width >= size && k < size; k++) {
        const char *name = tgr_row_field(table, first + k, 0);
        if (strcmp(name, tgr_row_field(table, header, width - size + k)) == 0)
            continue;
        for (size_t column = width - size; column < width; column++)
            if (strcmp(name, tgr_row_field(table, header, column)) == 0)
                return tgr_refuse_row(
                    table, first + k, error,
                    "'%.40s' is row %zu but column %zu. Put the rows in the order "
                    "of the columns",
                    name, k + 1, column + size + 1 - width);
    }
    return TGR_OK;
}

tgr_status tgr_read_dense_text(const tgr_graph_table *table, tgr_entries *entries,
                               tgr_error *error) {
    size_t first = 0, headings = 0; /* how many columns the header names */
    for (; first < table->count && is_heading(table, first); first++)
        headings = tgr_row_width(table, first) - !*tgr_row_field(table, first, 0);
    if (first == table->count)
        return tgr_fail(error, TGR_INVALID, "%s has no rows of numbers", table->path);
    const char *corner = tgr_row_field(table, first, 0);
    size_t width = tgr_row_width(table, first), rows = table->count - first;
    bool indexed = width == headings + 1 && headings > 1 && /* rows numbered from 0 or 1 */
                   (strcmp(corner, "0") == 0 || strcmp(corner, "1") == 0);
    size_t names = indexed || !tgr_row_has_number(table, first, 0), size = width - names;
    for (size_t i = 0; i < TGR_MIN(rows, size); i++) {
        size_t row = first + i;
        double value = 0;
        if (tgr_row_width(table, row) != width)
            return tgr_refuse_row(table, row, error, "the row has %zu cells, and the first has %zu",
                                  tgr_row_width(table, row), width);
        if (names && !indexed && tgr_row_has_number(table, row, 0))
            return read_number(table, first, 0, &value, error); /* which refuses the corner */
        for (size_t j = 0; j < size; j++) {
            TGR_TRY(read_number(table, row, names + j, &value, error));
            tgr_entries_add(entries, (int32_t)i, (int32_t)j, value);
        }
    }
    if (rows != size)
        return tgr_refuse_row(table, first + size, error,
                              "the matrix is not square: %zu rows and %zu columns", rows, size);
    entries->size = (int32_t)size;
    if (names && first > 0)
        TGR_TRY(check_order(table, first, size, error));
    return tgr_edges_check(&entries->places, error);
}

tgr_status tgr_read_npy_matrix(tgr_source *source, const char *path, tgr_entries *entries,
                               tgr_error *error) {
    tgr_table table = {0};
    TGR_TRY(tgr_npy_parse(source, path, TGR_F64, &table, error));
    size_t rows = table.rows, columns = table.columns;
    for (size_t k = 0; rows == columns && k < rows * columns; k++)
        tgr_entries_add(entries, (int32_t)(k / rows), (int32_t)(k % rows),
                        tgr_table_get(&table, k));
    tgr_table_release(&table);
    if (rows != columns)
        return tgr_fail(error, TGR_INVALID,
                        "%s: the matrix is not square: %zu rows and %zu columns", path, rows,
                        columns);
    entries->size = (int32_t)rows;
    return tgr_edges_check(&entries->places, error);
}

static tgr_status read_weights_text(tgr_graph_text *text, tgr_entries *entries, tgr_error *error) {
    if (tgr_is_matrix_market(text)) {
        bool pattern = false;
        TGR_TRY(tgr_read_matrix_market(text, entries, &pattern, error));
        return pattern
                   ? tgr_fail(
                         error, TGR_INVALID,
                         "%s says which nodes are linked, but has no weights. Give it as --network",
                         text->path)
                   : TGR_OK;
    }
    tgr_graph_table table;
    tgr_status status = tgr_graph_table_read(text, (tgr_graph_dialect){0}, &table, error);
    if (status == TGR_OK)
        status = tgr_read_dense_text(&table, entries, error);
    tgr_graph_table_release(&table);
    return status;
}

static tgr_status read_matrix(tgr_source *source, const char *path, const char *encoding,
                              tgr_entries *entries, tgr_error *error) {
    if (tgr_source_starts_with(source, TGR_NPY_MAGIC))
        return tgr_read_npy_matrix(source, path, entries, error);
    TGR_TRY(tgr_refuse_foreign_file(source, path, error));
    tgr_graph_text text;
    tgr_status status = tgr_graph_text_read(source, path, encoding, &text, error);
    if (status == TGR_OK)
        status = read_weights_text(&text, entries, error);
    free(text.bytes);
    return status;
}

tgr_status tgr_read_matrix(const char *path, const char *encoding, tgr_entries *entries,
                           tgr_error *error) {
    tgr_source *source = NULL;
    TGR_TRY(tgr_source_open(path, &source, error));
    tgr_status status = read_matrix(source, path, encoding, entries, error);
    tgr_source_close(source);
    return status;
}
