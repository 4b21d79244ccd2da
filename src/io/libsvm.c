/* LIBSVM and SVMlight files: a label, then index:value pairs, on each line. */
#include <float.h>

#include "base/memory.h"
#include "data/number.h"
#include "io/data_readers.h"

typedef struct {
    tgr_part *part;
    tgr_table *table;
    size_t entries, capacity, row_capacity;
    double largest; /* value that the precision holds */
} reader;

static bool ends_line(char byte) {
    return tgr_is_line_end(byte) || byte == '#';
}

static bool ends_token(char byte) {
    return tgr_is_blank(byte) || ends_line(byte);
}

static size_t token_length(const char *token) {
    size_t length = 0;
    while (!ends_token(token[length]))
        length++;
    return length;
}

/* Loosely, so that a file with a bad value is still recognised and gets the right message. */
static bool is_pair(const char *token, size_t length) {
    size_t index = strncmp(token, "qid:", 4) == 0 ? 3 : strspn(token, "-0123456789");
    return index > 0 && token[index] == ':' &&
           !memchr(token + index + 1, ':', length - index - 1) && !memchr(token, ';', length);
}

static bool is_libsvm_line(char *line) {
    char *at = tgr_skip_blanks(line);
    size_t pairs = 0, length = token_length(at);
    double label = 0;
    bool unlabelled = is_pair(at, length),
         numeric = tgr_scan_number(at, '.', &label) == at + length;
    if (!unlabelled)
        at = tgr_skip_blanks(at + length);
    for (; is_pair(at, length = token_length(at)); pairs++)
        at = tgr_skip_blanks(at + length);
    if (pairs != 1)
        return pairs > 1 && (numeric || ends_line(*at));
    /* One pair may as well be a time of day, in a title or a table. */
    return line[strcspn(line, ",\r\n")] != ',' && (numeric || (unlabelled && ends_line(*at)));
}

bool tgr_looks_like_libsvm(const tgr_text_window *window) {
    for (char *line = window->at; line < window->end; line = tgr_next_line(line, window->end))
        if (is_libsvm_line(line))
            return true;
    return false;
}

static tgr_status read_label(reader *r, const char *token, size_t length, tgr_error *error) {
    tgr_part *part = r->part;
    size_t row = part->rows - 1;
    if (memchr(token, ',', length))
        return tgr_part_fail(part, row, error,
                             "'%s' is several labels or has a decimal comma; a row takes one label",
                             tgr_show(token, length).text);
    return tgr_part_put_text(part, row, 0, token, length, error);
}

static tgr_status refuse_pair(const reader *r, const char *token, tgr_error *error) {
    size_t row = r->part->rows - 1, length = token_length(token);
    size_t digits = strspn(token, "0123456789");
    tgr_shown shown = tgr_show(token, length);
    if (digits == 0 || token[digits] != ':')
        return tgr_part_fail(r->part, row, error, "expected index:value, found '%s'", shown.text);
    if (strtoull(token, NULL, 10) > TGR_MAX_FEATURES - 1)
        return tgr_part_fail(r->part, row, error, "the index in '%s' is past the limit of %d",
                             shown.text, TGR_MAX_FEATURES - 1);
    return tgr_part_fail(r->part, row, error, "the value in '%s' is not a finite number%s",
                         shown.text, r->largest == FLT_MAX ? " in f32" : "");
}

static bool grow(reader *r) {
    size_t capacity = r->capacity;
    return tgr_reserve(&r->table->column, &capacity, r->entries + 1, sizeof(int32_t)) &&
           tgr_reserve(&r->table->values, &r->capacity, capacity,
                       tgr_real_size(r->table->precision));
}

/* Reads the pairs up to the end of the line, and says whether their indices rise. */
static tgr_status read_pairs(reader *r, char **cursor, bool *ascending, tgr_error *error) {
    int64_t previous = -1;
    char *at = tgr_skip_blanks(*cursor);
    for (; !ends_line(*at); at = tgr_skip_blanks(at)) {
        uint64_t index = 0;
        double value = 0;
        const char *colon = tgr_scan_digits(at, &index), *end = NULL;
        if (*colon == ':' && colon > at && colon - at < 19 && index < TGR_MAX_FEATURES)
            end = tgr_scan_number(colon + 1, '.', &value);
        if (!end || !ends_token(*end) || !(fabs(value) <= r->largest)) {
            if (strncmp(at, "qid:", 4) != 0)
                return refuse_pair(r, at, error);
            at += token_length(at);
            continue;
        }
        if (r->entries == r->capacity && !grow(r))
            return tgr_fail(error, TGR_NO_MEMORY, "%s does not fit in memory", r->part->name);
        r->table->column[r->entries] = (int32_t)index;
        tgr_table_set(r->table, r->entries++, value);
        *ascending &= (int64_t)index > previous;
        previous = (int64_t)index;
        at += end - at;
    }
    *cursor = at;
    return TGR_OK;
}

static tgr_status read_row(reader *r, char **at, size_t line, tgr_error *error) {
    tgr_part *part = r->part;
    tgr_table *table = r->table;
    size_t row = part->rows, start = r->entries, length = token_length(*at);
    TGR_TRY(tgr_part_add_row(part, line, error));
    if (!tgr_reserve(&table->first, &r->row_capacity, row + 2, sizeof *table->first))
        return tgr_no_memory(error);
    if (memchr(*at, ':', length)) {
        tgr_part_put_number(part, row, 0, NAN);
    } else {
        TGR_TRY(read_label(r, *at, length, error));
        *at += length;
    }
    bool ascending = true;
    TGR_TRY(read_pairs(r, at, &ascending, error));
    table->first[row] = (int64_t)start;
    table->first[++table->rows] = (int64_t)r->entries;
    int32_t repeated = -1;
    if (!ascending)
        TGR_TRY(tgr_table_sort_row(table, row, &repeated, error));
    if (repeated >= 0)
        return tgr_part_fail(part, row, error, "the index '%d' occurs twice", repeated);
    if (r->entries > start) {
        part->least_index = TGR_MIN(part->least_index, table->column[start]);
        table->columns = TGR_MAX(table->columns, (size_t)table->column[r->entries - 1] + 1);
    }
    return TGR_OK;
}

tgr_status tgr_libsvm_read(tgr_text_window *window, const tgr_settings *settings, tgr_part *part,
                           tgr_error *error) {
    part->format = "libsvm";
    part->is_matrix = true;
    part->matrix = (tgr_table){.columns = 1, .precision = tgr_storage_precision(settings)};
    part->least_index = 1;
    reader r = {.part = part,
                .table = &part->matrix,
                .largest = settings->precision == TGR_F32 ? FLT_MAX : DBL_MAX};
    TGR_TRY(tgr_part_set_width(part, 1, '.', error));
    part->columns[0].room = TGR_ROOM_FOR_CLASSES;
    if (!grow(&r))
        return tgr_no_memory(error);
    while (window->at < window->end) {
        char *at = tgr_skip_blanks(window->at);
        if (!ends_line(*at))
            TGR_TRY(read_row(&r, &at, window->line, error));
        window->at = tgr_next_line(at, window->end);
        window->line++;
        if (window->at == window->end)
            TGR_TRY(tgr_window_extend(window, error));
    }
    return TGR_OK;
}
