/* What stands above the edges of a list. A heading is told from an edge by sharing no node with the
 * other rows: such an edge would be cut off from the rest of the graph. */
#include "io/edge_heading.h"

#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"

enum { MOST_HEADINGS = 8, NO_COLUMN = 1000 };

static const char *const from_words[] = {"source", "src", "from",  "u",    "i",      "node1",
                                         "nodea",  "id1", "start", "tail", "sender", "origin"};
static const char *const to_words[] = {"target",   "dst",   "to",         "v",   "j",
                                       "node2",    "nodeb", "id2",        "end", "head",
                                       "receiver", "dest",  "destination"};
static const char *const index_words[] = {"id", "edge", "link", "index", "unnamed0"};

/* Whether a column's name is one of `words`, ignoring case, punctuation and a suffix like "Id". */
static bool is_called(const char *name, const char *const *words, size_t count) {
    char plain[32];
    size_t length = 0;
    for (; *name && length + 1 < sizeof plain; name++)
        if (!strchr(" _-.:", *name))
            plain[length++] = *name;
    plain[length] = '\0';
    bool is_id = length > 2 && strcasecmp(plain + length - 2, "id") == 0; /* as in fromPersonId */
    for (size_t k = 0; k < count; k++) {
        size_t stem = strlen(words[k]);
        if (strncasecmp(plain, words[k], stem) == 0 &&
            (stem == length || (is_id && stem > 1) || strcasecmp(plain + stem, "node") == 0 ||
             strcasecmp(plain + stem, "name") == 0))
            return true;
    }
    return false;
}

static size_t column_called(const tgr_graph_table *table, size_t row, const char *const *words,
                            size_t count) {
    for (size_t k = 0; k < tgr_row_width(table, row) && k < NO_COLUMN; k++)
        if (is_called(tgr_row_field(table, row, k), words, count))
            return k;
    return NO_COLUMN;
}

static bool same_rows(const tgr_graph_table *table, size_t one, size_t other) {
    size_t width = tgr_row_width(table, one), k = 0;
    while (k < width && !strcmp(tgr_row_field(table, one, k), tgr_row_field(table, other, k)))
        k++;
    return k == width && tgr_row_width(table, other) == width;
}

bool tgr_repeats_heading(const tgr_graph_table *table, const tgr_edge_heading *heading,
                         size_t row) {
    return heading->first > 0 && same_rows(table, heading->first - 1, row) &&
           !tgr_row_has_number(table, row, heading->from);
}

/* Whether `name` is in the column `from` or `to` of a row that is not `row` or a copy of it. Other
 * spellings of it cost far more to find, and are sought only in the first rows. */
static bool occurs(const tgr_graph_table *table, size_t row, size_t from, size_t to,
                   const char *name) {
    enum { CAREFUL_ROWS = 1000 };
    size_t length = strlen(name);
    if (length == 0 || length > TGR_MOST_ID_BYTES)
        return false;
    for (size_t other = 0; other < table->count; other++)
        for (int side = 0; side < 2; side++) {
            const char *id = tgr_row_field(table, other, side ? to : from);
            bool same = other < CAREFUL_ROWS && length > TGR_LONGEST_CODE
                            ? tgr_same_name(name, length, id)
                            : *id == *name && !strcmp(id, name);
            if (same && !same_rows(table, row, other))
                return true;
        }
    return false;
}

static bool touches(const tgr_graph_table *table, size_t row, size_t from, size_t to) {
    return occurs(table, row, from, to, tgr_row_field(table, row, from)) ||
           occurs(table, row, from, to, tgr_row_field(table, row, to));
}

bool tgr_row_touches_others(const tgr_graph_table *table, size_t row) {
    return touches(table, row, 0, 1);
}

static bool has_numbers_for_ids(const tgr_graph_table *table, size_t row) {
    return tgr_row_has_number(table, row, 0) && tgr_row_has_number(table, row, 1);
}

static size_t common_start(const char *one, const char *other) {
    size_t length = 0;
    while (one[length] && one[length] == other[length])
        length++;
    return length;
}

/* Whether the next row's first id starts as this row's does, like "node3" below "node1". */
static bool is_named_like_next(const tgr_graph_table *table, size_t row) {
    return common_start(tgr_row_field(table, row, 0), tgr_row_field(table, row + 1, 0)) >= 3;
}

/* Whether the first column below `row` numbers the rows, as pandas and R do. */
static bool has_index_below(const tgr_graph_table *table, size_t row) {
    int64_t previous = -1, value = 0;
    size_t below = row + 1;
    for (; tgr_field_integer(tgr_row_field(table, below, 0), &value) && value > previous; below++)
        previous = value;
    return below == table->count && below > row + 1;
}

/* As "u v" above "v w" is. The usual header stays one above nodes called source or target. */
static bool could_be_edge(const tgr_graph_table *table, size_t row, size_t from, size_t to) {
    return strcasecmp(tgr_row_field(table, row, to), "target") != 0 &&
           (touches(table, row, from, to) || (from == 0 && is_named_like_next(table, row)));
}

/* Whether the row is a header that chooses the columns, by their names or by an index before them.
 */
static bool chooses_columns(const tgr_graph_table *table, size_t row, tgr_edge_heading *heading) {
    size_t width = tgr_row_width(table, row);
    size_t from = column_called(table, row, from_words, TGR_LENGTH(from_words));
    size_t to = column_called(table, row, to_words, TGR_LENGTH(to_words));
    bool named = from != NO_COLUMN && to != NO_COLUMN && !could_be_edge(table, row, from, to);
    bool blank_corner = !*tgr_row_field(table, row, 0) && width > 2;
    /* R quotes its row numbers, and gives them no heading. */
    bool like_r = table->rows[row].starts_quoted && table->rows[row + 1].starts_quoted;
    bool no_corner = width > 1 && tgr_row_width(table, row + 1) == width + 1 && (named || like_r);
    bool indexed = (blank_corner || no_corner) && has_index_below(table, row);
    if (!named && !indexed)
        return false;
    size_t shift = indexed && !blank_corner;
    *heading = (tgr_edge_heading){row + 1, named ? from + shift : 1, named ? to + shift : 2,
                                  width + shift};
    return true;
}

/* As "id,a,b" may, above 1, 2, 3. But so does "id,parent,weight", where the numbers are nodes. */
static bool may_head_index(const tgr_graph_table *table, size_t row) {
    return tgr_row_width(table, row) > 2 && has_index_below(table, row) &&
           column_called(table, row, index_words, TGR_LENGTH(index_words)) == 0;
}

/* As ",0,1,2" does where pandas wrote a 2 × E array. */
static bool heads_wide_array(const tgr_graph_table *table, size_t row) {
    size_t below = table->count - row - 1; /* also the last column of a square array */
    return below >= 2 && !*tgr_row_field(table, row, 0) &&
           tgr_row_has_number(table, row, below + 1);
}

/* A line that the file's separator does not cut is a title, unless another would make an edge. */
static bool is_edge_in_other_dialect(const tgr_graph_table *table, size_t row) {
    const char *text = tgr_row_field(table, row, 0);
    size_t length = strlen(text);
    for (size_t cut = 0; cut < length && length < 128; cut++) {
        if (!strchr(" \t,;|", text[cut]))
            continue;
        char left[128];
        const char *right = text + cut + strspn(text + cut, " \t,;|");
        snprintf(left, sizeof left, "%.*s", (int)cut, text);
        double value = 0;
        bool numbers = tgr_field_number(left, &value) && *right >= '0' && *right <= '9';
        bool pair =
            !strpbrk(left, " \t") && !strpbrk(right, " \t") && !(*right >= '0' && *right <= '9');
        bool known[] = {occurs(table, row, 0, 1, left), occurs(table, row, 0, 1, right)};
        if (numbers || (known[0] && known[1]) ||
            ((pair || text[cut] != ' ') && (known[0] || known[1])))
            return true;
    }
    return false;
}

typedef enum { EDGE, HEADING, UNCLEAR } verdict;

static verdict judge(const tgr_graph_table *table, size_t row) {
    size_t width = tgr_row_width(table, row), next = row + 1;
    if (next == table->count || (width == 1 && tgr_row_has_number(table, row, 0)))
        return EDGE; /* or a count */
    if (width == 1)
        return tgr_row_touches_others(table, row) || is_edge_in_other_dialect(table, row) ? EDGE
                                                                                          : HEADING;
    if (has_numbers_for_ids(table, row) || tgr_row_touches_others(table, row))
        return EDGE;
    size_t last = table->count - 1;
    bool heads_numbers =
        has_numbers_for_ids(table, last) ||
        (width > 2 && !tgr_row_has_number(table, row, 2) && tgr_row_has_number(table, last, 2));
    if (heads_numbers ||
        (width != tgr_row_width(table, next) && width != tgr_row_width(table, last)))
        return HEADING;
    if (is_named_like_next(table, row) || !tgr_row_touches_others(table, next))
        return EDGE; /* as in a matching */
    bool twins = common_start(tgr_row_field(table, row, 0), tgr_row_field(table, row, 1)) >= 3;
    return twins ? HEADING : UNCLEAR; /* such as site_a and site_b */
}

tgr_status tgr_find_edge_heading(const tgr_graph_table *table, bool trusting, tgr_notes *notes,
                                 tgr_edge_heading *heading, tgr_error *error) {
    *heading = (tgr_edge_heading){.to = 1};
    for (size_t row = 0; row < TGR_MIN(table->count, MOST_HEADINGS); row++) {
        if (!trusting && heads_wide_array(table, row))
            return tgr_refuse_row(table, row, error,
                                  "these numbers may head a row of senders and one of receivers. "
                                  "Write one edge a line, or give --network-format edges if each "
                                  "line is one");
        if (chooses_columns(table, row, heading))
            return TGR_OK;
        if (has_numbers_for_ids(table, row))
            break;
    }
    for (; heading->first < TGR_MIN(table->count, MOST_HEADINGS); heading->first++) {
        size_t row = heading->first;
        verdict found = judge(table, row);
        if (found == UNCLEAR && !trusting)
            return tgr_refuse_row(table, row, error,
                                  "this may be a header, or an edge that shares no node with the "
                                  "others. Call the columns source and target, or give "
                                  "--network-format edges if it is an edge");
        if (found != HEADING)
            break;
        if (!trusting && may_head_index(table, row))
            return tgr_refuse_row(table, row, error,
                                  "the first column may number the edges. Call two columns source "
                                  "and target, or give --network-format edges if it holds nodes");
        tgr_note(notes, "%s: line %zu was read as a heading", table->path,
                 tgr_row_place(table, row).line);
    }
    return TGR_OK;
}
