/* Cutting a line of a graph or matrix file into fields. */
#include "io/graph_line.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/graph_text.h"
#include "io/text_window.h"

static void find_end(tgr_line *line, const char *from) {
    const char *end = from;
    while (*end && !tgr_is_line_end(*end))
        end++;
    line->end = end;
    line->next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
}

tgr_line tgr_line_at(const char *start) {
    tgr_line line = {.at = start};
    find_end(&line, start);
    return line;
}

static const char *skip_blanks(const char *at, const char *end, char separator) {
    while (at < end && tgr_is_blank(*at) && (*at != separator || separator == ' '))
        at++;
    return at;
}

bool tgr_line_is_blank(const tgr_line *line) {
    return skip_blanks(line->at, line->end, ' ') == line->end;
}

/* A spreadsheet's error values start with # too, and must not vanish as comments. */
static bool starts_comment(const char *at) {
    return *at == '#' && !tgr_is_error_value(at);
}

bool tgr_line_is_comment(const tgr_line *line) {
    const char *at = skip_blanks(line->at, line->end, ' ');
    at += *at == '"'; /* as a spreadsheet saves a comment with a comma */
    return *at == '%' || starts_comment(at) || (at[0] == '/' && at[1] == '/') ||
           (*at == 's' && strncmp(at, "sep=", 4) == 0);
}

static bool is_opening(char byte) {
    return byte == '(' || byte == '[';
}

/* The bracket that closes the one at `at`, or NULL. */
static const char *closing(const char *at, const char *end) {
    for (size_t depth = 0; at < end; at++) {
        depth += is_opening(*at);
        if ((*at == ')' || *at == ']') && --depth == 0)
            return at;
    }
    return NULL;
}

bool tgr_line_unwrap(tgr_line *line) {
    const char *at = skip_blanks(line->at, line->end, ' ');
    if (is_opening(at[0]) && is_opening(at[1]) && !closing(at, line->end))
        at++; /* which opens the list of all rows */
    const char *close = is_opening(*at) ? closing(at, line->end) : NULL;
    const char *rest = close ? close + strspn(close, " \t,])") : at;
    if (!close || (rest < line->end && *rest != '#'))
        return false;
    line->at = at + 1;
    line->end = close;
    return true;
}

/* Reads from an opening quote to the closing one, and returns what follows. */
static const char *cut_quoted(tgr_line *line, const char *at, tgr_line_field *field) {
    const char *start = ++at;
    for (; *at && (at < line->end || line->spans_lines); at++) {
        if (*at == '"' && *++at != '"') {
            *field = (tgr_line_field){start, (size_t)(at - 1 - start), true};
            if (at > line->end)
                find_end(line, at);
            return at;
        }
        line->breaks += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    line->bad_quote = true;
    *field = (tgr_line_field){start, (size_t)(line->end - start), false};
    return line->end;
}

/* Whether a comment or the attributes start at `at`, which follows a blank or a separator. The
 * field so far runs from `start`. Where names may hold blanks, "Ward #3" is one. */
static bool ends_content(tgr_line *line, const char *start, const char *at, char separator) {
    size_t fields = line->fields + (at > start); /* an id may be in braces, but is no dictionary */
    if (*at == '{' && (fields > 1 || (fields == 1 && at[1] && strchr("}'\"", at[1])))) {
        line->has_attributes = true;
        return true;
    }
    enum { LONGEST_NUMBER = 64 };
    return starts_comment(at) && (separator == ' ' || at + 1 == line->end || tgr_is_blank(at[1]) ||
                                  (at > start && at - start < LONGEST_NUMBER &&
                                   start + strspn(start, "0123456789.-+eE \t") >= at));
}

/* The end of the tuple that starts at `at`, or else `at`. */
static const char *skip_tuple(const char *at, const char *end) {
    enum { LONGEST_TUPLE = 200 };
    const char *close = *at == '(' ? closing(at, at + TGR_MIN(end - at, LONGEST_TUPLE)) : NULL;
    return close ? close : at;
}

static const char *cut_plain(tgr_line *line, const tgr_graph_dialect *dialect, const char *start) {
    char separator = dialect->separator;
    bool colon_ends = dialect->colon_head && line->fields == 0;
    const char *at = start;
    for (; at < line->end && *at != separator; at++) {
        if (tgr_is_blank(*at)) {
            if (separator == ' ')
                break;
            if (ends_content(line, start, at + 1, separator))
                return line->end = at;
        } else if (colon_ends && *at == ':' && (at + 1 == line->end || tgr_is_blank(at[1]))) {
            break;
        }
        at = skip_tuple(at, line->end);
    }
    return at;
}

bool tgr_line_next_field(tgr_line *line, const tgr_graph_dialect *dialect, tgr_line_field *field) {
    char separator = dialect->separator;
    const char *start = skip_blanks(line->at, line->end, separator), *after = NULL;
    if (start >= line->end || ends_content(line, start, start, separator))
        return false;
    if (*start == '"') {
        after = cut_quoted(line, start, field);
        const char *rest = skip_blanks(after, line->end, separator);
        if (separator != ' ' && *rest == '#')
            rest = line->end;
        line->bad_quote |=
            rest < line->end && (separator == ' ' ? rest == after : *rest != separator);
        after = separator == ' ' ? after : rest;
    } else {
        after = cut_plain(line, dialect, start);
        *field = (tgr_line_field){start, (size_t)(after - start), false};
    }
    tgr_trim(&field->text, &field->length);
    line->at = after + (after < line->end);
    line->fields++;
    return true;
}
