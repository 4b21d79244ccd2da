/* Storing the rows of one file or array, and knowing where each came from. */
#include "data/part.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/date.h"

/* Keeping a number's spelling costs several times as much as reading it. So a column that nothing
 * marks as text keeps only its first few, and only within the first cells of its file. */
enum { ROOM_ON_TRIAL = 32, TRIAL_CELLS = 1 << 16, ROOM_FOR_DATES = 4096 };

tgr_status tgr_part_start(tgr_part *part, const char *name, const char *format, tgr_error *error) {
    json_t *safe = tgr_json_string(name);
    *part = (tgr_part){.name = safe ? strdup(json_string_value(safe)) : NULL,
                       .format = format,
                       .notes = tgr_notes_new(),
                       .least_index = -1,
                       .separator = ','};
    json_decref(safe);
    return part->name && part->notes ? TGR_OK : tgr_no_memory(error);
}

static void release_columns(tgr_part *part, size_t from) {
    for (size_t c = from; c < part->width; c++) {
        tgr_words_release(&part->columns[c].words);
        tgr_words_release(&part->columns[c].order);
        free(part->columns[c].entries);
    }
}

void tgr_part_release(tgr_part *part) {
    release_columns(part, 0);
    tgr_words_release(&part->names);
    tgr_table_release(&part->matrix);
    tgr_notes_free(part->notes);
    free(part->name);
    free(part->cells);
    free(part->columns);
    free(part->lines);
    free(part->column_of);
    free(part->dropped);
    free(part->site);
    free(part->positive);
    *part = (tgr_part){0};
}

tgr_status tgr_part_set_width(tgr_part *part, size_t width, char decimal, tgr_error *error) {
    if (width > TGR_MAX_COLUMNS)
        return tgr_fail(error, TGR_INVALID, "%s has more columns than the limit of %d", part->name,
                        TGR_MAX_COLUMNS);
    part->columns = tgr_zeros(width, sizeof *part->columns);
    if (!part->columns)
        return tgr_no_memory(error);
    part->width = width;
    for (size_t c = 0; c < width; c++)
        part->columns[c] =
            (tgr_part_column){.style.mark = decimal, .room = ROOM_ON_TRIAL, .by_word = true};
    return TGR_OK;
}

tgr_status tgr_part_add_name(tgr_part *part, const char *name, size_t length, tgr_error *error) {
    static const char index_name[] = "Unnamed: 0"; /* what pandas calls an index that it reads */
    size_t column = part->names.count;
    tgr_trim(&name, &length);
    if (column == 0)
        part->row_names = length == 0 || tgr_same_name(name, length, index_name);
    json_t *string = length ? json_stringn(name, length) : json_sprintf("column %zu", column + 1);
    while (string && tgr_words_add(&part->names, json_string_value(string),
                                   json_string_length(string)) < column) {
        json_t *longer = json_sprintf("%s (column %zu)", json_string_value(string), column + 1);
        json_decref(string);
        string = longer;
    }
    json_decref(string);
    return part->names.count > column ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_part_set_rows(tgr_part *part, size_t rows, tgr_error *error) {
    if (!tgr_reserve(&part->cells, &part->capacity, rows,
                     TGR_MAX(part->width, 1) * sizeof *part->cells))
        return tgr_fail(error, TGR_NO_MEMORY, "%s does not fit in memory", part->name);
    part->rows = rows;
    return TGR_OK;
}

static void end_trial(tgr_part *part) {
    for (tgr_part_column *column = part->columns; column < part->columns + part->width; column++) {
        if (column->room == ROOM_ON_TRIAL) {
            column->room = 0;
            column->by_word = column->bare != TGR_CELL_NUMBER;
        }
    }
}

tgr_status tgr_part_add_row(tgr_part *part, size_t line, tgr_error *error) {
    const tgr_line_mark *last = part->line_count ? &part->lines[part->line_count - 1] : NULL;
    if (!last || line - last->line != part->rows - last->row) {
        if (!tgr_reserve(&part->lines, &part->line_capacity, part->line_count + 1, sizeof *last))
            return tgr_no_memory(error);
        part->lines[part->line_count++] = (tgr_line_mark){part->rows, line};
    }
    size_t cells = part->rows * part->width;
    if (cells <= TRIAL_CELLS && cells + part->width > TRIAL_CELLS)
        end_trial(part);
    return tgr_part_set_rows(part, part->rows + 1, error);
}

/* Takes a cell out of its column's counts. */
static void uncount(tgr_part_column *column, double cell) {
    tgr_entry *entry = tgr_cell_entry(column, cell);
    if (entry)
        entry->rows--;
    else
        column->empty_cells -= isnan(cell) != 0;
}

void tgr_part_replace(tgr_part *part, size_t row, size_t column, double cell) {
    tgr_entry *entry = tgr_cell_entry(&part->columns[column], cell);
    uncount(&part->columns[column], *tgr_part_cell(part, row, column));
    if (entry) {
        entry->rows++;
        *tgr_part_cell(part, row, column) = cell;
    } else {
        tgr_part_put_number(part, row, column, cell);
    }
}

tgr_status tgr_part_remove_rows(tgr_part *part, const bool *removed, tgr_error *error) {
    tgr_line_mark *old = part->lines;
    size_t rows = part->rows, marks = part->line_count, width = part->width;
    tgr_status status = TGR_OK;
    part->lines = NULL;
    part->rows = part->line_count = part->line_capacity = 0;
    for (size_t r = 0, m = 0; status == TGR_OK && r < rows; r++) {
        const double *cells = tgr_part_cell(part, r, 0);
        m += m + 1 < marks && old[m + 1].row == r;
        for (size_t c = 0; removed[r] && c < width; c++)
            uncount(&part->columns[c], cells[c]);
        if (removed[r])
            continue;
        memmove(tgr_part_cell(part, part->rows, 0), cells, width * sizeof *cells);
        status = tgr_part_add_row(part, old[m].line + r - old[m].row, error);
    }
    free(old);
    return status;
}

void tgr_part_narrow(tgr_part *part, size_t width) {
    for (size_t r = 0; r < part->rows; r++)
        memmove(part->cells + r * width, tgr_part_cell(part, r, 0), width * sizeof *part->cells);
    release_columns(part, width);
    part->width = width;
}

/* The number of a word, which is added with that entry if it is new; TGR_NO_WORD without memory. */
static size_t intern(tgr_part_column *column, const char *text, size_t length, tgr_entry entry) {
    size_t count = column->words.count;
    if (!tgr_reserve(&column->entries, &column->capacity, count + 1, sizeof entry))
        return TGR_NO_WORD;
    column->entries[count] = entry;
    return tgr_words_add(&column->words, text, length);
}

/* Learns from a cell what its column holds, and returns whether to store it as a bare value. */
static bool goes_bare(tgr_part_column *column, tgr_reading reading) {
    tgr_cell_kind kind = tgr_is_number(reading.kind) ? TGR_CELL_NUMBER : reading.kind;
    if (kind >= TGR_CELL_NUMBER && column->bare == TGR_CELL_MISSING)
        column->bare = kind;
    if (reading.kind == TGR_CELL_WORD || reading.kind == TGR_CELL_PADDED)
        column->room = TGR_ROOM_FOR_TEXT;
    else if (kind == TGR_CELL_DATE)
        column->room = TGR_MAX(column->room, ROOM_FOR_DATES);
    return kind >= TGR_CELL_NUMBER && kind == column->bare && !reading.doubtful &&
           column->words.count >= column->room;
}

tgr_status tgr_part_put_text(tgr_part *part, size_t row, size_t column, const char *text,
                             size_t length, tgr_error *error) {
    tgr_part_column *owner = &part->columns[column];
    double *cell = tgr_part_cell(part, row, column);
    tgr_trim(&text, &length);
    if (!owner->overflowed && tgr_put_known_word(owner, text, length, cell))
        return TGR_OK;
    tgr_reading reading = tgr_cell_read(text, length, part->separator, &owner->style);
    if (length == 0 || goes_bare(owner, reading)) {
        owner->by_word = owner->by_word && reading.kind != TGR_CELL_NUMBER;
        tgr_part_put_number(part, row, column, reading.value);
        return TGR_OK;
    }
    /* Marks for missing cells are few, and a doubtful cell must be read again. */
    if (owner->words.count >= TGR_MAX_CATEGORIES && reading.kind >= TGR_CELL_WORD &&
        !reading.doubtful) {
        owner->overflowed = true;
        reading = (tgr_reading){.kind = TGR_CELL_WORD, .value = NAN};
        length = 0;
    }
    size_t word = intern(owner, text, length, (tgr_entry){.reading = reading});
    if (word == TGR_NO_WORD)
        return tgr_no_memory(error);
    owner->by_word = !owner->overflowed && (owner->by_word || reading.kind >= TGR_CELL_WORD);
    owner->entries[word].rows++;
    *cell = tgr_word_cell(word);
    return TGR_OK;
}

tgr_status tgr_part_derive(tgr_part *part, size_t column, const char *text, double *cell,
                           tgr_error *error) {
    size_t length = strlen(text), word = TGR_NO_WORD;
    tgr_entry entry = {.reading = tgr_cell_read_alone(text, length), .derived = true};
    if (length > 0)
        word = intern(&part->columns[column], text, length, entry);
    *cell = tgr_word_cell(word);
    return length > 0 && word == TGR_NO_WORD ? tgr_no_memory(error) : TGR_OK;
}

void tgr_part_read_again(tgr_part *part, size_t column) {
    tgr_part_column *owner = &part->columns[column];
    for (size_t w = 0; w < owner->words.count; w++) {
        const char *text = tgr_words_at(&owner->words, w);
        tgr_style style = owner->style;
        if (owner->entries[w].reading.doubtful)
            owner->entries[w].reading = tgr_cell_read(text, strlen(text), part->separator, &style);
    }
}

static bool holds(const tgr_part_column *column, tgr_cell_kind kind) {
    for (size_t w = 0; w < column->words.count; w++)
        if (column->entries[w].reading.kind == kind)
            return true;
    return false;
}

/* The one decimal mark that the columns without words show, and the orders of dates that any column
 * rules out. */
static tgr_style common_style(const tgr_part *part) {
    tgr_style common = {0};
    bool mixed = false;
    for (const tgr_part_column *column = part->columns; column < part->columns + part->width;
         column++) {
        common.ruled_out |= column->bare == TGR_CELL_DATE ? column->style.ruled_out : 0;
        if (!column->style.mark || holds(column, TGR_CELL_WORD))
            continue;
        mixed = mixed || (common.mark && common.mark != column->style.mark);
        common.mark = column->style.mark;
    }
    common.mark = (char)(mixed ? 0 : common.mark);
    return common;
}

/* If nothing shows the mark, 1.234 is a decimal. Returns whether the column has such a number. */
static bool take_points_as_decimal(tgr_part_column *column) {
    bool guessed = false;
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_reading *reading = &column->entries[w].reading;
        if (reading->doubtful && tgr_is_number(reading->kind) &&
            !strchr(tgr_words_at(&column->words, w), ',')) {
            reading->doubtful = false;
            guessed = true;
        }
    }
    return guessed;
}

void tgr_part_settle(tgr_part *part) {
    tgr_style common = common_style(part);
    bool guessed = false;
    for (size_t c = 0; c < part->width; c++) {
        tgr_style *style = &part->columns[c].style;
        style->mark = (char)(style->mark ? style->mark : common.mark);
        if (common.ruled_out != TGR_ANY_DATE_ORDER && part->columns[c].bare == TGR_CELL_DATE)
            style->ruled_out = common.ruled_out;
        tgr_part_read_again(part, c);
        guessed |= take_points_as_decimal(&part->columns[c]);
    }
    if (guessed && part->separator == ';')
        tgr_note(part->notes,
                 "%s: numbers such as 1.234 were read as decimals. If the point marks thousands, "
                 "use --decimal comma.",
                 part->name);
}

size_t tgr_part_bare_cells(const tgr_part *part, size_t column) {
    const tgr_part_column *owner = &part->columns[column];
    size_t bare = part->rows - owner->empty_cells;
    for (size_t w = 0; w < owner->words.count; w++)
        bare -= owner->entries[w].rows;
    return bare;
}

void tgr_part_count_kinds(const tgr_part *part, size_t column, size_t cells[TGR_CELL_KINDS]) {
    const tgr_part_column *owner = &part->columns[column];
    memset(cells, 0, TGR_CELL_KINDS * sizeof *cells);
    cells[TGR_CELL_MISSING] = owner->empty_cells;
    cells[owner->bare == TGR_CELL_DATE ? TGR_CELL_DATE : TGR_CELL_NUMBER] =
        tgr_part_bare_cells(part, column);
    for (size_t w = 0; w < owner->words.count; w++)
        cells[owner->entries[w].reading.kind] += owner->entries[w].rows;
}

size_t tgr_part_first_row(const tgr_part *part, size_t column, size_t word) {
    const tgr_part_column *owner = &part->columns[column];
    size_t row = 0;
    while (row + 1 < part->rows && tgr_part_entry(part, row, column) != &owner->entries[word])
        row++;
    return row;
}

size_t tgr_part_line(const tgr_part *part, size_t row) {
    const tgr_line_mark *mark = &part->lines[part->line_count - 1];
    while (mark->row > row)
        mark--;
    return mark->line + row - mark->row;
}

tgr_shown tgr_part_show(const tgr_part *part, size_t row, size_t column) {
    double cell = *tgr_part_cell(part, row, column);
    if (!isnan(cell))
        return tgr_show_string(tgr_number(cell).text);
    size_t word = tgr_cell_word(cell);
    const char *text = word == TGR_NO_WORD ? "" : tgr_words_at(&part->columns[column].words, word);
    return tgr_show_string(*text ? text : "...");
}

void tgr_part_set_error(const tgr_part *part, size_t row, tgr_error *error, const char *format,
                        ...) {
    char problem[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    if (part->line_count == 0)
        tgr_set_error(error, TGR_INVALID, "%s, row %zu (from 0): %s", part->name, row, problem);
    else
        tgr_set_error(error, TGR_INVALID, "%s, line %zu: %s", part->name, tgr_part_line(part, row),
                      problem);
}
