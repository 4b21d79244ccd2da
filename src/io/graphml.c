/* GraphML, through Expat, which loads no external entity and limits the growth of internal ones. */
#include <expat.h>
#include <string.h>
#include <strings.h>

#include "io/graph_draft.h"

enum { MOST_DEPTH = 100 };

typedef struct {
    XML_Parser parser;
    tgr_graph_text *text;
    tgr_graph_draft *draft;
    tgr_error *error;
    tgr_status status;

    int depth, data_depth; /* data_depth: of the enclosing <data>, whose content is not ours */
    int graphs;
    bool directed;
    char label_key[64]; /* the key of the nodes' attribute "label" or "name" */
    bool in_node, in_label;
    char id[TGR_MOST_ID_BYTES + 2], label[TGR_MOST_ID_BYTES + 1];
} reading;

/* An attribute's value, or "". */
static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static bool is(const char *element, const char *name) {
    const char *colon = strrchr(element, ':');
    return strcmp(colon ? colon + 1 : element, name) == 0;
}

static void note_key(reading *state, const char **attributes) {
    const char *name = attribute(attributes, "attr.name");
    if (strcmp(attribute(attributes, "for"), "node") == 0 &&
        (strcasecmp(name, "label") == 0 || (strcasecmp(name, "name") == 0 && !*state->label_key)))
        snprintf(state->label_key, sizeof state->label_key, "%s", attribute(attributes, "id"));
}

static tgr_status add_edge(reading *state, const char **attributes) {
    const char *source = attribute(attributes, "source"), *target = attribute(attributes, "target");
    const char *own = attribute(attributes, "directed");
    if (!*source || !*target)
        return tgr_refuse_line(state->text, state->error, "an edge needs a source and a target");
    bool directed = *own ? strcmp(own, "true") == 0 || strcmp(own, "1") == 0 : state->directed;
    state->draft->says_directed |= directed;
    return tgr_draft_edge(state->draft, state->text, source, target, !directed, state->error);
}

static tgr_status enter(reading *state, const char *element, const char **attributes) {
    if (state->depth > MOST_DEPTH)
        return tgr_refuse_line(state->text, state->error, "past the limit of %d nested elements",
                               MOST_DEPTH);
    if (state->depth == 1 && !is(element, "graphml"))
        return tgr_refuse_line(
            state->text, state->error,
            "this XML is not GraphML. Convert it, as with networkx.write_graphml");
    if (state->data_depth)
        return TGR_OK;
    if (is(element, "hyperedge") || (is(element, "graph") && state->graphs++))
        return tgr_refuse_line(state->text, state->error,
                               "the file must hold one graph, with no nested graph or hyperedge");
    if (is(element, "edge"))
        return add_edge(state, attributes);
    if (is(element, "graph")) {
        state->directed = strcmp(attribute(attributes, "edgedefault"), "directed") == 0;
    } else if (is(element, "key")) {
        note_key(state, attributes);
    } else if (is(element, "node")) {
        snprintf(state->id, sizeof state->id, "%s", attribute(attributes, "id"));
        state->label[0] = '\0';
        state->in_node = true;
    } else if (is(element, "data")) {
        state->data_depth = state->depth;
        state->in_label = state->in_node && *state->label_key &&
                          strcmp(attribute(attributes, "key"), state->label_key) == 0;
    }
    return TGR_OK;
}

static void record(reading *state, tgr_status status) {
    state->status = status;
    if (status != TGR_OK)
        XML_StopParser(state->parser, XML_FALSE);
}

/* New versions of Expat deprecate this call for a 64-bit one, which old versions lack. */
static void note_line(reading *state) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    state->text->line = XML_GetCurrentLineNumber(state->parser);
#pragma GCC diagnostic pop
}

static void on_start(void *context, const char *element, const char **attributes) {
    reading *state = context;
    state->depth++;
    note_line(state);
    if (state->status == TGR_OK)
        record(state, enter(state, element, attributes));
}

static void on_end(void *context, const char *element) {
    reading *state = context;
    if (state->depth-- == state->data_depth) {
        state->data_depth = 0;
        state->in_label = false;
    } else if (!state->data_depth && state->status == TGR_OK && is(element, "node")) {
        state->in_node = false;
        record(state,
               tgr_draft_declare(state->draft, state->text, state->id, state->label, state->error));
    }
}

static void on_text(void *context, const char *piece, int length) {
    reading *state = context;
    size_t used = state->in_label ? strlen(state->label) : 0;
    if (state->in_label)
        snprintf(state->label + used, sizeof state->label - used, "%.*s", length, piece);
}

static tgr_status parse(reading *state, tgr_source *source) {
    enum { BLOCK = 16 << 10 };
    char block[BLOCK];
    for (size_t total = 0, got = BLOCK; got == BLOCK; total += got) {
        TGR_TRY(tgr_source_read(source, block, BLOCK, &got, state->error));
        if (total + got > TGR_MOST_GRAPH_BYTES)
            return tgr_fail(state->error, TGR_INVALID, "%s is larger than the limit of %d MB",
                            state->text->path, TGR_MOST_GRAPH_BYTES >> 20);
        size_t start = 0;
        while (total == 0 && start < got && block[start] && strchr(" \t\r\n", block[start]))
            start++; /* XML allows no blanks above its declaration */
        if (XML_Parse(state->parser, block + start, (int)(got - start), got < BLOCK) ==
            XML_STATUS_OK)
            continue;
        TGR_TRY(state->status);
        note_line(state);
        return tgr_refuse_line(state->text, state->error, "bad XML: %s",
                               XML_ErrorString(XML_GetErrorCode(state->parser)));
    }
    return TGR_OK;
}

tgr_status tgr_read_graphml(tgr_source *source, tgr_graph_text *text, tgr_graph_draft *draft,
                            tgr_error *error) {
    reading state = {XML_ParserCreate(NULL), text, draft, .error = error};
    if (!state.parser)
        return tgr_no_memory(error);
    size_t first_edge = draft->edges.count;
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, on_start, on_end);
    XML_SetCharacterDataHandler(state.parser, on_text);
    tgr_status status = parse(&state, source);
    XML_ParserFree(state.parser);
    TGR_TRY(status);
    return tgr_draft_check_declared(draft, text, first_edge, error);
}
