/* Streams the nodes' state through a small window, so that no rank holds a second copy. */
#include "checkpoint/checkpoint_rows.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/messages.h"

enum { WINDOW_BYTES = 1 << 20 };

/* The rank that runs a node, and the node's index there. */
typedef struct {
    int32_t rank, local;
} home;

typedef struct {
    const tgr_checkpoint *checkpoint;
    bool writing;
    home *homes; /* of the file's nodes, in its order */
    size_t count, node_bytes;
    char *window;
    size_t start, end; /* the bytes of the state that are in the window */
} stream;

/* Where each of the file's nodes lives. `homes` has room for all the network's nodes. */
static tgr_status find_homes(stream *s, tgr_error *error) {
    const tgr_checkpoint *checkpoint = s->checkpoint;
    tgr_group *sharers = checkpoint->per_rank ? NULL : checkpoint->group;
    char *all = NULL;
    size_t *offsets = NULL;
    TGR_TRY(tgr_group_allgather(sharers, checkpoint->local_node,
                                (size_t)checkpoint->local_count * sizeof(int32_t), &all, &offsets,
                                error));
    for (int32_t node = 0; node < checkpoint->nodes; node++)
        s->homes[node].rank = -1;
    for (int rank = 0; rank < tgr_group_size(sharers); rank++) {
        const int32_t *nodes = (const int32_t *)(all + offsets[rank]);
        size_t count = (offsets[rank + 1] - offsets[rank]) / sizeof *nodes;
        for (size_t local = 0; local < count; local++)
            s->homes[nodes[local]] = (home){rank, (int32_t)local};
    }
    for (int32_t node = 0; node < checkpoint->nodes; node++)
        if (s->homes[node].rank >= 0)
            s->homes[s->count++] = s->homes[node];
    free(all);
    free(offsets);
    return TGR_OK;
}

/* Copies this rank's part of the window from or to its rows. */
static void copy_own(const stream *s, int rank) {
    const tgr_checkpoint *checkpoint = s->checkpoint;
    size_t row_bytes = checkpoint->row_bytes, variables = (size_t)checkpoint->variables;
    for (size_t at = s->start, bytes = 0; at < s->end; at += bytes) {
        size_t row = at / row_bytes, within = at % row_bytes;
        bytes = TGR_MIN(row_bytes - within, s->end - at);
        home place = s->homes[row / variables];
        if (place.rank != rank)
            continue;
        char *held = checkpoint->row(checkpoint->context, (int)(row % variables), place.local);
        char *stored = s->window + (at - s->start);
        memcpy(s->writing ? stored : held + within, s->writing ? held + within : stored, bytes);
    }
}

/* Moves the other ranks' parts of the window to or from rank 0, a run of nodes at a time. */
static tgr_status relay(const stream *s, tgr_group *group, tgr_error *error) {
    group->call++;
    for (size_t at = s->start, end = 0; at < s->end; at = end) {
        size_t node = at / s->node_bytes;
        int owner = s->homes[node].rank;
        do
            end = ++node * s->node_bytes;
        while (end < s->end && s->homes[node].rank == owner);
        end = TGR_MIN(end, s->end);
        if (owner == 0 || (group->rank != 0 && group->rank != owner))
            continue;
        int peer = group->rank == 0 ? owner : 0;
        char *part = s->window + (at - s->start);
        if (s->writing == (peer == 0)) {
            tgr_batch_send(group, &group->batch, peer, TGR_TAG_FILE, part, end - at);
        } else {
            tgr_batch_receive(group, &group->batch, peer, TGR_TAG_FILE, part, end - at);
        }
    }
    return tgr_batch_wait(group, &group->batch, error);
}

static tgr_status slide_window(stream *s, tgr_checkpoint_file *file, tgr_error *error) {
    tgr_group *sharers = s->checkpoint->per_rank ? NULL : s->checkpoint->group;
    int rank = tgr_group_rank(sharers);
    size_t total = s->count * s->node_bytes;
    for (s->start = 0; s->start < total; s->start = s->end) {
        s->end = TGR_MIN(s->start + WINDOW_BYTES, total);
        if (s->writing)
            copy_own(s, rank);
        else if (rank == 0)
            tgr_checkpoint_get(file, s->window, s->end - s->start);
        if (sharers)
            TGR_TRY(relay(s, sharers, error));
        if (!s->writing)
            copy_own(s, rank);
        else if (rank == 0)
            tgr_checkpoint_put(file, s->window, s->end - s->start);
    }
    return TGR_OK;
}

tgr_status tgr_checkpoint_stream_rows(const tgr_checkpoint *checkpoint, tgr_checkpoint_file *file,
                                      bool writing, tgr_error *error) {
    stream s = {.checkpoint = checkpoint,
                .writing = writing,
                .homes = tgr_zeros((size_t)checkpoint->nodes, sizeof *s.homes),
                .node_bytes = (size_t)checkpoint->variables * checkpoint->row_bytes};
    s.window = tgr_zeros(TGR_MIN(s.node_bytes * (size_t)checkpoint->nodes, WINDOW_BYTES), 1);
    tgr_status status = tgr_group_allocated(checkpoint->group, s.homes && s.window, error);
    if (status == TGR_OK)
        status = find_homes(&s, error);
    if (status == TGR_OK)
        status = slide_window(&s, file, error);
    free(s.homes);
    free(s.window);
    return status;
}
