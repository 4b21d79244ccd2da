/* What the text of a cell means: a number as people write it, a date, a missing value, or a word.
 */
#include "data/cell.h"

#include <math.h>
#include <string.h>

#include "data/date.h"
#include "data/number.h"

enum { LONGEST_NUMBER = 330 }; /* enough for the largest double without an exponent */

static const char *const missing_words[] = {"?", "#N/A", "<NA>", "-NaN", "\\N", NULL};
static const char *const marker_words[] = {"NA", "N/A", "NaN", "NULL", NULL};
static const char *const true_words[] = {"true", NULL}, *const false_words[] = {"false", NULL};
static const char *const blank_words[] = {"-", "--", ".", "None", "\u2013", "\u2014", NULL};
static const char *const minus_signs[] = {"-", "\u2212", NULL};
static const char *const currencies[] = {"$", "\u20ac", "\u00a3", "\u00a5", NULL};
static const char *const spaces[] = {" ", "\u00a0", "\u202f", NULL};
static const char *const apostrophes[] = {"'", "\u2019", NULL};

static bool is_one_of(const char *const *words, const char *text, size_t length) {
    for (; *words; words++)
        if ((**words | 0x20) == (*text | 0x20) && strlen(*words) == length &&
            strncasecmp(text, *words, length) == 0)
            return true;
    return false;
}

/* Steps over one of the symbols, if one comes next. */
static bool skip(const char **at, const char *end, const char *const *symbols) {
    for (; *at < end && *symbols; symbols++) {
        size_t length = **symbols == **at ? strlen(*symbols) : SIZE_MAX;
        if (length <= (size_t)(end - *at) && memcmp(*at, *symbols, length) == 0) {
            *at += length;
            return true;
        }
    }
    return false;
}

static size_t copy_digits(const char **at, const char *end, char **out) {
    size_t count = 0;
    for (; *at < end && **at >= '0' && **at <= '9'; count++)
        *(*out)++ = *(*at)++;
    return count;
}

/* Copies the digits before the mark, without what parts them into thousands. */
static void copy_whole_part(const char **at, const char *end, char mark, char **out) {
    const char *const other_mark[] = {mark == '.' ? "," : ".", NULL};
    const char *first = *at;
    size_t count = copy_digits(at, end, out);
    if (count < 1 || count > 3 || *first == '0' || end[-1] == '%')
        return;
    for (;;) {
        const char *next = *at;
        char *longer = *out;
        if (!(skip(&next, end, other_mark) || skip(&next, end, spaces) ||
              skip(&next, end, apostrophes)) ||
            copy_digits(&next, end, &longer) != 3)
            return;
        *at = next;
        *out = longer;
    }
}

/* Reads forms such as -1.5e3, $1,200.50, 1 200,5 €, (5) and 12%, by rewriting them plainly. */
static bool read_number(const char *at, size_t length, char mark, double *value) {
    if (length == 0 || length > LONGEST_NUMBER || (*at >= 'A' && *at <= 'z'))
        return false;
    char plain[LONGEST_NUMBER + sizeof "e-2"], *out = plain;
    const char *end = at + length;
    /* Accountants write a negative number as (5) or 5-. */
    bool bracketed = length > 2 && *at == '(' && end[-1] == ')';
    bool trailing = length > 1 && end[-1] == '-' && *at != '-';
    at += bracketed;
    end -= bracketed || trailing;
    bool negative = bracketed || trailing || skip(&at, end, minus_signs);
    at += !negative && *at == '+';
    if (skip(&at, end, currencies)) {
        skip(&at, end, spaces);
        negative = negative || skip(&at, end, minus_signs);
    }
    *out++ = negative ? '-' : '+';
    copy_whole_part(&at, end, mark, &out);
    for (; at < end && (*at == mark || strchr("0123456789eE+-", *at)); at++)
        *out++ = *at;
    skip(&at, end, spaces);
    if (at < end && *at == '%') {
        out = stpcpy(out, "e-2");
        at++;
    }
    skip(&at, end, currencies);
    *out = '\0';
    return at == end && tgr_scan_number(plain, mark, value) == out && isfinite(*value);
}

/* Reads a number under the column's decimal mark, or learns the mark if the cell shows it. */
static bool read_marked(const char *text, size_t length, char separator, tgr_style *style,
                        tgr_reading *reading) {
    if (style->mark)
        return read_number(text, length, style->mark, &reading->value);
    double with_point = 0, with_comma = 0;
    bool point = read_number(text, length, '.', &with_point);
    bool comma = read_number(text, length, ',', &with_comma);
    reading->value = point ? with_point : with_comma;
    if (point == comma && (!point || with_point == with_comma))
        return point;
    bool has_point = memchr(text, '.', length) != NULL;
    /* Between commas, 1.234 and $1,234 both come from where the point marks decimals. */
    if (point != comma || (separator == ',' && (has_point || memchr(text, '$', length)))) {
        style->mark = point ? '.' : ',';
    } else {
        reading->value = has_point ? with_point : with_comma;
        reading->doubtful = true;
    }
    return true;
}

/* Reads a date in the orders that the column still allows, and rules out those that fail. */
static bool read_date(const char *text, size_t length, tgr_style *style, tgr_reading *reading) {
    double days[TGR_DATE_ORDERS];
    unsigned allowed = TGR_ANY_DATE_ORDER & ~style->ruled_out;
    unsigned orders = tgr_date_read(text, length, allowed, days);
    if (!orders)
        return false;
    style->ruled_out = (unsigned char)(TGR_ANY_DATE_ORDER & ~orders);
    reading->value = days[__builtin_ctz(orders)];
    for (int order = 0; order < TGR_DATE_ORDERS; order++)
        reading->doubtful |= (orders >> order & 1) && days[order] != reading->value;
    return true;
}

static tgr_reading read_word(const char *text, size_t length) {
    bool truth = is_one_of(true_words, text, length);
    if (truth || is_one_of(false_words, text, length))
        return (tgr_reading){.kind = TGR_CELL_TRUTH, .value = truth};
    /* NaT, a missing date of pandas, must be spelled just so, since Nat is a name. */
    bool marker = is_one_of(marker_words, text, length) || (length == 3 && !memcmp(text, "NaT", 3));
    tgr_cell_kind kind = is_one_of(missing_words, text, length) ? TGR_CELL_MISSING
                         : marker                               ? TGR_CELL_MARKER
                         : is_one_of(blank_words, text, length) ? TGR_CELL_BLANK
                                                                : TGR_CELL_WORD;
    return (tgr_reading){.kind = kind, .value = NAN};
}

tgr_reading tgr_cell_read(const char *text, size_t length, char separator, tgr_style *style) {
    tgr_reading reading = {.kind = TGR_CELL_MISSING, .value = NAN};
    if (length == 0)
        return reading;
    /* No number looks like 2024-02-01, and to find that out costs as much as the date does. */
    bool dashed = length > 8 && text[4] == '-' && text[7] == '-';
    if (!dashed && read_marked(text, length, separator, style, &reading))
        reading.kind = length > 1 && tgr_is_padded(text) ? TGR_CELL_PADDED : TGR_CELL_NUMBER;
    else if (read_date(text, length, style, &reading))
        reading.kind = TGR_CELL_DATE;
    else
        reading = read_word(text, length);
    return reading;
}

tgr_reading tgr_cell_read_alone(const char *text, size_t length) {
    return tgr_cell_read(text, length, ',', &(tgr_style){0});
}
