/* Networks that cycle through symmetric mixing matrices. */
#include "network/sequence.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "network/analysis.h"

enum { MOST_MEMBERS = 100000 };

tgr_status tgr_network_set_weighted_frames(tgr_network *network, const tgr_entries *edges,
                                           const size_t *frame_end, int32_t frames,
                                           tgr_error *error) {
    const int32_t *ends = edges->places.ends;
    TGR_TRY(tgr_edges_check(&edges->places, error));
    TGR_TRY(tgr_network_set_edges(network, edges->size, ends, frame_end, frames, false, error));
    network->own_weights = tgr_zeros(2 * edges->places.count, sizeof(double));
    if (!network->own_weights)
        return tgr_no_memory(error);
    /* An edge gives a frame two entries in a row. A single frame is a fixed network, with links. */
    for (size_t k = 0; k < 2 * edges->places.count; k++)
        network
            ->own_weights[frames > 1 ? k : tgr_graph_find(&network->graph, ends[k], ends[k ^ 1])] =
            edges->values[k / 2];
    return TGR_OK;
}

static void add_upper_entry(void *edges, int32_t row, int32_t column, double value) {
    if (row < column)
        tgr_entries_add(edges, row, column, value);
}

static tgr_status add_member(tgr_network *member, size_t place, tgr_entries *edges,
                             tgr_network *network, tgr_error *error) {
    if (member->directed || tgr_network_changes(member))
        return tgr_fail(error, TGR_INVALID,
                        "a sequence takes fixed, undirected networks, which number %zu, %s, is not",
                        place + 1, member->name);
    if (member->graph.nodes != edges->size)
        return tgr_fail(error, TGR_INVALID,
                        "number %zu of the sequence, %s, has %d nodes, but the first has %d",
                        place + 1, member->name, member->graph.nodes, edges->size);
    tgr_paths_extend(&network->files, &member->files);
    tgr_notes_extend(network->notes, member->notes);
    tgr_mixing *mixing = NULL;
    TGR_TRY(tgr_mixing_describe(member, NULL, NULL, &mixing, error));
    tgr_status status = tgr_mixing_entries(mixing, add_upper_entry, edges, error);
    tgr_mixing_free(mixing);
    return status == TGR_OK ? tgr_edges_check(&edges->places, error) : status;
}

/* Nodes are matched by their numbers, so names that disagree mean a mistake. */
static tgr_status check_names(const tgr_network *first, const tgr_network *member, size_t place,
                              tgr_error *error) {
    for (int32_t i = 0; first->node_names && member->node_names && i < first->graph.nodes; i++)
        if (strcmp(first->node_names[i], member->node_names[i]) != 0)
            return tgr_fail(error, TGR_INVALID,
                            "number %zu of the sequence has the node '%.100s' where the first has "
                            "'%.100s': all need the same nodes in the same order",
                            place + 1, member->node_names[i], first->node_names[i]);
    return TGR_OK;
}

static tgr_status join(size_t count, tgr_network *const *members, size_t *frame_end,
                       tgr_entries *edges, tgr_network *network, tgr_error *error) {
    for (size_t frame = 0; frame < count; frame++) {
        size_t place = (frame + count - 1) % count;
        TGR_TRY(add_member(members[place], place, edges, network, error));
        TGR_TRY(check_names(members[0], members[place], place, error));
        frame_end[frame] = edges->places.count;
    }
    TGR_TRY(tgr_network_set_weighted_frames(network, edges, frame_end, (int32_t)count, error));
    const char *const *names = (const char *const *)members[0]->node_names;
    return names ? tgr_network_set_node_names(network, names, error) : TGR_OK;
}

tgr_status tgr_join_networks(const char *name, size_t count, tgr_network *const *members,
                             tgr_network **network, tgr_error *error) {
    *network = NULL;
    if (count < 1 || count > MOST_MEMBERS)
        return tgr_fail(error, TGR_INVALID, "a sequence takes 1 to %d networks", MOST_MEMBERS);
    tgr_network *made = tgr_network_new(name);
    size_t *frame_end = tgr_zeros(count, sizeof *frame_end);
    tgr_entries edges = {.size = members[0]->graph.nodes};
    tgr_status status = made && frame_end ? join(count, members, frame_end, &edges, made, error)
                                          : tgr_no_memory(error);
    tgr_entries_free(&edges);
    free(frame_end);
    return tgr_network_finish(status, made, network);
}

tgr_status tgr_network_from_sequence(size_t count, tgr_network *const *members,
                                     tgr_network **network, tgr_error *error) {
    return tgr_join_networks("sequence", count, members, network, error);
}
