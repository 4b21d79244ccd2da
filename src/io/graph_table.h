/* A graph or matrix file as rows of fields, so that its meaning can be judged from all of it. */
#ifndef TGR_IO_GRAPH_TABLE_H
#define TGR_IO_GRAPH_TABLE_H

#include "io/graph_line.h"
#include "io/graph_text.h"

typedef struct {
    uint32_t first; /* its first field */
    uint32_t line : 30, has_attributes : 1, starts_quoted : 1;
} tgr_graph_row;

/* Comments, empty lines and the empty fields that end a row are left out. */
typedef struct {
    const char *path, *text;
    char separator;
    bool has_comments;
    size_t count;        /* of rows */
    tgr_graph_row *rows; /* and one more, to end the last */
    uint32_t *fields;    /* places in the text */
    size_t field_count, field_capacity, row_capacity;
} tgr_graph_table;

/* Cuts up `text`, which must outlive the table. A separator of 0 in `dialect` is found from the
 * text. Release the table even on failure. */
tgr_status tgr_graph_table_read(tgr_graph_text *text, tgr_graph_dialect dialect,
                                tgr_graph_table *table, tgr_error *error);
void tgr_graph_table_release(tgr_graph_table *table);

/* A row past the last has no fields, and a field past the last is empty. */
static inline size_t tgr_row_width(const tgr_graph_table *table, size_t row) {
    return row < table->count ? table->rows[row + 1].first - table->rows[row].first : 0;
}

static inline const char *tgr_row_field(const tgr_graph_table *table, size_t row, size_t column) {
    return column < tgr_row_width(table, row)
               ? table->text + table->fields[table->rows[row].first + column]
               : "";
}

bool tgr_row_has_number(const tgr_graph_table *table, size_t row, size_t column);

/* A row's place, for tgr_refuse_line. A row past the last has that of the last. */
tgr_graph_text tgr_row_place(const tgr_graph_table *table, size_t row);

#define tgr_refuse_row(table, row, error, format, ...)                                             \
    tgr_fail((error), TGR_INVALID, "%s, line %zu: " format, (table)->path,                         \
             tgr_row_place((table), (row)).line, ##__VA_ARGS__)

#endif
