/* A graph or matrix file as rows of fields. */
#include "io/graph_table.h"

#include <string.h>

#include "base/memory.h"
#include "io/graph_dialect.h"

static bool is_arrow(const char *field) {
    return (*field == '-' || *field == '<') && (!strcmp(field, "--") || !strcmp(field, "->") ||
                                                !strcmp(field, "-") || !strcmp(field, "<->"));
}

/* Ends a field where it lies. The cursor has already passed the byte that is overwritten. */
static void terminate(char *text, tgr_line_field field) {
    size_t kept = field.quoted ? 0 : field.length;
    for (size_t k = 0; field.quoted && k < field.length; k += 1 + (text[k] == '"'))
        text[kept++] = text[k];
    text[kept] = '\0';
}

static bool add_row(tgr_graph_table *table, char *text, tgr_line *line,
                    const tgr_graph_dialect *dialect, size_t number) {
    size_t first = table->field_count, filled = first;
    bool quoted = *line->at == '"';
    for (tgr_line_field field; tgr_line_next_field(line, dialect, &field);) {
        size_t place = (size_t)(field.text - text);
        terminate(text + place, field);
        if (line->fields == 2 && dialect->separator == ' ' && is_arrow(text + place))
            continue;
        if (table->field_count == table->field_capacity &&
            !tgr_reserve(&table->fields, &table->field_capacity, table->field_count + 1,
                         sizeof *table->fields))
            return false;
        table->fields[table->field_count++] = (uint32_t)place;
        filled = field.length ? table->field_count : filled;
    }
    table->field_count = filled;
    if (filled == first)
        return true;
    if (!tgr_reserve(&table->rows, &table->row_capacity, table->count + 2, sizeof *table->rows))
        return false;
    table->rows[table->count++] =
        (tgr_graph_row){(uint32_t)first, (uint32_t)number, line->has_attributes, quoted};
    table->rows[table->count] = (tgr_graph_row){.first = (uint32_t)filled};
    return true;
}

tgr_status tgr_graph_table_read(tgr_graph_text *text, tgr_graph_dialect dialect,
                                tgr_graph_table *table, tgr_error *error) {
    *table = (tgr_graph_table){.path = text->path, .text = text->rest};
    TGR_TRY(tgr_find_graph_dialect(text, &dialect, error));
    table->separator = dialect.separator;
    text->line = 1;
    for (tgr_line line = tgr_line_at(text->rest); *line.at; line = tgr_line_at(line.next)) {
        bool comment = tgr_line_is_comment(&line);
        table->has_comments |= comment;
        if (dialect.bracketed)
            tgr_line_unwrap(&line);
        line.spans_lines = dialect.separator != ' ';
        if (!comment && !add_row(table, text->rest, &line, &dialect, text->line))
            return tgr_no_memory(error);
        if (line.bad_quote)
            return tgr_refuse_line(
                text, error,
                "a quote is not closed at the end of its field. If the separator "
                "is not a %s, give --network-separator",
                tgr_separator_name(dialect.separator));
        text->line += 1 + line.breaks;
    }
    return TGR_OK;
}

void tgr_graph_table_release(tgr_graph_table *table) {
    free(table->rows);
    free(table->fields);
}

bool tgr_row_has_number(const tgr_graph_table *table, size_t row, size_t column) {
    double value = 0;
    return tgr_field_number(tgr_row_field(table, row, column), &value);
}

tgr_graph_text tgr_row_place(const tgr_graph_table *table, size_t row) {
    size_t line = table->count ? table->rows[TGR_MIN(row, table->count - 1)].line : 1;
    return (tgr_graph_text){.path = table->path, .line = line};
}
