/* Telling a graph file's format, and reading one file or several into a network. */
#include "io/graph_file.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/edge_list.h"
#include "io/foreign.h"
#include "io/graph_draft.h"
#include "io/matrix_file.h"
#include "io/npy.h"
#include "options/settings.h"

#define SPACE " \t\r\n"

static const char *skip_comments(const char *at) {
    for (at += strspn(at, SPACE); *at == '#' || *at == '%'; at += strspn(at, SPACE))
        at += strcspn(at, "\r\n");
    return at;
}

/* Whether one of the first lines opens a list called "graph". */
static bool is_gml(const char *at) {
    for (int line = 0; line < 20; line++) {
        at = skip_comments(at);
        if (strncasecmp(at, "graph", 5) == 0 && *skip_comments(at + 5) == '[')
            return true;
        at += strcspn(at, "\r\n");
    }
    return false;
}

/* The name of a format that would pass for an edge list but is none, or NULL. */
static const char *foreign_format(const char *start) {
    char line[128];
    snprintf(line, sizeof line, "%.*s", (int)strcspn(start, "\r\n"), start);
    if (*line == '[' || (*line == '{' && (strpbrk(line, ":\"") || !strchr(line, '}'))))
        return "JSON";
    if (strncasecmp(line, "*vertices", 9) == 0 || strncasecmp(line, "*network", 8) == 0)
        return "Pajek";
    if (strstr(line, "graph") && strchr(line, '{') && !strchr(line, '}'))
        return "Graphviz";
    bool problem = strncmp(line, "p edge ", 7) == 0 || strncmp(line, "p sp ", 5) == 0;
    if (problem || (*line == 'c' && (strstr(start, "\np edge ") || strstr(start, "\np sp "))))
        return "DIMACS";
    return NULL;
}

/* Adds an adjacency matrix, in which row i, column j is an edge from i to j. */
static tgr_status add_adjacency(const tgr_graph_text *text, const tgr_entries *entries,
                                int64_t first_id, tgr_graph_draft *draft, tgr_error *error) {
    TGR_TRY(tgr_draft_number(draft, text, first_id, first_id + entries->size - 1, error));
    bool weighted = false;
    for (size_t k = 0; k < entries->places.count; k++) {
        char from[24], to[24];
        snprintf(from, sizeof from, "%d", (int)(entries->places.ends[2 * k] + first_id));
        snprintf(to, sizeof to, "%d", (int)(entries->places.ends[2 * k + 1] + first_id));
        TGR_TRY(tgr_draft_edge(draft, text, from, to, false, error));
        weighted |= entries->values[k] != 1;
    }
    if (weighted)
        tgr_note(draft->notes,
                 "%s: only the pattern of nonzero entries is used. To use its values as mixing "
                 "weights, give it as --weights%s",
                 text->path, draft->in_sequence ? " sequence:FILE1,FILE2" : "");
    return TGR_OK;
}

/* Of the last `size` rows and columns. */
static bool is_symmetric(const tgr_graph_table *table, size_t size) {
    size_t top = table->count - size, left = tgr_row_width(table, top) - size;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(tgr_row_field(table, top + i, left + j),
                       tgr_row_field(table, top + j, left + i)) != 0)
                return false;
    return true;
}

/* Whether a square table of numbers is a matrix. A few edges with attributes can make such a table
 * too, but their ids are not all 0 and 1, and seldom symmetric or 0 all down the diagonal. */
static tgr_status judge_square(const tgr_graph_table *table, const tgr_entries *entries,
                               bool *matrix, tgr_error *error) {
    bool small = true, hollow = true;
    for (size_t k = 0; k < entries->places.count; k++) {
        small &= entries->values[k] > 0 && entries->values[k] <= 1;
        hollow &= entries->places.ends[2 * k] != entries->places.ends[2 * k + 1];
    }
    int32_t size = entries->size;
    bool symmetric = size > 2 && is_symmetric(table, (size_t)size);
    *matrix = size > 1 && (small || (hollow && (symmetric || size > 3)) || (symmetric && size > 3));
    if (*matrix || (!symmetric && size <= 4))
        return TGR_OK;
    return tgr_refuse_row(
        table, 0, error,
        "this square table may be a matrix or a list. Say which with "
        "--network-format matrix, --network-format neighbours or --network-format edges");
}

/* Whether the first row is an empty corner and names, of which one also starts the second row. */
static bool has_corner_above_names(const tgr_graph_table *table) {
    const char *name = tgr_row_field(table, 1, 0);
    if (*tgr_row_field(table, 0, 0) || !*name || tgr_row_has_number(table, 1, 0))
        return false;
    for (size_t k = 1; k < tgr_row_width(table, 0); k++)
        if (strcmp(tgr_row_field(table, 0, k), name) == 0)
            return true;
    return false;
}

static tgr_status read_rows(const tgr_graph_text *text, const tgr_graph_table *table,
                            tgr_graph_format_setting format, tgr_entries *entries,
                            tgr_graph_draft *draft, tgr_error *error) {
    bool matrix = format == TGR_GRAPH_MATRIX, square = false;
    tgr_error why_not = {0};
    if (matrix || format == TGR_GRAPH_AUTO)
        square = tgr_read_dense_text(table, entries, &why_not) == TGR_OK;
    if (square && !matrix)
        TGR_TRY(judge_square(table, entries, &matrix, error));
    matrix |= !square && format == TGR_GRAPH_AUTO && has_corner_above_names(table);
    if (matrix && !square)
        return tgr_fail(error, why_not.status, "%s", why_not.message);
    return matrix ? add_adjacency(text, entries, 0, draft, error)
                  : tgr_read_edge_list(table, format, draft, error);
}

static tgr_status read_table(tgr_graph_text *text, const tgr_settings *settings,
                             tgr_entries *entries, tgr_graph_draft *draft, tgr_error *error) {
    static const char separators[] = {0, ',', ';', '\t', '|', ' '};
    tgr_graph_dialect dialect = {separators[settings->network_separator],
                                 .colon_head = settings->network_format == TGR_GRAPH_NEIGHBOURS};
    draft->any_case = !settings->exact_node_case;
    tgr_graph_table table;
    tgr_status status = tgr_graph_table_read(text, dialect, &table, error);
    if (status == TGR_OK)
        status = read_rows(text, &table, settings->network_format, entries, draft, error);
    tgr_graph_table_release(&table);
    return status;
}

static bool is_xml(const tgr_source *source) {
    tgr_opening opening = tgr_source_opening(source);
    const char *start = opening.text;
    return *start == '<' && (start[1] == '?' || start[1] == '!' || strstr(start, "graphml") ||
                             strstr(start, "gexf"));
}

static tgr_status read_any(tgr_source *source, const tgr_settings *settings, tgr_graph_text *text,
                           tgr_entries *entries, tgr_graph_draft *draft, tgr_error *error) {
    if (tgr_source_starts_with(source, TGR_NPY_MAGIC)) {
        TGR_TRY(tgr_read_npy_matrix(source, text->path, entries, error));
        return add_adjacency(text, entries, 0, draft, error);
    }
    TGR_TRY(tgr_refuse_foreign_file(source, text->path, error));
    if (is_xml(source))
        return tgr_read_graphml(source, text, draft, error);
    TGR_TRY(tgr_graph_text_read(source, text->path, settings->encoding, text, error));
    if (tgr_is_matrix_market(text)) {
        bool pattern = false;
        TGR_TRY(tgr_read_matrix_market(text, entries, &pattern, error));
        return add_adjacency(text, entries, 1, draft, error);
    }
    const char *start = skip_comments(text->rest), *foreign = foreign_format(start);
    if (is_gml(start))
        return tgr_read_gml(text, draft, error);
    if (foreign)
        return tgr_fail(error, TGR_INVALID,
                        "%s looks like %s, a format that trackgrad does not read. Convert it to an "
                        "edge list, GML or GraphML, as with networkx.write_graphml",
                        text->path, foreign);
    return read_table(text, settings, entries, draft, error);
}

static tgr_status read_file(const char *path, const tgr_settings *settings, tgr_graph_draft *draft,
                            tgr_error *error) {
    for (size_t node = 0; node < draft->node_count; node++)
        draft->nodes[node].declared = 0; /* each file declares its own */
    draft->declarations = 0;
    draft->says_directed = draft->any_case = false;
    tgr_graph_text text = {.path = path};
    tgr_entries entries = {0};
    tgr_source *source = NULL;
    TGR_TRY(tgr_source_open(path, &source, error));
    tgr_status status = read_any(source, settings, &text, &entries, draft, error);
    tgr_source_close(source);
    tgr_entries_free(&entries);
    free(text.bytes);
    TGR_TRY(status);
    if (draft->node_count == 0)
        return tgr_fail(error, TGR_INVALID, "%s has no nodes", path);
    if (draft->says_directed && !draft->one_way)
        tgr_note(draft->notes,
                 "%s says that it is directed, but its edges are used both ways; --directed keeps "
                 "them one-way",
                 path);
    return TGR_OK;
}

tgr_status tgr_read_network(const char *name, const char *const *paths, int32_t count,
                            const tgr_options *options, tgr_network **network, tgr_error *error) {
    tgr_network *made = tgr_network_new(name);
    if (!made)
        return tgr_no_memory(error);
    const tgr_settings *settings = tgr_settings_of(options);
    tgr_graph_draft draft = {
        .one_way = settings->directed, .in_sequence = count > 1, .notes = made->notes};
    size_t frame_end[TGR_MOST_SEQUENCE_FILES];
    tgr_status status = TGR_OK;
    for (int32_t file = 0; file < count && status == TGR_OK; file++) {
        status = read_file(paths[file], settings, &draft, error);
        tgr_paths_add(&made->files, paths[file]);
        frame_end[file] = draft.edges.count;
    }
    if (status == TGR_OK)
        status = tgr_draft_finish(&draft, frame_end, count, made, error);
    tgr_draft_free(&draft);
    return tgr_network_finish(status, made, network);
}
