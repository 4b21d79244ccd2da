/* The network handle: making one from edges, sharing it and asking about it. */
#include "network/network.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

tgr_network *tgr_network_new(const char *name) {
    tgr_network *network = tgr_zeros(1, sizeof *network);
    if (!network)
        return NULL;
    atomic_init(&network->references, 1);
    pthread_mutex_init(&network->lock, NULL);
    network->name = strdup(name);
    network->notes = tgr_notes_new();
    if (network->name && network->notes)
        return network;
    tgr_network_free(network);
    return NULL;
}

tgr_network *tgr_network_retain(tgr_network *network) {
    atomic_fetch_add(&network->references, 1);
    return network;
}

void tgr_network_free(tgr_network *network) {
    while (network && atomic_fetch_sub(&network->references, 1) == 1) {
        tgr_network *owner = network->owner;
        if (!owner) {
            tgr_graph_free(&network->graph);
            free(network->node_names);
        }
        for (int rule = 0; rule < TGR_RULE_COUNT; rule++)
            tgr_weights_free(network->cache[rule]);
        pthread_mutex_destroy(&network->lock);
        tgr_notes_free(network->notes);
        tgr_paths_release(&network->files);
        free(network->name);
        free(network->frames.first);
        free(network->frames.link);
        free(network->arrives);
        free(network->reverse);
        free(network->own_weights);
        free(network);
        network = owner;
    }
}

tgr_status tgr_network_finish(tgr_status status, tgr_network *made, tgr_network **network) {
    *network = status == TGR_OK ? made : NULL;
    if (status != TGR_OK)
        tgr_network_free(made);
    return status;
}

void tgr_network_borrow(tgr_network *network, tgr_network *owner) {
    network->owner = tgr_network_retain(owner);
    network->graph = owner->graph;
    network->node_names = owner->node_names;
    tgr_notes_extend(network->notes, owner->notes);
    tgr_paths_extend(&network->files, &owner->files);
}

/* Appends the edges from `begin` to `end` as the next frame. `seen` holds, for each link, the
 * number from 1 of the last frame that had it. */
static void add_frame(tgr_network *network, const int32_t *ends, size_t begin, size_t end,
                      bool directed, int32_t *seen) {
    tgr_frames *frames = &network->frames;
    size_t first = frames->first[frames->count], entries = first;
    int32_t frame = ++frames->count;
    for (size_t k = 2 * begin; k < 2 * end; k += directed ? 2 : 1) {
        size_t link = tgr_graph_find(&network->graph, ends[k ^ 1], ends[k]);
        if (link != TGR_NO_LINK && seen[link] != frame) {
            seen[link] = frame;
            network->arrives[link] = true;
            frames->link[entries++] = (uint32_t)link;
        }
    }
    frames->first[frame] = entries;
    for (size_t entry = first; entry < entries; entry++)
        network->directed |= seen[network->reverse[frames->link[entry]]] != frame;
}

tgr_status tgr_network_set_edges(tgr_network *network, int32_t nodes, const int32_t *ends,
                                 const size_t *frame_end, int32_t frames, bool directed,
                                 tgr_error *error) {
    size_t count = frame_end[frames - 1];
    TGR_TRY(tgr_graph_build(nodes, count, ends, &network->graph, error));
    if (frames == 1 && !directed)
        return TGR_OK;
    network->reverse = tgr_graph_reverse(&network->graph);
    network->frames.first = tgr_zeros((size_t)frames + 1, sizeof(size_t));
    network->frames.link = tgr_zeros(directed ? count : 2 * count, sizeof(uint32_t));
    int32_t *seen = tgr_zeros(tgr_graph_links(&network->graph), sizeof *seen);
    network->arrives = tgr_zeros(tgr_graph_links(&network->graph), sizeof(bool));
    bool room = network->arrives && network->reverse && network->frames.first &&
                network->frames.link && seen;
    for (int32_t f = 0; room && f < frames; f++)
        add_frame(network, ends, f ? frame_end[f - 1] : 0, frame_end[f], directed, seen);
    free(seen);
    if (frames == 1 && !network->directed) /* every link came with its opposite */
        network->frames.count = 0;
    return room ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_network_set_node_names(tgr_network *network, const char *const *names,
                                      tgr_error *error) {
    int32_t nodes = network->graph.nodes;
    size_t size = (size_t)nodes * sizeof(char *);
    for (int32_t i = 0; i < nodes; i++)
        size += strlen(names[i]) + 1;
    network->node_names = tgr_zeros(size, 1);
    if (!network->node_names)
        return tgr_no_memory(error);
    char *text = (char *)(network->node_names + nodes);
    for (int32_t i = 0; i < nodes; i++) {
        network->node_names[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    return TGR_OK;
}

tgr_status tgr_network_from_edges(int32_t nodes, size_t count, const int32_t *ends, bool directed,
                                  const char *const *names, tgr_network **network,
                                  tgr_error *error) {
    tgr_network *made = tgr_network_new("edges");
    if (!made)
        return tgr_no_memory(error);
    tgr_status status = tgr_network_set_edges(made, nodes, ends, &count, 1, directed, error);
    if (status == TGR_OK && names)
        status = tgr_network_set_node_names(made, names, error);
    return tgr_network_finish(status, made, network);
}

static tgr_status set_matchings(tgr_network *network, tgr_network *base, tgr_error *error) {
    if (base->directed || tgr_network_changes(base))
        return tgr_fail(error, TGR_INVALID, "%s: matchings need a fixed, undirected network",
                        network->name);
    if (base->graph.first)
        tgr_network_borrow(network, base);
    else
        TGR_TRY(tgr_graph_complete(base->graph.nodes, &network->graph, error));
    network->matching = true;
    network->unit = base->unit;
    network->reverse = tgr_graph_reverse(&network->graph);
    return network->reverse ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_network_matchings(const char *name, tgr_network *base, tgr_network **network,
                                 tgr_error *error) {
    tgr_network *made = tgr_network_new(name);
    if (!made)
        return tgr_no_memory(error);
    return tgr_network_finish(set_matchings(made, base, error), made, network);
}

int32_t tgr_network_nodes(const tgr_network *network) {
    return network->graph.nodes;
}

const char *tgr_network_name(const tgr_network *network) {
    return network->name;
}

const char *tgr_network_node_name(const tgr_network *network, int32_t node) {
    bool named = network->node_names && node >= 0 && node < network->graph.nodes;
    return named ? network->node_names[node] : NULL;
}

bool tgr_network_directed(const tgr_network *network) {
    return network->directed;
}
