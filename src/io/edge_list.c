/* Graphs as lists, perhaps under headings and a line of counts. */
#include "io/edge_list.h"

#include <string.h>

#include "base/memory.h"
#include "io/edge_doubt.h"
#include "io/edge_heading.h"
#include "io/graph_dialect.h"

typedef struct {
    const tgr_graph_table *table;
    tgr_graph_draft *draft;
    bool guessing; /* the user has not named the format */
    tgr_edge_heading heading;
    bool among_numbers; /* the first or last sender is a number, so a word is suspect */
} reading;

static bool is_missing(const char *id) {
    static const char *const marks[] = {"na", "n/a", "nan", "null", "none", "inf", "infinity", "?"};
    for (size_t k = 0; k < TGR_LENGTH(marks); k++)
        if (strcasecmp(id, marks[k]) == 0)
            return true;
    return false;
}

static tgr_status refuse_misfit(const reading *r, size_t row, const char *field, tgr_error *error) {
    return tgr_refuse_row(r->table, row, error,
                          "an edge needs two nodes with a %s between them, as on the other lines, "
                          "but here is '%.60s'. Correct the line, or give --network-separator, or "
                          "--network-format neighbours if each line lists a node's neighbours",
                          tgr_separator_name(r->table->separator), field);
}

/* Refuses a field that cannot be meant as an id. Numbers always can. */
static tgr_status check_name(const reading *r, size_t row, const char *id, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t length = strlen(id);
    if (length == 0 || tgr_is_error_value(id) || strpbrk(id, "\r\n") ||
        (r->among_numbers && is_missing(id)))
        return tgr_refuse_row(table, row, error, "an edge needs two nodes, but one is '%.*s'",
                              (int)TGR_MIN(strcspn(id, "\r\n"), 60), id);
    if ((*id == '#' || *id == '%') && table->has_comments)
        return tgr_refuse_row(table, row, error,
                              "the id '%.60s' starts as a comment does, so lines that start with "
                              "such ids would be lost. Rename them, or remove the comments",
                              id);
    bool cut_short = (table->separator == ' ' && strchr(",;|", id[length - 1])) ||
                     (strchr("([", *id) && !strpbrk(id, ")]"));
    bool several =
        r->guessing && r->among_numbers && strpbrk(id, " \t,;|") && tgr_is_digits(id + length - 1);
    return cut_short || several ? refuse_misfit(r, row, id, error) : TGR_OK;
}

/* Adds the edge between two fields. With no second one, it adds just the node. */
static tgr_status add_edge(const reading *r, size_t row, const char *from, const char *to,
                           tgr_error *error) {
    if (!tgr_is_digits(from))
        TGR_TRY(check_name(r, row, from, error));
    if (to && !tgr_is_digits(to))
        TGR_TRY(check_name(r, row, to, error));
    tgr_graph_text place = tgr_row_place(r->table, row);
    return to ? tgr_draft_edge(r->draft, &place, from, to, false, error)
              : tgr_draft_add_node(r->draft, &place, from, error);
}

/* Below a header, a further word is a name that was cut in two, and between blanks a missing field
 * may be any of them. */
static tgr_status check_width(const reading *r, size_t row, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t width = tgr_row_width(table, row), named = r->heading.width;
    bool blanks = table->separator == ' ';
    if (width <= TGR_MAX(r->heading.from, r->heading.to))
        return refuse_misfit(r, row, tgr_row_field(table, row, width - 1), error);
    bool more_words = width > named && !(tgr_row_has_number(table, row, r->heading.to + 1) &&
                                         width == tgr_row_width(table, r->heading.first));
    if (!r->guessing || named == 0 ||
        !(more_words || (blanks && width != tgr_row_width(table, r->heading.first))))
        return TGR_OK;
    return tgr_refuse_row(table, row, error,
                          "the line has %zu fields, and the header %zu. Put quotes around a name "
                          "that holds a %s, or give --network-format edges to read it as it is",
                          width, named, tgr_separator_name(table->separator));
}

/* Adds the first edge of each row. A row of one field is left to the caller, if `lone_nodes`. */
static tgr_status add_rows(const reading *r, size_t first, size_t end, bool lone_nodes,
                           tgr_error *error) {
    const tgr_graph_table *table = r->table;
    for (size_t row = first; row < end; row++) {
        if (tgr_repeats_heading(table, &r->heading, row))
            continue;
        bool lone = lone_nodes && tgr_row_width(table, row) == 1;
        if (!lone)
            TGR_TRY(check_width(r, row, error));
        TGR_TRY(add_edge(r, row, tgr_row_field(table, row, r->heading.from),
                         lone ? NULL : tgr_row_field(table, row, r->heading.to), error));
    }
    return TGR_OK;
}

static tgr_status add_other_neighbours(const reading *r, size_t first, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    for (size_t row = first; row < table->count; row++)
        for (size_t k = 2; k < tgr_row_width(table, row); k++)
            TGR_TRY(add_edge(r, row, tgr_row_field(table, row, 0), tgr_row_field(table, row, k),
                             error));
    return TGR_OK;
}

/* Words above numbers are a header. */
static tgr_status add_lists(const reading *r, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t first = tgr_row_has_number(table, table->count - 1, 0) &&
                   !tgr_row_has_number(table, 0, 0) && !tgr_row_has_number(table, 0, 1) &&
                   !tgr_row_touches_others(table, 0);
    TGR_TRY(add_rows(r, first, table->count, true, error));
    return add_other_neighbours(r, first, error);
}

/* Whether a row starts as "7: 8 9" does. */
static bool heads_list(const tgr_graph_table *table, size_t row) {
    const char *colon = strchr(tgr_row_field(table, row, 0), ':');
    return colon && (!colon[1] || colon[1] == ' ') && !strchr(tgr_row_field(table, row, 1), ':');
}

/* One row of senders, one of receivers, and perhaps more of attributes. */
static tgr_status add_columns(const reading *r, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t edges = tgr_row_width(table, 0);
    if (tgr_row_width(table, 1) != edges)
        return tgr_refuse_row(table, 1, error, "there are %zu senders, but %zu receivers", edges,
                              tgr_row_width(table, 1));
    bool labelled = !tgr_row_has_number(table, 0, 0) && !tgr_row_has_number(table, 1, 0) &&
                    tgr_row_has_number(table, 0, 1) && tgr_row_has_number(table, 1, 1);
    for (size_t k = labelled; k < edges; k++)
        TGR_TRY(add_edge(r, 0, tgr_row_field(table, 0, k), tgr_row_field(table, 1, k), error));
    return TGR_OK;
}

/* The whole numbers of a row of at most three, or false. */
static bool read_counts(const tgr_graph_table *table, size_t row, int64_t counts[3]) {
    size_t width = tgr_row_width(table, row), k = 0;
    while (k < TGR_MIN(width, 3) && tgr_field_integer(tgr_row_field(table, row, k), &counts[k]))
        k++;
    return k == width && width > 0;
}

/* Adds the isolated nodes that a count implies, where ids run from 0 or from 1. */
static tgr_status apply_node_count(const reading *r, size_t row, int64_t count, int64_t edges,
                                   tgr_error *error) {
    tgr_graph_text place = tgr_row_place(r->table, row);
    const tgr_graph_draft *draft = r->draft;
    TGR_TRY(tgr_check_node_count(&place, count, edges, error));
    int64_t first = edges > 0 && draft->lowest > 0 ? 1 : 0;
    if (!draft->named && draft->lowest >= 0 && draft->highest < first + count)
        return tgr_draft_number(r->draft, &place, first, first + count - 1, error);
    if (count == (int64_t)r->draft->node_count)
        return TGR_OK;
    return tgr_refuse_line(&place, error,
                           "the count %lld fits neither the %zu nodes nor the %lld edges",
                           (long long)count, r->draft->node_count, (long long)edges);
}

/* "NODES EDGES", or "NODES NODES EDGES" as in MatrixMarket, may also be an edge. It is taken for
 * counts only if they are those of the rows below, so those are added first. */
static tgr_status add_below_sizes(const reading *r, size_t *first, bool lone_nodes,
                                  tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t row = *first, width = tgr_row_width(table, row);
    int64_t sizes[3] = {0}, edges = (int64_t)(table->count - row) - 1;
    bool unlike = width != tgr_row_width(table, row + 1);
    if ((!r->guessing && !unlike) || row > r->heading.first || width < 2 || edges < 1 ||
        !read_counts(table, row, sizes) || sizes[width - 1] != edges ||
        sizes[0] != sizes[width - 2])
        return add_rows(r, row, table->count, lone_nodes, error);
    TGR_TRY(add_rows(r, row + 1, table->count, lone_nodes, error));
    int64_t nodes = (int64_t)r->draft->node_count;
    if (width == 2 && !unlike ? sizes[0] != nodes : sizes[0] < nodes)
        return add_rows(r, row, row + 1, false, error);
    tgr_note(r->draft->notes,
             "%s: line %zu was read as the counts of nodes and edges. If it is an edge, give "
             "--network-format edges",
             table->path, tgr_row_place(table, row).line);
    ++*first;
    return apply_node_count(r, row, sizes[0], edges, error);
}

/* Words below rows of numbers, that no other row has, are a footer and no edge. */
static tgr_status check_last_row(const reading *r, size_t first, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    size_t last = table->count - 1, from = r->heading.from, to = r->heading.to;
    bool words = !tgr_row_has_number(table, last, from) && !tgr_row_has_number(table, last, to);
    if (last <= first || !words || !tgr_row_has_number(table, last - 1, from) ||
        !tgr_row_has_number(table, last - 1, to) || tgr_row_touches_others(table, last))
        return TGR_OK;
    return tgr_refuse_row(table, last, error,
                          "these words below rows of numbers may be a footer. Remove it, or give "
                          "--network-format edges if it is an edge");
}

/* Reads the rows from `first` on, in the format that they show. */
static tgr_status add_by_guess(const reading *r, size_t first, tgr_error *error) {
    const tgr_graph_table *table = r->table;
    bool open = r->heading.width == 0, lists = false;
    TGR_TRY(add_below_sizes(r, &first, open, error));
    if (first == table->count)
        return TGR_OK;
    TGR_TRY(check_last_row(r, first, error));
    if (open)
        TGR_TRY(tgr_judge_extra_fields(table, first, r->draft, &lists, error));
    for (size_t row = first; row < table->count && open && !lists; row++)
        if (tgr_row_width(table, row) == 1 && !tgr_repeats_heading(table, &r->heading, row))
            return refuse_misfit(r, row, tgr_row_field(table, row, 0), error);
    if (!lists)
        return TGR_OK;
    tgr_note(r->draft->notes, "%s: each line was read as a node and its neighbours", table->path);
    return add_other_neighbours(r, first, error);
}

tgr_status tgr_read_edge_list(const tgr_graph_table *table, tgr_graph_format_setting format,
                              tgr_graph_draft *draft, tgr_error *error) {
    reading r = {table, draft, .guessing = format == TGR_GRAPH_AUTO, .heading.to = 1};
    if (format == TGR_GRAPH_COLUMNS)
        return add_columns(&r, error);
    if (format == TGR_GRAPH_NEIGHBOURS)
        return add_lists(&r, error);
    if (r.guessing && heads_list(table, table->count - 1))
        return tgr_refuse_row(
            table, table->count - 1, error,
            "this line looks like a node and its neighbours. Write one edge a line, or give "
            "--network-format neighbours if each line lists a node's neighbours");
    TGR_TRY(tgr_find_edge_heading(table, !r.guessing || draft->in_sequence, draft->notes,
                                  &r.heading, error));
    /* A line with one number counts the nodes or the edges. */
    size_t first = r.heading.first;
    int64_t count[3] = {0};
    while (first < r.heading.first + 2 && tgr_row_width(table, first) == 1 &&
           read_counts(table, first, count))
        first++;
    r.among_numbers = tgr_row_has_number(table, first, r.heading.from) ||
                      tgr_row_has_number(table, table->count - 1, r.heading.from);
    TGR_TRY(r.guessing ? add_by_guess(&r, first, error)
                       : add_below_sizes(&r, &first, false, error));
    for (size_t row = r.heading.first; row < first && tgr_row_width(table, row) == 1; row++) {
        int64_t edges = (int64_t)(table->count - first);
        read_counts(table, row, count);
        if (count[0] != edges || edges == 0)
            TGR_TRY(apply_node_count(&r, row, count[0], edges, error));
    }
    return TGR_OK;
}
