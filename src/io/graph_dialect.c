/* Finding the one dialect of a graph or matrix file. A mark is a tab, comma, semicolon or bar. */
#include "io/graph_dialect.h"

#include <string.h>

#include "base/memory.h"

#define MARKS "\t,;|"

enum { SAMPLE_LINES = 200 };

typedef struct {
    tgr_line lines[SAMPLE_LINES];
    size_t count, first_line;
    tgr_graph_dialect dialect;
} sample;

/* How well a separator suits the sample. */
typedef struct {
    char separator;
    size_t parted; /* lines that it cuts */
    size_t clean;  /* those of them whose ids hold nothing that looks like another separator */
} suitability;

const char *tgr_separator_name(char separator) {
    static const char *const names[] = {"tab", "comma", "semicolon", "bar", "space"};
    return names[strcspn(MARKS, (char[]){separator, '\0'})];
}

static void take_sample(const tgr_graph_text *text, sample *s) {
    size_t rows = 0, number = 1;
    for (tgr_line line = tgr_line_at(text->rest); *line.at && s->count < SAMPLE_LINES;
         line = tgr_line_at(line.next), number++) {
        if (tgr_line_is_blank(&line) || tgr_line_is_comment(&line))
            continue;
        s->first_line = s->count ? s->first_line : number;
        tgr_line inside = s->lines[s->count++] = line;
        rows += tgr_line_unwrap(&inside);
    }
    s->dialect.bracketed = 2 * rows > s->count;
    for (size_t k = 0; k < s->count && s->dialect.bracketed; k++)
        tgr_line_unwrap(&s->lines[k]);
    for (tgr_line *line = s->lines; line < s->lines + s->count && s->dialect.colon_head; line++) {
        const char *colon = memmem(line->at, (size_t)(line->end - line->at), ": ", 2);
        line->at = colon ? colon + 2 : line->at; /* the head says nothing of the separator */
    }
}

static bool is_number(tgr_line_field field) {
    char copy[64] = "";
    double value = 0;
    return field.length < sizeof copy &&
           tgr_field_number(memcpy(copy, field.text, field.length), &value) && copy[0] != ',' &&
           copy[field.length - 1] != ',';
}

/* A mark in running text, as in "Paris, Texas", is followed by a space. */
static bool has_stray_mark(tgr_line_field field) {
    if (field.quoted || *field.text == '(' || is_number(field))
        return false;
    for (size_t k = 0; k < field.length; k++)
        if (strchr(MARKS, field.text[k]) && (k + 1 == field.length || field.text[k + 1] != ' '))
            return true;
    return false;
}

static bool ends_in_mark(tgr_line_field field) {
    return field.length > 0 && strchr(MARKS, field.text[field.length - 1]);
}

/* Whether only blanks can separate the line: it starts with two numbers, as "1 2 a,b" does, or its
 * marks are all decimal commas after the ids, as in "Oslo Rome 2,5". */
static bool needs_blanks(tgr_line line) {
    tgr_graph_dialect blanks = {.separator = ' '};
    const char *start = line.at;
    tgr_line_field field = {0};
    size_t numbers = 0;
    bool decimal_comma = false;
    while (numbers < 2 && tgr_line_next_field(&line, &blanks, &field)) {
        bool number = is_number(field), comma = memchr(field.text, ',', field.length);
        if (line.bad_quote || has_stray_mark(field))
            return false;
        numbers += number && numbers + 1 == line.fields;
        decimal_comma |= number && comma && line.fields > 2;
    }
    size_t before = field.text ? (size_t)(field.text - start) : 0;
    if (numbers < 2)
        return decimal_comma && !memchr(start, '\t', before);
    return *start == '\t' || strcspn(start, " \t") + 1 != before || field.text[-1] != '\t';
}

/* The first fields of a line, of which it has `*count`, counting no further than 3. */
static void cut_ids(tgr_line line, char separator, tgr_line_field ids[3], size_t *count) {
    tgr_graph_dialect dialect = {.separator = separator};
    for (*count = 0; *count < 3 && tgr_line_next_field(&line, &dialect, &ids[*count]);)
        ++*count;
    if (line.bad_quote)
        *count = 1;
}

static suitability try_mark(const sample *s, char mark) {
    suitability found = {.separator = mark};
    for (size_t k = 0; k < s->count; k++) {
        tgr_line_field ids[3];
        size_t count = 0;
        cut_ids(s->lines[k], mark, ids, &count);
        if (count < 2)
            continue;
        found.parted++;
        /* No name holds a tab, so between tabs other marks are part of the names. */
        bool stray =
            mark == '\t' ? ends_in_mark(ids[0]) : has_stray_mark(ids[0]) || has_stray_mark(ids[1]);
        found.clean += !stray && !needs_blanks(s->lines[k]);
    }
    return found;
}

static int compare(const void *left, const void *right) {
    const suitability *a = left, *b = right;
    if (a->clean != b->clean)
        return a->clean > b->clean ? -1 : 1;
    return (a->parted < b->parted) - (a->parted > b->parted);
}

/* Whether blanks suit the sample better than the best mark does. */
static bool blanks_win(const sample *s, const suitability *mark) {
    size_t needed = 0, pairs = 0;
    bool numbers = false;
    for (size_t k = 0; k < s->count; k++) {
        tgr_line_field ids[3];
        size_t count = 0;
        cut_ids(s->lines[k], ' ', ids, &count);
        needed += needs_blanks(s->lines[k]);
        pairs += count == 2 && !ends_in_mark(ids[0]);
        numbers = count == 2 && is_number(ids[0]) && is_number(ids[1]);
    }
    if (pairs == s->count && mark->parted < s->count)
        return true;
    if (mark->separator == '\t') /* tabs and spaces are often mixed between numbers */
        return needed > 0 || (pairs == s->count && numbers);
    return needed > mark->clean;
}

static tgr_status choose_separator(const tgr_graph_text *text, sample *s, tgr_error *error) {
    suitability marks[sizeof MARKS - 1];
    size_t count = 0, spaced = try_mark(s, ' ').parted;
    for (const char *mark = MARKS; *mark; mark++) {
        marks[count] = try_mark(s, *mark);
        count += marks[count].parted > 0 && 2 * marks[count].parted >= spaced;
    }
    qsort(marks, count, sizeof *marks, compare);
    bool blanks = count == 0 || blanks_win(s, marks);
    s->dialect.separator = (char)(blanks ? ' ' : marks[0].separator);
    if (blanks || count == 1 || compare(&marks[0], &marks[1]) != 0)
        return TGR_OK;
    return tgr_fail(
        error, TGR_INVALID,
        "%s, line %zu: the lines can be cut in two ways. Give --network-separator %s or "
        "--network-separator %s",
        text->path, s->first_line, tgr_separator_name(marks[0].separator),
        tgr_separator_name(marks[1].separator));
}

tgr_status tgr_find_graph_dialect(const tgr_graph_text *text, tgr_graph_dialect *dialect,
                                  tgr_error *error) {
    sample s = {.dialect = *dialect};
    take_sample(text, &s);
    if (!dialect->separator)
        TGR_TRY(choose_separator(text, &s, error));
    *dialect = s.dialect;
    return TGR_OK;
}
