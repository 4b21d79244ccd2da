/* Collecting nodes by their ids, and giving them the numbers that users expect. */
#include "io/graph_draft.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/unicode.h"

typedef struct {
    char text[24];
} numeral;

void tgr_draft_free(tgr_graph_draft *draft) {
    free(draft->nodes);
    free(draft->text);
    free(draft->slots);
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

/* The slot that holds the text, or the empty one where it belongs. */
static tgr_draft_slot *slot_of(const tgr_graph_draft *draft, const char *text) {
    size_t mask = draft->slot_count - 1, slot = XXH3_64bits(text, strlen(text)) & mask;
    while (draft->slots[slot].node && strcmp(draft->text + draft->slots[slot].text, text) != 0)
        slot = (slot + 1) & mask;
    return &draft->slots[slot];
}

int32_t tgr_draft_find(const tgr_graph_draft *draft, const char *id) {
    numeral room;
    const tgr_draft_slot *slot = draft->slots ? slot_of(draft, plain_id(id, &room)) : NULL;
    return slot && !slot->key_only ? (int32_t)slot->node - 1 : -1;
}

/* Makes room for a spelling and its key. */
static bool grow_table(tgr_graph_draft *draft) {
    size_t count = draft->slot_count;
    if (2 * draft->slots_used < count)
        return true;
    tgr_draft_slot *old = draft->slots, *slots = tgr_zeros(TGR_MAX(4 * count, 64), sizeof *slots);
    if (!slots)
        return false;
    draft->slots = slots;
    draft->slot_count = TGR_MAX(4 * count, 64);
    for (size_t k = 0; k < count; k++)
        if (old[k].node)
            *slot_of(draft, draft->text + old[k].text) = old[k];
    free(old);
    return true;
}

static bool keep_text(tgr_graph_draft *draft, const char *text, uint32_t *place) {
    size_t size = strlen(text) + 1;
    if (draft->text_size + size > UINT32_MAX ||
        !tgr_reserve(&draft->text, &draft->text_capacity, draft->text_size + size, 1))
        return false;
    *place = (uint32_t)draft->text_size;
    memcpy(draft->text + *place, text, size);
    draft->text_size += size;
    return true;
}

/* The slot of a text, which is given to `node` if it is new. NULL means no memory. */
static tgr_draft_slot *claim_slot(tgr_graph_draft *draft, const char *text, size_t node) {
    tgr_draft_slot *slot = slot_of(draft, text);
    if (slot->node)
        return slot;
    if (!keep_text(draft, text, &slot->text))
        return NULL;
    slot->node = (uint32_t)node + 1;
    slot->key_only = true;
    draft->slots_used++;
    return slot;
}

static bool add_node(tgr_graph_draft *draft, uint32_t place, size_t line) {
    if (!tgr_reserve(&draft->nodes, &draft->node_capacity, draft->node_count + 1,
                     sizeof *draft->nodes))
        return false;
    int64_t value = 0;
    draft->named |= !tgr_field_integer(draft->text + place, &value);
    draft->lowest = draft->node_count ? TGR_MIN(draft->lowest, value) : value;
    draft->highest = draft->node_count ? TGR_MAX(draft->highest, value) : value;
    draft->nodes[draft->node_count++] = (tgr_draft_node){place, place, (uint32_t)line, 0};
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
    tgr_draft_slot *slot =
        key && grow_table(draft) ? claim_slot(draft, key, draft->node_count) : NULL;
    if (slot)
        slot = claim_slot(draft, id, slot->node - 1U);
    free(made);
    if (!slot)
        return false;
    slot->key_only = false;
    *node = (int32_t)slot->node - 1;
    return (size_t)*node < draft->node_count || add_node(draft, slot->text, line);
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
    const char *first = draft->text + draft->nodes[*node].id;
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
    if (label && *label && tgr_is_utf8(label, strlen(label)) &&
        !keep_text(draft, label, &draft->nodes[node].label))
        return tgr_no_memory(error);
    return TGR_OK;
}

tgr_status tgr_draft_check_declared(tgr_graph_draft *draft, tgr_graph_text *text, size_t first_edge,
                                    tgr_error *error) {
    for (size_t k = 2 * first_edge; k < 2 * draft->edges.count; k++) {
        const tgr_draft_node *node = &draft->nodes[draft->edges.ends[k]];
        text->line = node->mentioned;
        if (!node->declared)
            return tgr_refuse_line(text, error, "an edge names '%.60s', which is not a node",
                                   draft->text + node->id);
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
        *key = (sort_key){draft->text + draft->nodes[node].id, 0, (int32_t)node};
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
        labels[i] = draft->text + draft->nodes[keys[i].node].label;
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
