/* Places nodes on ranks: in runs of consecutive numbers, or by METIS if that cuts fewer links. */
#include "exchange/placement.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/collectives.h"
#include "comm/messages.h"

/* With fewer, METIS can run out of nodes to divide, and then prints a warning. */
enum { LEAST_NODES_PER_RANK = 4 };

/* The rank of the node at `position` when all are dealt in even runs. */
static int32_t rank_at(int32_t position, int32_t nodes, int ranks) {
    return nodes <= ranks ? position : (int32_t)((int64_t)position * ranks / nodes);
}

static size_t count_cut_links(const tgr_mixing *mixing, const int32_t *owner) {
    size_t ends = 0;
    for (int32_t i = 0; i < mixing->nodes; i++)
        for (size_t k = mixing->first[i]; k < mixing->first[i + 1]; k++)
            ends += owner[i] != owner[mixing->neighbour[k]];
    return ends / 2;
}

/* METIS's parts are only about equal, and all ranks wait for the largest. So line the nodes up part
 * by part, and deal them again in even runs. `position` has room for ranks + 1 zeros. */
static void even_out(int32_t *part, int32_t nodes, int ranks, int32_t *position) {
    for (int32_t i = 0; i < nodes; i++)
        position[part[i] + 1]++;
    for (int rank = 0; rank < ranks; rank++)
        position[rank + 1] += position[rank];
    for (int32_t i = 0; i < nodes; i++)
        part[i] = rank_at(position[part[i]]++, nodes, ranks);
}

/* A placement that cuts fewer than `links`, to free; NULL if none was found. */
static int32_t *find_better(const tgr_mixing *mixing, const tgr_group *group, size_t links) {
    int32_t nodes = mixing->nodes;
    int32_t *part = tgr_zeros((size_t)nodes + (size_t)group->size + 1, sizeof *part);
    if (part &&
        group->transport->partition(nodes, mixing->first, mixing->neighbour, group->size, part)) {
        even_out(part, nodes, group->size, part + nodes);
        if (count_cut_links(mixing, part) < links)
            return part;
    }
    free(part);
    return NULL;
}

/* Rank 0 decides for all, since hosts may have different builds of METIS. */
static tgr_status improve(const tgr_mixing *mixing, tgr_group *group, int32_t *owner,
                          tgr_error *error) {
    size_t links = count_cut_links(mixing, owner);
    if (links <= (size_t)group->size) /* as few as a ring's */
        return TGR_OK;
    int32_t *better = group->rank == 0 ? find_better(mixing, group, links) : NULL;
    size_t bytes = (size_t)mixing->nodes * sizeof *owner;
    if (better)
        memcpy(owner, better, bytes);
    free(better);
    return tgr_group_broadcast(group, owner, bytes, error);
}

tgr_status tgr_place_nodes(const tgr_mixing *mixing, tgr_group *group, int32_t **owner,
                           tgr_error *error) {
    int32_t nodes = mixing->nodes, *ranks = *owner = tgr_zeros((size_t)nodes, sizeof **owner);
    TGR_TRY(tgr_group_allocated(group, ranks, error));
    for (int32_t i = 0; i < nodes; i++)
        ranks[i] = rank_at(i, nodes, group->size);
    if (mixing->uniform > 0 || nodes / group->size < LEAST_NODES_PER_RANK)
        return TGR_OK;
    return improve(mixing, group, ranks, error);
}
