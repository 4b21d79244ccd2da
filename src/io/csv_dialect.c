/* Inferring a table's width and header from its first rows. */
#include "io/csv_dialect.h"

#include "base/memory.h"
#include "base/unicode.h"
#include "io/csv_sample.h"

enum { FEWEST_ROWS = 3, LONG_RUN = 6, MANY_ROWS = 20 };

/* With more columns than this, names are only compared exactly, which is faster and finds enough.
 */
enum { MOST_COMPARED = 200 };

/* A cell of the row in question, and what lies below it. */
typedef struct {
    const char *text;
    size_t length;
    tgr_cell_kind kind;
    double value;
    size_t numbers, words, years;
    bool recurs, fractions;
} column_view;

static bool is_numeric(const column_view *column) {
    return column->numbers > column->words;
}

static bool is_year(double value) {
    return value >= 1800 && value <= 2200 && value == floor(value);
}

static void view_columns(const tgr_csv_sample *s, char *row, size_t below, column_view *columns) {
    for (size_t c = 0, last = false; !last && c < s->width; c++) {
        tgr_csv_cell cell = tgr_csv_next_trimmed(s, &row);
        columns[c] = (column_view){.text = cell.text, .length = cell.length};
        columns[c].kind = tgr_csv_classify(cell, &columns[c].value);
        last = cell.last;
    }
    for (size_t i = below; i < s->count; i++) {
        char *at = s->rows[i].start;
        for (column_view *column = columns; column < columns + TGR_MIN(s->width, s->rows[i].cells);
             column++) {
            tgr_csv_cell cell = tgr_csv_next_trimmed(s, &at);
            double value = 0;
            tgr_cell_kind kind = tgr_csv_classify(cell, &value);
            column->numbers += kind == TGR_CELL_NUMBER;
            column->words += kind == TGR_CELL_WORD;
            column->years += kind == TGR_CELL_NUMBER && is_year(value);
            column->fractions |= kind == TGR_CELL_NUMBER && value != floor(value);
            column->recurs |= column->kind == TGR_CELL_WORD && cell.length == column->length &&
                              memcmp(cell.text, column->text, cell.length) == 0;
        }
    }
}

typedef enum { DATA, HEADER, GUESSED_HEADER, UNCLEAR } verdict;

static bool is_known_name(const tgr_recipe *known, const column_view *column) {
    const char *label = tgr_settings_of(known->options)->label;
    if (!known->like || known->like->names.count == 0)
        return label && tgr_same_name(column->text, column->length, label);
    const tgr_words *names = &known->like->names;
    bool found = tgr_words_find(names, column->text, column->length) != TGR_NO_WORD;
    for (size_t f = 0; !found && names->count <= MOST_COMPARED && f < names->count; f++)
        found = tgr_same_name(column->text, column->length, tgr_words_at(names, f));
    return found;
}

/* Numbers can be names too: pandas calls columns 0, 1, 2, and people name them by year. `lone`
 * tells whether the row also has a word that its column never repeats. */
static verdict judge_numbers(const column_view *columns, size_t width, bool lone) {
    size_t numbers = 0;
    bool counts_up = true, rises = true, yearly = true, fractions = false;
    double previous = -INFINITY;
    for (const column_view *column = columns; column < columns + width; column++) {
        if (column->kind != TGR_CELL_NUMBER)
            continue;
        counts_up = counts_up && column->value == (double)numbers;
        rises = rises && column->value > previous;
        yearly = yearly && is_year(column->value) && 2 * column->years < column->numbers &&
                 (numbers == 0 || column->value == previous + 1);
        fractions = fractions || column->fractions;
        previous = column->value;
        numbers++;
    }
    if (counts_up && (numbers >= LONG_RUN || (fractions && numbers + lone >= 3)))
        return GUESSED_HEADER;
    if (yearly && numbers + lone >= 3)
        return GUESSED_HEADER;
    return rises && lone && numbers >= LONG_RUN ? UNCLEAR : DATA;
}

static verdict judge_columns(const column_view *columns, size_t width, const tgr_recipe *known) {
    size_t words = 0, words_on_numbers = 0, numbers = 0, recurring = 0, named = 0;
    for (const column_view *column = columns; column < columns + width; column++) {
        bool word = column->kind == TGR_CELL_WORD, numeric = is_numeric(column);
        words += word;
        words_on_numbers += word && numeric;
        numbers += column->kind == TGR_CELL_NUMBER;
        recurring += column->recurs && !numeric;
        named += word && (numeric || !column->recurs) && is_known_name(known, column);
    }
    bool unnamed_index = columns[0].length == 0;
    if (named > recurring || words_on_numbers > numbers + recurring)
        return HEADER;
    if (recurring)
        return DATA;
    if (words + unnamed_index == width)
        return known->like ? DATA : GUESSED_HEADER;
    bool lone = (words > 0 || unnamed_index) && columns[0].numbers + columns[0].words > 1;
    verdict found = judge_numbers(columns, width, lone);
    return found == DATA && words_on_numbers ? UNCLEAR : found;
}

/* Whether `row` names the sample's rows from number `below` on. */
static verdict judge(const tgr_csv_sample *s, char *row, size_t below, const tgr_recipe *known,
                     column_view *columns) {
    memset(columns, 0, s->width * sizeof *columns);
    view_columns(s, row, below, columns);
    return judge_columns(columns, s->width, known);
}

static bool is_full(const tgr_csv_sample *s, const tgr_csv_row *row) {
    return row->cells >= s->width && 2 * row->filled > s->width;
}

/* Above a table without a header, only a few words can be a title: more may be a damaged row. */
static bool is_title(const tgr_csv_sample *s, const tgr_csv_row *row) {
    char *at = row->start;
    for (size_t c = 0; c < row->cells; c++) {
        tgr_csv_cell cell = tgr_csv_next_trimmed(s, &at);
        double value = 0;
        if (tgr_csv_classify(cell, &value) != TGR_CELL_WORD && cell.length > 0)
            return false;
    }
    return row->filled == 1 || 2 * row->filled <= s->width;
}

/* The sample's first row that belongs to the table, and whether it is a header. */
static size_t find_start(const tgr_csv_sample *s, const tgr_recipe *known, column_view *columns,
                         verdict *found) {
    size_t full = 0, start = 0;
    while (full + 1 < s->count && !is_full(s, &s->rows[full]))
        full++;
    *found = judge(s, s->rows[full].start, full + 1, known, columns);
    /* A title with separators of its own may stand above the real header. */
    for (size_t next = full + 1;
         next < s->count && (s->rows[full].cells != s->usual_cells || *found == UNCLEAR); next++) {
        if (!is_full(s, &s->rows[next]))
            continue;
        if (judge(s, s->rows[next].start, next + 1, known, columns) != HEADER)
            break;
        full = next;
        *found = HEADER;
    }
    if (*found != DATA)
        return full;
    /* A row to predict may have few filled cells, and must not lose its line of output. */
    while (start < full && is_title(s, &s->rows[start]) &&
           (known->need_labels || s->rows[start].cells < s->width || is_numeric(&columns[0])))
        start++;
    *found = judge(s, s->rows[start].start, start + 1, known, columns);
    return start;
}

/* NumPy writes its header as a comment. */
static bool comment_is_header(const tgr_csv_sample *s, size_t start, const tgr_recipe *known,
                              column_view *columns) {
    char *comment = s->rows[start].comment, *at = comment;
    size_t line = 0;
    if (!comment)
        return false;
    tgr_csv_row row = tgr_csv_measure_row(s, &at, &line);
    return row.width == s->width && at == s->rows[start].start &&
           judge(s, comment, start, known, columns) == HEADER;
}

/* Whether the first cells of the rows from `below` on name them: all differ, and they are quoted,
 * or words, or count from 1, or are many whole numbers. */
static bool has_row_names(const tgr_csv_sample *s, size_t below, bool must_be_quoted) {
    tgr_words seen = {0};
    bool names = true;
    for (size_t i = below; names && i < s->count; i++) {
        char *at = s->rows[i].start;
        double value = 0;
        tgr_csv_cell cell = tgr_csv_next_trimmed(s, &at);
        tgr_cell_kind kind = tgr_csv_classify(cell, &value);
        size_t known = seen.count;
        bool whole = value >= 1 && value == floor(value) && s->count > MANY_ROWS;
        bool plain = kind == TGR_CELL_WORD || value == (double)known + 1 || whole;
        if (s->rows[i].cells == s->usual_cells)
            names = (cell.quoted || (plain && !must_be_quoted)) &&
                    tgr_words_add(&seen, cell.text, cell.length) == known;
    }
    names = names && (seen.count >= FEWEST_ROWS || *s->rows[below].start == '"');
    tgr_words_release(&seen);
    return names;
}

/* The header that R's write.table puts above row names, which is a cell short; or s->count. */
static size_t find_short_header(const tgr_csv_sample *s, const tgr_recipe *known,
                                column_view *columns) {
    size_t below = 0;
    while (below < s->count && s->rows[below].cells != s->usual_cells)
        below++;
    if (below == 0 || below == s->count || s->width != s->usual_cells)
        return s->count;
    const tgr_csv_row *row = &s->rows[below - 1];
    char *at = row->start;
    bool names = row->cells + 1 == s->width && row->filled == row->cells;
    for (size_t c = 0; names && c < row->cells; c++) {
        double value = 0;
        tgr_csv_cell cell = tgr_csv_next_trimmed(s, &at);
        names = cell.quoted || tgr_csv_classify(cell, &value) == TGR_CELL_WORD;
    }
    /* One word above two columns is more often a title, and so is anything above a full header. */
    bool quoted = *s->rows[below].start == '"' && *row->start == '"';
    return names && has_row_names(s, below, s->width == 2) &&
                   (judge(s, s->rows[below].start, below + 1, known, columns) != HEADER ||
                    (quoted && s->count < below + FEWEST_ROWS))
               ? below - 1
               : s->count;
}

static tgr_status report_start(const tgr_recipe *known, verdict found, size_t line, bool titled,
                               tgr_part *part, tgr_error *error) {
    /* A header goes to the other ranks and into the model, which a private row must not. */
    if (found == UNCLEAR || (found == GUESSED_HEADER && tgr_is_private(known)))
        return tgr_fail(error, TGR_INVALID,
                        "%s, line %zu: this may be a header, or a row%s; say which with --header "
                        "yes or --header no",
                        part->name, line,
                        found == UNCLEAR ? " with a word where a number belongs" : "");
    if (found == GUESSED_HEADER)
        tgr_note(part->notes, "%s: line %zu was taken as a header. If it is data, use --header no.",
                 part->name, line);
    if (titled)
        tgr_note(part->notes, "%s: the text above line %zu was skipped as a title.", part->name,
                 line);
    return TGR_OK;
}

static tgr_status place_window(tgr_text_window *window, const tgr_csv_sample *s,
                               const tgr_recipe *known, column_view *columns, tgr_part *part,
                               tgr_csv_dialect *dialect, tgr_error *error) {
    tgr_header_setting header = tgr_settings_of(known->options)->header;
    verdict found = HEADER;
    size_t start = header == TGR_HEADER_NO ? s->count : find_short_header(s, known, columns);
    dialect->row_names = start < s->count;
    if (!dialect->row_names)
        start = find_start(s, known, columns, &found);
    tgr_csv_row row = s->rows[start];
    bool commented =
        header != TGR_HEADER_NO && found == DATA && comment_is_header(s, start, known, columns);
    if (commented) {
        row.start = row.comment;
        row.line--;
    }
    if (header != TGR_HEADER_AUTO || commented)
        found = header == TGR_HEADER_NO ? DATA : HEADER;
    dialect->header = found != DATA;
    dialect->needed = dialect->header && !dialect->row_names
                          ? TGR_MAX(row.width, TGR_MIN(row.cells, s->width))
                          : s->width;
    dialect->width = dialect->header ? dialect->needed : s->usual_cells;
    dialect->numeric = tgr_zeros(dialect->width, sizeof *dialect->numeric);
    if (!dialect->numeric)
        return tgr_no_memory(error);
    for (size_t c = 0; c < TGR_MIN(dialect->width, s->width); c++)
        dialect->numeric[c] = is_numeric(&columns[c]);
    /* Without a header or a title, the lines above the sample's first row are judged as rows. */
    bool skips = start > 0 || dialect->header;
    bool titled = skips && row.start - commented > window->at + strspn(window->at, " \t\r\n,;|");
    if (skips) {
        window->at = row.start;
        window->line = row.line;
    }
    return report_start(known, found, row.line, titled, part, error);
}

tgr_status tgr_csv_sniff(tgr_text_window *window, const tgr_recipe *recipe, tgr_part *part,
                         tgr_csv_dialect *dialect, tgr_error *error) {
    tgr_csv_sample s;
    TGR_TRY(tgr_csv_take_sample(window, &s, error));
    if (s.count == 0 || s.width == 0)
        return tgr_fail(error, TGR_INVALID, "%s is empty: it has no rows of data", part->name);
    if (s.width > TGR_MAX_COLUMNS)
        return tgr_fail(error, TGR_INVALID, "%s has more columns than the limit of %d", part->name,
                        TGR_MAX_COLUMNS);
    dialect->separator = s.separator;
    column_view *columns = tgr_zeros(s.width, sizeof *columns);
    tgr_status status = columns ? place_window(window, &s, recipe, columns, part, dialect, error)
                                : tgr_no_memory(error);
    free(columns);
    return status;
}
