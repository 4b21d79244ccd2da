/* GML: nested lists of keys and values, of which only the graph's nodes and edges matter here. */
#include <string.h>
#include <strings.h>

#include "io/graph_draft.h"

typedef enum { END, WORD, OPEN, CLOSE } token_kind;

typedef struct {
    token_kind kind;
    const char *start;
    size_t length;
} token;

typedef struct {
    char text[TGR_MOST_ID_BYTES + 2]; /* so that an id that is too long stays so */
} word;

static void skip_blanks(tgr_graph_text *text) {
    for (;; text->rest++) {
        if (*text->rest == '#')
            text->rest += strcspn(text->rest, "\r\n");
        char next = *text->rest;
        bool ends_line = next == '\n' || (next == '\r' && text->rest[1] != '\n');
        text->line += ends_line && text->rest[1] != '\0';
        if (next == '\0' || (unsigned char)next > ' ')
            return;
    }
}

static tgr_status next_token(tgr_graph_text *text, token *found, tgr_error *error) {
    skip_blanks(text);
    char *start = text->rest, *end = start;
    if (*start == '"') {
        end = strchr(start + 1, '"');
        if (!end)
            return tgr_refuse_line(text, error, "a string has no closing quote");
        for (const char *at = start; at < end; at++)
            text->line += *at == '\n';
        *found = (token){WORD, start + 1, (size_t)(end++ - start) - 1};
    } else if (*start == '[' || *start == ']') {
        *found = (token){*end++ == '[' ? OPEN : CLOSE, start, 1};
    } else {
        while ((unsigned char)*end > ' ' && *end != '[' && *end != ']' && *end != '"')
            end++;
        *found = (token){*start ? WORD : END, start, (size_t)(end - start)};
    }
    text->rest = end;
    return TGR_OK;
}

static bool is(token key, const char *name) {
    return key.length == strlen(name) && strncasecmp(key.start, name, key.length) == 0;
}

/* Reads a key and the first token of its value. The key's kind is `closer` at the list's end. */
static tgr_status next_pair(tgr_graph_text *text, token_kind closer, token *key, token *value,
                            tgr_error *error) {
    TGR_TRY(next_token(text, key, error));
    if (key->kind == closer)
        return TGR_OK;
    if (key->kind == WORD)
        TGR_TRY(next_token(text, value, error));
    if (key->kind == END || (key->kind == WORD && value->kind == END))
        return tgr_refuse_line(text, error, "the file ends too early");
    if (key->kind != WORD || value->kind == CLOSE)
        return tgr_refuse_line(text, error, "a bracket stands where a key or value should");
    return TGR_OK;
}

static tgr_status skip_value(tgr_graph_text *text, token value, tgr_error *error) {
    for (size_t depth = value.kind == OPEN; depth > 0;) {
        TGR_TRY(next_token(text, &value, error));
        if (value.kind == END)
            return tgr_refuse_line(text, error, "the file ends too early");
        depth += (size_t)(value.kind == OPEN) - (size_t)(value.kind == CLOSE);
    }
    return TGR_OK;
}

/* Reads a node's or an edge's list, keeping the values of two keys. A missing one is empty. */
static tgr_status read_item(tgr_graph_text *text, const char *const keys[2], word values[2],
                            tgr_error *error) {
    values[0].text[0] = values[1].text[0] = '\0';
    for (;;) {
        token key, value = {0};
        TGR_TRY(next_pair(text, CLOSE, &key, &value, error));
        if (key.kind == CLOSE)
            return TGR_OK;
        for (int k = 0; k < 2; k++)
            if (value.kind == WORD && is(key, keys[k])) {
                size_t length =
                    value.length <= TGR_MOST_ID_BYTES ? value.length : TGR_MOST_ID_BYTES + 1;
                memcpy(values[k].text, value.start, length);
                values[k].text[length] = '\0';
            }
        TGR_TRY(skip_value(text, value, error));
    }
}

static tgr_status read_node(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error) {
    word values[2];
    TGR_TRY(read_item(text, (const char *[]){"id", "label"}, values, error));
    if (!*values[0].text)
        return tgr_refuse_line(text, error, "a node has no id");
    return tgr_draft_declare(draft, text, values[0].text, values[1].text, error);
}

static tgr_status read_edge(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error) {
    word values[2];
    TGR_TRY(read_item(text, (const char *[]){"source", "target"}, values, error));
    if (!*values[0].text || !*values[1].text)
        return tgr_refuse_line(text, error, "an edge needs a source and a target");
    return tgr_draft_edge(draft, text, values[0].text, values[1].text, false, error);
}

static tgr_status read_graph(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error) {
    size_t first_edge = draft->edges.count;
    bool directed = false;
    for (;;) {
        token key, value = {0};
        TGR_TRY(next_pair(text, CLOSE, &key, &value, error));
        if (key.kind == CLOSE)
            break;
        directed |= is(key, "directed") && is(value, "1");
        if (value.kind == OPEN && is(key, "node"))
            TGR_TRY(read_node(text, draft, error));
        else if (value.kind == OPEN && is(key, "edge"))
            TGR_TRY(read_edge(text, draft, error));
        else
            TGR_TRY(skip_value(text, value, error));
    }
    draft->says_directed |= directed;
    /* The key `directed` may come after the edges, so only now can they be made two-way. */
    for (size_t e = draft->edges.count; draft->one_way && !directed && e-- > first_edge;)
        tgr_edges_add(&draft->edges, draft->edges.ends[2 * e + 1], draft->edges.ends[2 * e]);
    TGR_TRY(tgr_edges_check(&draft->edges, error));
    tgr_graph_text place = *text;
    return tgr_draft_check_declared(draft, &place, first_edge, error);
}

tgr_status tgr_read_gml(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error) {
    text->line = 1;
    for (bool seen = false;;) {
        token key, value = {0};
        TGR_TRY(next_pair(text, END, &key, &value, error));
        if (key.kind == END)
            return TGR_OK;
        bool graph = value.kind == OPEN && is(key, "graph");
        if (graph && seen)
            return tgr_refuse_line(text, error,
                                   "a second graph starts here, but a file may hold only one");
        seen |= graph;
        TGR_TRY(graph ? read_graph(text, draft, error) : skip_value(text, value, error));
    }
}
