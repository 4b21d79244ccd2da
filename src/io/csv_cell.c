/* Splitting the lines of a table into cells, with quotes as in RFC 4180 or R's write.table. */
#include "io/csv_cell.h"

static char *skip_padding(char *at, char separator) {
    while (tgr_is_blank(*at) && (*at != separator || separator == ' '))
        at++;
    return at;
}

/* From just after an opening quote to its closing one, or to `end`. */
static char *find_closing_quote(char *at, const char *end, size_t *lines) {
    for (; at < end; at++) {
        *lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
        if (*at == '"' && *++at != '"')
            return at - 1;
    }
    return at;
}

/* The closing quote of a cell such as "a 5\" disk", or NULL. The backslash may also end a cell, as
 * in "C:\", so it escapes only if the cell then closes properly on the same line. */
static char *find_unescaped_quote(char *at, char separator) {
    while (!tgr_is_line_end(*at) && (*at != '"' || at[-1] == '\\'))
        at++;
    return *at == '"' && tgr_csv_ends_cell(at[1], separator) ? at : NULL;
}

tgr_csv_cell tgr_csv_next_cell(char **cursor, const char *end, char separator) {
    char *at = skip_padding(*cursor, separator);
    tgr_csv_cell cell = {.text = at, .quoted = *at == '"'};
    if (cell.quoted) {
        char *first = ++cell.text; /* the next quote or line end */
        while (*first != '"' && !tgr_is_line_end(*first))
            first++;
        at = *first == '"' && first[-1] == '\\' ? find_unescaped_quote(first, separator) : NULL;
        cell.escaped = at != NULL;
        at = at ? at : find_closing_quote(first, end, &cell.lines);
        cell.length = (size_t)(at - cell.text);
        if (at == end) {
            cell.unclosed = cell.last = true;
            *cursor = at;
            return cell;
        }
        at = separator == ' ' ? at + 1 : skip_padding(at + 1, separator);
        cell.stray_text = !tgr_csv_ends_cell(*at, separator);
    }
    at = tgr_csv_cell_end(at, separator);
    if (!cell.quoted)
        cell.length = (size_t)(at - cell.text);
    if (separator == ' ')
        at = tgr_skip_blanks(at);
    cell.last = tgr_is_line_end(*at);
    cell.lines += cell.last;
    *cursor = cell.last ? tgr_next_line(at, end) : at + (separator != ' ');
    return cell;
}

bool tgr_csv_is_empty(const char *line, char separator) {
    while (*line == separator || tgr_is_blank(*line) || (line[0] == '"' && line[1] == '"'))
        line += *line == '"' ? 2 : 1;
    return tgr_is_line_end(*line);
}
