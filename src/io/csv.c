/* CSV and TSV files. Plain cells are parsed where they lie, without splitting the line first. */
#include "base/memory.h"
#include "base/unicode.h"
#include "data/columns.h"
#include "data/number.h"
#include "data/totals.h"
#include "io/csv_lines.h"

/* Why a line is no row. */
typedef enum { EMPTY, COMMENT, REPEATED_HEADER, FOOTER, ROW } line_kind;

typedef struct {
    tgr_text_window *window;
    tgr_part *part;
    tgr_csv_dialect dialect;
    bool predicting;
    char *header; /* its line as written, to skip its repeats in files that were joined */
    size_t header_length;
    const char *footer; /* where it starts, or the file's end; NULL until that is near */
    struct {
        size_t count, first;
    } skipped[ROW];
} reader;

/* Takes out the byte that stands before each inner quote, which is `escape`. */
static size_t unescape_quotes(char *text, size_t length, char escape) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        i += text[i] == escape && i + 1 < length && text[i + 1] == '"';
        text[kept++] = text[i];
    }
    return kept;
}

/* The next cell as plain text, valid until the window moves. */
static tgr_status take_cell(reader *r, tgr_csv_cell *cell, tgr_error *error) {
    tgr_text_window *window = r->window;
    char *at = window->at;
    *cell = tgr_csv_next_cell(&at, window->end, r->dialect.separator);
    while (cell->unclosed && !window->last) {
        TGR_TRY(tgr_window_extend(window, error));
        at = window->at;
        *cell = tgr_csv_next_cell(&at, window->end, r->dialect.separator);
    }
    if (cell->unclosed || cell->stray_text)
        return tgr_fail(error, TGR_INVALID, "%s, line %zu: %s", r->part->name, window->line,
                        cell->unclosed ? "a quote is never closed"
                                       : "a quoted cell goes on after its closing quote; a quote "
                                         "inside a cell must be doubled");
    if (cell->quoted)
        cell->length = unescape_quotes(cell->text, cell->length, cell->escaped ? '\\' : '"');
    window->at = at;
    window->line += cell->lines;
    return TGR_OK;
}

static tgr_status read_header(reader *r, tgr_error *error) {
    r->header_length = strcspn(r->window->at, "\r\n");
    r->header = strndup(r->window->at, r->header_length);
    if (!r->header)
        return tgr_no_memory(error);
    if (r->dialect.row_names)
        TGR_TRY(tgr_part_add_name(r->part, "", 0, error));
    for (tgr_csv_cell cell = {0}; !cell.last;) {
        TGR_TRY(take_cell(r, &cell, error));
        if (r->part->names.count < r->part->width)
            TGR_TRY(tgr_part_add_name(r->part, cell.text, cell.length, error));
    }
    while (r->part->names.count < r->part->width) /* a header in a comment may be short */
        TGR_TRY(tgr_part_add_name(r->part, "", 0, error));
    return TGR_OK;
}

/* Stores the cell at `start` if it is a plain number or a known word, and returns its end. */
static inline const char *read_plain_cell(tgr_part_column *column, char *start, char separator,
                                          double *cell) {
    if (column->by_word) {
        const char *end = tgr_csv_cell_end(start, separator);
        return *start != '"' && tgr_put_known_word(column, start, (size_t)(end - start), cell)
                   ? end
                   : NULL;
    }
    char mark = column->style.mark;
    const char *end = tgr_scan_number(start, (char)(mark == separator ? 0 : mark), cell);
    return end && !isinf(*cell) && (*end == separator || tgr_is_line_end(*end)) &&
                   !tgr_is_padded(start)
               ? end
               : NULL;
}

/* Reads the row's cells from `*column` on, for as long as they are plain. */
static void read_plain_cells(reader *r, size_t *column, bool *last) {
    tgr_part *part = r->part;
    char separator = r->dialect.separator, *at = r->window->at;
    double *cells = tgr_part_cell(part, part->rows - 1, 0);
    size_t c = *column;
    for (; c < part->width && !*last; c++) {
        char *start = at;
        while (*start == ' ')
            start++;
        const char *end = read_plain_cell(&part->columns[c], start, separator, &cells[c]);
        if (!end)
            break;
        at += end - at;
        if (separator == ' ')
            at = tgr_skip_blanks(at);
        *last = tgr_is_line_end(*at);
        at = *last ? tgr_next_line(at, r->window->end) : at + (separator != ' ');
    }
    r->window->at = at;
    r->window->line += *last;
    *column = c;
}

static tgr_status read_row(reader *r, tgr_error *error) {
    tgr_part *part = r->part;
    size_t row = part->rows, cells = 0;
    bool last = false, too_long = false;
    TGR_TRY(tgr_part_add_row(part, r->window->line, error));
    while (!last) {
        read_plain_cells(r, &cells, &last);
        if (last)
            break;
        tgr_csv_cell cell;
        TGR_TRY(take_cell(r, &cell, error));
        if (cells < part->width)
            TGR_TRY(tgr_part_put_text(part, row, cells, cell.text, cell.length, error));
        else
            too_long = too_long || cell.length > 0;
        cells++;
        last = cell.last;
    }
    if (too_long || cells < r->dialect.needed)
        return tgr_part_fail(part, row, error, "the row has %zu cells, but the %s has %zu", cells,
                             r->dialect.header ? "header" : "table", part->width);
    for (; cells < part->width; cells++)
        tgr_part_put_number(part, row, cells, NAN);
    return TGR_OK;
}

static bool repeats_header(const reader *r, const char *line) {
    if (*line == *TGR_BYTE_ORDER_MARK && strncmp(line, TGR_BYTE_ORDER_MARK, 3) == 0)
        line += 3; /* each of the files that were joined may have had one */
    return r->header && *line == *r->header && strncmp(line, r->header, r->header_length) == 0 &&
           tgr_is_line_end(line[r->header_length]) && (*line < '0' || *line > '9');
}

static bool only_space_is_left(const tgr_text_window *window) {
    return window->last && window->at + strspn(window->at, " \r\n") >= window->end;
}

static line_kind kind_of_line(const reader *r) {
    const tgr_csv_dialect *dialect = &r->dialect;
    char *line = r->window->at;
    if (r->footer && line >= r->footer)
        return FOOTER;
    if (repeats_header(r, line))
        return REPEATED_HEADER;
    if (*line == '#' && tgr_csv_is_remark(dialect, line, r->window->end))
        return COMMENT;
    if (!tgr_csv_is_empty(line, dialect->separator))
        return ROW;
    /* Cells that are all missing teach nothing, but they need their line of predictions. */
    size_t cells = 1;
    for (; !tgr_is_line_end(*line); line++)
        cells += *line == dialect->separator && *line != ' ';
    return r->predicting && cells >= dialect->needed ? ROW : EMPTY;
}

static tgr_status read_rows(reader *r, tgr_error *error) {
    tgr_text_window *window = r->window;
    for (;;) {
        if (window->end - window->at <= TGR_FOOTER_BYTES) {
            TGR_TRY(tgr_window_extend(window, error));
            if (only_space_is_left(window))
                return TGR_OK;
            if (window->last && !r->footer && window->end - window->at <= TGR_FOOTER_BYTES)
                r->footer = tgr_csv_find_footer(&r->dialect, window->at, window->end);
        }
        line_kind kind = kind_of_line(r);
        if (kind == ROW) {
            TGR_TRY(read_row(r, error));
            continue;
        }
        if (r->skipped[kind].count++ == 0)
            r->skipped[kind].first = window->line;
        window->at = tgr_next_line(window->at, window->end);
        window->line++;
    }
}

static void note_skipped(const reader *r) {
    static const char *const reasons[] = {"empty", "a comment", "a repeat of the header",
                                          "text below the table"};
    for (line_kind kind = 0; kind < ROW; kind++) {
        size_t count = r->skipped[kind].count, first = r->skipped[kind].first;
        if (count == 1)
            tgr_note(r->part->notes, "%s: line %zu was skipped as %s.", r->part->name, first,
                     reasons[kind]);
        else if (count > 1)
            tgr_note(r->part->notes, "%s: %zu lines, from line %zu on, were each skipped as %s.",
                     r->part->name, count, first, reasons[kind]);
    }
}

/* A separator that ends every row starts no column, unless the encoding expects one there. */
static void drop_empty_tail(tgr_part *part, size_t needed, const tgr_encoding *like) {
    size_t width = part->width, expected = 0;
    if (like)
        expected = like->matrix ? like->features + 1 : like->count;
    while (width > needed && width != expected &&
           part->columns[width - 1].empty_cells == part->rows)
        width--;
    if (width == part->width)
        return;
    tgr_part_narrow(part, width);
    tgr_note(part->notes, "%s: every row is empty after column %zu.", part->name, width);
}

static tgr_status read_table(reader *r, const tgr_recipe *recipe, tgr_error *error) {
    tgr_part *part = r->part;
    TGR_TRY(tgr_csv_sniff(r->window, recipe, part, &r->dialect, error));
    part->separator = r->dialect.separator;
    if (recipe->like && r->window->decoder)
        part->charset = r->window->encoding;
    TGR_TRY(tgr_part_set_width(part, r->dialect.width, 0, error));
    if (r->dialect.header)
        TGR_TRY(read_header(r, error));
    tgr_prepare_columns(part, tgr_settings_of(recipe->options), recipe->like);
    TGR_TRY(read_rows(r, error));
    note_skipped(r);
    tgr_part_settle(part);
    drop_empty_tail(part, r->dialect.needed, recipe->like);
    return tgr_remove_totals(part, r->predicting, error);
}

tgr_status tgr_csv_read(tgr_text_window *window, const tgr_recipe *recipe, tgr_part *part,
                        tgr_error *error) {
    reader r = {.window = window, .part = part, .predicting = !recipe->need_labels};
    part->format = "csv";
    tgr_status status = read_table(&r, recipe, error);
    free(r.dialect.numeric);
    free(r.header);
    return status;
}
