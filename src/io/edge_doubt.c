/* Whether rows with more than two fields are really edges with attributes. The other fields may
 * also be more neighbours, more words of a name, more edges, or the rest of a damaged matrix. */
#include "io/edge_doubt.h"

#include <string.h>

#include "base/memory.h"

#define NO_ROW SIZE_MAX
#define OR_EDGES ", or --network-format edges to read only the first two fields"

/* A field is id-like if it is of the ids' kind: a whole number where they all are, else a word. */
typedef struct {
    const tgr_graph_table *table;
    size_t first, count;
    const tgr_graph_draft *draft;
    bool numbered;
    size_t narrowest, widest;
    size_t reach, far_row; /* the most id-like fields that start a row, and the first such row */
} survey;

static bool is_id_like(const survey *s, const char *field) {
    return s->numbered ? tgr_field_integer(field, &(int64_t){0})
                       : field[strspn(field, "0123456789+-.,eE/")] != '\0' || *field == 'e' ||
                             *field == 'E';
}

static void take_survey(survey *s) {
    const tgr_graph_table *table = s->table;
    s->narrowest = SIZE_MAX;
    for (size_t row = s->first; row < table->count; row++) {
        size_t width = tgr_row_width(table, row), reach = 2;
        s->narrowest = TGR_MIN(s->narrowest, width);
        s->widest = TGR_MAX(s->widest, width);
        while (width > s->reach && is_id_like(s, tgr_row_field(table, row, reach)))
            reach++;
        if (reach > s->reach) {
            s->reach = reach;
            s->far_row = row;
        }
    }
}

static bool is_fraction(const tgr_graph_table *table, size_t row, size_t column) {
    const char *field = tgr_row_field(table, row, column);
    return strpbrk(field, ".,/") && !tgr_field_integer(field, &(int64_t){0}) &&
           tgr_row_has_number(table, row, column);
}

/* Whether a row is zeros and ones, but for one field, which may name it. */
static bool is_bits(const tgr_graph_table *table, size_t row) {
    size_t others = 0;
    for (size_t k = 0; k < tgr_row_width(table, row); k++) {
        int64_t value = 0;
        others +=
            !tgr_field_integer(tgr_row_field(table, row, k), &value) || value < 0 || value > 1;
    }
    return others <= 1;
}

/* The first row with a fraction for an id, or the first of all if most of them are bits. */
static size_t find_matrix_row(const survey *s) {
    size_t bits = 0;
    for (size_t row = s->first; row < s->table->count; row++) {
        if (!s->numbered && (is_fraction(s->table, row, 0) || is_fraction(s->table, row, 1)))
            return row;
        bits += s->widest > 3 && is_bits(s->table, row);
    }
    return bits > 1 && bits + 1 >= s->count ? s->first : NO_ROW;
}

/* Whether every field of the first `rows` rows is a whole number of at most `most`. */
static bool all_at_most(const survey *s, size_t rows, size_t most) {
    for (size_t row = s->first; row < s->first + rows; row++)
        for (size_t k = 0; k < tgr_row_width(s->table, row); k++) {
            int64_t value = 0;
            if (!tgr_field_integer(tgr_row_field(s->table, row, k), &value) || value < 0 ||
                (size_t)value > most)
                return false;
        }
    return true;
}

/* A row of senders, one of receivers, and perhaps one of weights. A connected graph with E edges
 * has at most E + 1 nodes, which tells the narrow cases from a few edges with weights. */
static bool may_be_columns(const survey *s) {
    enum { SURELY_WIDE = 6 };
    if (s->count == 2 && s->narrowest >= SURELY_WIDE)
        return true;
    if (s->count < 2 || s->count > 3 || s->reach <= s->count || s->narrowest != s->widest)
        return false;
    bool loops = false;
    for (size_t k = 0; k < s->widest; k++)
        loops |=
            !strcmp(tgr_row_field(s->table, s->first, k), tgr_row_field(s->table, s->first + 1, k));
    return s->reach >= (s->numbered ? SURELY_WIDE : 4) ||
           (!loops && all_at_most(s, 2, s->widest + 1));
}

/* The rows, seen as a node and its neighbours. */
typedef struct {
    bool unique; /* no node starts two rows */
    bool simple; /* also, every field is a node, and no row has one twice */
    bool closed; /* also, every node starts a row */
    bool mutual; /* also, every node is listed by the nodes that it lists */
} list_view;

/* A hash of a link. Those of i → j and j → i cancel, so the sum is 0 if all links are mutual. */
static uint64_t link_hash(int32_t from, int32_t to) {
    uint64_t mixed = ((uint64_t)TGR_MIN(from, to) << 32 | (uint32_t)TGR_MAX(from, to));
    for (int round = 0; round < 2; round++)
        mixed = (mixed ^ mixed >> 29) * 0x9e3779b97f4a7c15;
    return from < to ? mixed : -mixed;
}

/* `heads` and `seen_in` are zeros, one for each node. */
static list_view view_as_lists(const survey *s, bool *heads, size_t *seen_in) {
    const tgr_graph_table *table = s->table;
    for (size_t row = s->first; row < table->count; row++) {
        int32_t node = tgr_draft_find(s->draft, tgr_row_field(table, row, 0));
        if (node < 0 || heads[node])
            return (list_view){0};
        heads[node] = true;
    }
    bool closed = true;
    uint64_t imbalance = 0;
    for (size_t row = s->first; row < table->count; row++) {
        int32_t head = tgr_draft_find(s->draft, tgr_row_field(table, row, 0));
        for (size_t k = 0; k < tgr_row_width(table, row); k++) {
            int32_t node = tgr_draft_find(s->draft, tgr_row_field(table, row, k));
            if (node < 0 || seen_in[node] == row + 1)
                return (list_view){.unique = true};
            seen_in[node] = row + 1;
            closed &= heads[node];
            imbalance += k > 0 ? link_hash(head, node) : 0;
        }
    }
    return (list_view){true, true, closed, closed && imbalance == 0};
}

/* The first row in which a word after the ids is a node, or stands before networkx's attributes. */
static size_t find_stray_name(const survey *s) {
    const tgr_graph_table *table = s->table;
    for (size_t row = s->first; row < table->count && !s->numbered; row++)
        for (size_t k = 2; k < tgr_row_width(table, row); k++) {
            const char *field = tgr_row_field(table, row, k);
            if ((table->rows[row].has_attributes && table->separator == ' ') ||
                (tgr_draft_find(s->draft, field) >= 0 && is_id_like(s, field)))
                return row;
        }
    return NO_ROW;
}

static tgr_status refuse_extra(const survey *s, size_t row, tgr_error *error) {
    return tgr_refuse_row(
        s->table, row, error,
        "%zu fields are more than an edge has. Write one edge a line%s, or call two "
        "columns source and target. Or give --network-format neighbours if each line "
        "lists a node's neighbours" OR_EDGES,
        tgr_row_width(s->table, row),
        s->numbered || s->table->separator != ' ' ? ""
                                                  : ", with quotes around names that hold spaces");
}

static tgr_status judge_lists(const survey *s, bool *lists, tgr_error *error) {
    bool *heads = tgr_zeros(s->draft->node_count, sizeof *heads);
    size_t *seen_in = tgr_zeros(s->draft->node_count, sizeof *seen_in);
    bool allocated = heads && seen_in;
    list_view view = allocated ? view_as_lists(s, heads, seen_in) : (list_view){0};
    free(heads);
    free(seen_in);
    if (!allocated)
        return tgr_no_memory(error);
    /* networkx lists each edge once, so its last node has a line of its own. */
    *lists = view.mutual || (view.closed && s->narrowest == 1);
    /* An empty cell cannot be seen between blanks, so there all rows must be equally wide. */
    bool ragged = s->narrowest != s->widest && (view.unique || s->table->separator == ' ');
    bool too_few = !s->draft->in_sequence && s->count + 1 < s->draft->node_count; /* to connect */
    bool dense =
        view.unique && (s->reach > 3 || too_few) && all_at_most(s, s->count, s->count * s->widest);
    return !*lists && (view.simple || ragged || dense) ? refuse_extra(s, s->far_row, error)
                                                       : TGR_OK;
}

tgr_status tgr_judge_extra_fields(const tgr_graph_table *table, size_t first,
                                  const tgr_graph_draft *draft, bool *lists, tgr_error *error) {
    survey s = {table, first, table->count - first, draft, !draft->named, .reach = 2};
    take_survey(&s);
    *lists = false;
    if (s.widest < 3)
        return TGR_OK;
    size_t row = find_matrix_row(&s);
    if (row != NO_ROW)
        return tgr_refuse_row(table, row, error,
                              "this looks like a row of a matrix, but the file is no square table "
                              "of numbers. Give --network-format matrix to see why" OR_EDGES);
    if (may_be_columns(&s))
        return tgr_refuse_row(table, first, error,
                              "this may be a row of senders, above one of receivers. Give "
                              "--network-format columns if each column is an edge" OR_EDGES);
    if (s.reach > 2)
        TGR_TRY(judge_lists(&s, lists, error));
    row = *lists ? NO_ROW : find_stray_name(&s);
    return row == NO_ROW ? TGR_OK : refuse_extra(&s, row, error);
}
