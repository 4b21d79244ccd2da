/* Collecting nodes by their ids, and giving them the numbers that users expect. */
#include "io/graph_draft.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"

typedef struct {
    char text[24];
} numeral;

void tgr_draft_free(tgr_graph_draft *draft) {
    free(draft->nodes);
    tgr_words_release(&draft->spellings);
    free(draft->meanings);
    tgr_words_release(&draft->labels);
    free(draft->edges.ends);
}

static const char *write_numeral(int64_t value, numeral *room) {
    snprintf(room->text, sizeof room->text, "%" PRId64, value);
    return room->text;
}

/* NumPy and pandas write the id 3 as 3.000e+00 or 3.0. */
static const char *plain_id(const char *id, numeral *room) {
    int64_t value = 0;
    return strpbrk(id, ".+") && tgr_field_integer(id, &value) ? write_numeral(value, room) : id;
}

static const char *id_of(const tgr_graph_draft *draft, size_t node) {
    return tgr_words_at(&draft->spellings, draft->nodes[node].id);
}

static const char *label_of(const tgr_graph_draft *draft, size_t node) {
    uint32_t label = draft->nodes[node].label;
    return label ? tgr_words_at(&draft->labels, label - 1) : id_of(draft, node);
}

int32_t tgr_draft_find(const tgr_graph_draft *draft, const char *id) {
    numeral room;
    id = plain_id(id, &room);
    size_t word = tgr_words_find(&draft->spellings, id, strlen(id));
    return word == TGR_NO_WORD || draft->meanings[word].key_only ? -1 : draft->meanings[word].node;
}

/* The number of a spelling, which is given to `node` if it is new. TGR_NO_WORD means no memory. */
static size_t claim_spelling(tgr_graph_draft *draft, const char *text, size_t node) {
    size_t known = draft->spellings.count;
    if (!tgr_reserve(&draft->meanings, &draft->meaning_capacity, known + 1,
                     sizeof *draft->meanings))
        return TGR_NO_WORD;
    size_t word = tgr_words_add(&draft->spellings, text, strlen(text));
    if (word == known)
        draft->meanings[word] = (tgr_draft_meaning){(uint32_t)node, true};
    return word;
}

static bool add_node(tgr_graph_draft *draft, size_t word, size_t line) {
    if (!tgr_reserve(&draft->nodes, &draft->node_capacity, draft->node_count + 1,
                     sizeof *draft->nodes))
        return false;
    int64_t value = 0;
    draft->named |= !tgr_field_integer(tgr_words_at(&draft->spellings, word), &value);
    draft->lowest = draft->node_count ? TGR_MIN(draft->lowest, value) : value;
    draft->highest = draft->node_count ? TGR_MAX(draft->highest, value) : value;
    draft->nodes[draft->node_count++] =
        (tgr_draft_node){.id = (uint32_t)word, .mentioned = (uint32_t)line};
    return true;
}

static char *key_of(const tgr_graph_draft *draft, const char *id) {
    char *key = draft->any_case ? tgr_name_key(id, strlen(id), TGR_ANY_CASE) : NULL;
    if (key && strlen(key) > TGR_LONGEST_CODE)
        return key;
    free(key);
    return tgr_name_key(id, strlen(id), TGR_EXACT_CASE);
}

/* Gives a new spelling to the node that has its key, or else to a new node. */
static bool add_spelling(tgr_graph_draft *draft, const char *id, size_t line, int32_t *node) {
    char *made = tgr_is_digits(id) ? NULL : key_of(draft, id);
    const char *key = tgr_is_digits(id) ? id : made;
    size_t word = key ? claim_spelling(draft, key, draft->node_count) : TGR_NO_WORD;
    if (word != TGR_NO_WORD)
        word = claim_spelling(draft, id, draft->meanings[word].node);
    free(made);
    if (word == TGR_NO_WORD)
        return false;
    draft->meanings[word].key_only = false;
    *node = draft->meanings[word].node;
    return (size_t)*node < draft->node_count || add_node(draft, word, line);
}

static bool differ_in_case(const char *one, const char *other) {
    char *keys[] = {tgr_name_key(one, strlen(one), TGR_EXACT_CASE),
                    tgr_name_key(other, strlen(other), TGR_EXACT_CASE)};
    bool differ = keys[0] && keys[1] && strcmp(keys[0], keys[1]) != 0;
    free(keys[0]);
    free(keys[1]);
    return differ;
}

/* The node of this id, which is added if it is new. */
static tgr_status node_of(tgr_graph_draft *draft, const tgr_graph_text *text, const char *id,
                          int32_t *node, tgr_error *error) {
    *node = tgr_draft_find(draft, id);
    if (*node >= 0)
        return TGR_OK;
    if (!*id || strlen(id) > TGR_MOST_ID_BYTES)
        return tgr_refuse_line(text, error, "a node's id must have 1 to %d bytes",
                               TGR_MOST_ID_BYTES);
    numeral room;
    size_t known = draft->node_count;
    if (!add_spelling(draft, plain_id(id, &room), text->line, node))
        return tgr_no_memory(error);
    if (draft->node_count > TGR_MOST_NODES)
        return tgr_refuse_line(text, error, "past the limit of %d nodes", TGR_MOST_NODES);
    const char *first = id_of(draft, *node);
    if ((size_t)*node < known && !draft->noted_case && differ_in_case(first, id)) {
        draft->noted_case = true;
        tgr_note(draft->notes,
                 "%s, line %zu: '%s' was read as the node '%s'. To keep apart names that differ "
                 "only in case, give --exact-node-case",
                 text->path, text->line, id, first);
    }
    return TGR_OK;
}

tgr_status tgr_draft_add_node(tgr_graph_draft *draft, const tgr_graph_text *text, const char *id,
                              tgr_error *error) {
    return node_of(draft, text, id, &(int32_t){0}, error);
}

tgr_status tgr_draft_number(tgr_graph_draft *draft, const tgr_graph_text *text, int64_t first,
                            int64_t last, tgr_error *error) {
    for (int64_t value = first; value <= last; value++) {
        numeral room;
        TGR_TRY(tgr_draft_add_node(draft, text, write_numeral(value, &room), error));
    }
    return TGR_OK;
}

tgr_status tgr_draft_declare(tgr_graph_draft *draft, const tgr_graph_text *text, const char *id,
                             const char *label, tgr_error *error) {
    int32_t node = 0;
    TGR_TRY(node_of(draft, text, id, &node, error));
    if (draft->nodes[node].declared)
        return tgr_refuse_line(text, error, "the node '%.60s' is declared twice", id);
    draft->nodes[node].declared = ++draft->declarations;
    if (!label || !*label || !tgr_is_utf8(label, strlen(label)))
        return TGR_OK;
    size_t word = tgr_words_add(&draft->labels, label, strlen(label));
    draft->nodes[node].label = (uint32_t)word + 1;
    return word == TGR_NO_WORD ? tgr_no_memory(error) : TGR_OK;
}

tgr_status tgr_draft_check_declared(tgr_graph_draft *draft, tgr_graph_text *text, size_t first_edge,
                                    tgr_error *error) {
    for (size_t k = 2 * first_edge; k < 2 * draft->edges.count; k++) {
        const tgr_draft_node *node = &draft->nodes[draft->edges.ends[k]];
        text->line = node->mentioned;
        if (!node->declared)
            return tgr_refuse_line(text, error, "an edge names '%.60s', which is not a node",
                                   id_of(draft, draft->edges.ends[k]));
    }
    return TGR_OK;
}

tgr_status tgr_draft_edge(tgr_graph_draft *draft, const tgr_graph_text *text, const char *from,
                          const char *to, bool two_way, tgr_error *error) {
    int32_t sender = 0, receiver = 0;
    TGR_TRY(node_of(draft, text, from, &sender, error));
    TGR_TRY(node_of(draft, text, to, &receiver, error));
    if (sender == receiver && strcmp(from, to) != 0 && !tgr_field_integer(from, &(int64_t){0}) &&
        differ_in_case(from, to))
        return tgr_refuse_line(
            text, error,
            "the edge joins two spellings of '%.60s'. If they are two nodes, give "
            "--exact-node-case",
            from);
    tgr_edges_add(&draft->edges, sender, receiver);
    if (two_way && draft->one_way)
        tgr_edges_add(&draft->edges, receiver, sender);
    return tgr_edges_check(&draft->edges, error);
}

typedef struct {
    const char *id;
    int64_t value; /* INT64_MAX unless the id is a number */
    int32_t node;
} sort_key;

/* Numbers come first, by value. Names follow in natural order: node2 before node10. */
static int compare_ids(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    return a->value == b->value ? strverscmp(a->id, b->id) : (a->value > b->value ? 1 : -1);
}

/* Renumbers the edges' ends and lists the labels. Returns whether the labels say anything more
 * than the numbers. `keys` and `numbers` are room for one item per node. */
static bool renumber(tgr_graph_draft *draft, sort_key *keys, int32_t *numbers,
                     const char **labels) {
    bool numeric = true, declared = true, named = false;
    for (size_t node = 0; node < draft->node_count; node++) {
        sort_key *key = &keys[node];
        *key = (sort_key){id_of(draft, node), 0, (int32_t)node};
        if (!tgr_field_integer(key->id, &key->value))
            key->value = INT64_MAX;
        numeric &= key->value != INT64_MAX;
        declared &= draft->nodes[node].declared > 0;
    }
    for (size_t node = 0; declared && !numeric && node < draft->node_count; node++)
        keys[node].value = draft->nodes[node].declared; /* a list of names keeps its order */
    qsort(keys, draft->node_count, sizeof *keys, compare_ids);
    for (size_t i = 0; i < draft->node_count; i++) {
        numbers[keys[i].node] = (int32_t)i;
        labels[i] = label_of(draft, keys[i].node);
        named |= keys[i].value != (int64_t)i || strcmp(labels[i], keys[i].id) != 0;
    }
    for (size_t k = 0; k < 2 * draft->edges.count; k++)
        draft->edges.ends[k] = numbers[draft->edges.ends[k]];
    return named;
}

tgr_status tgr_draft_finish(tgr_graph_draft *draft, const size_t *frame_end, int32_t frames,
                            tgr_network *network, tgr_error *error) {
    sort_key *keys = tgr_zeros(draft->node_count, sizeof *keys);
    int32_t *numbers = tgr_zeros(draft->node_count, sizeof *numbers);
    const char **labels = tgr_zeros(draft->node_count, sizeof *labels);
    tgr_status status = keys && numbers && labels ? TGR_OK : tgr_no_memory(error);
    bool named = status == TGR_OK && renumber(draft, keys, numbers, labels);
    free(keys);
    free(numbers);
    if (status == TGR_OK)
        status = tgr_network_set_edges(network, (int32_t)draft->node_count, draft->edges.ends,
                                       frame_end, frames, draft->one_way, error);
    if (status == TGR_OK && named)
        status = tgr_network_set_node_names(network, labels, error);
    free(labels);
    return status;
}
