/* The spanning tree along which a sum over all nodes travels. */
#include "network/tree.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"

/* Up to this many nodes times links, every node is tried as the root. */
static const double EXHAUSTIVE_WORK = 1e6;

typedef enum { EITHER_WAY, TOWARDS_ROOT, FROM_ROOT } direction;

typedef struct {
    const tgr_mixing *mixing;
    int32_t *depth, *queue;
} search;

/* Whether a message goes from node `from` to node `to`, which are neighbours. */
static bool carries(const tgr_mixing *mixing, int32_t from, int32_t to) {
    return mixing->weights.pull[tgr_mixing_link(mixing, to, from)] > 0;
}

/* Breadth first. Returns a farthest node. */
static int32_t spread(const search *s, int32_t root, direction way) {
    const tgr_mixing *mixing = s->mixing;
    for (int32_t i = 0; i < mixing->nodes; i++)
        s->depth[i] = -1;
    s->depth[root] = 0;
    s->queue[0] = root;
    int32_t count = 1;
    for (int32_t next = 0; next < count; next++) {
        int32_t node = s->queue[next];
        for (size_t link = mixing->first[node]; link < mixing->first[node + 1]; link++) {
            int32_t other = mixing->neighbour[link];
            if (s->depth[other] >= 0 || (way == TOWARDS_ROOT && !carries(mixing, other, node)) ||
                (way == FROM_ROOT && !carries(mixing, node, other)))
                continue;
            s->depth[other] = s->depth[node] + 1;
            s->queue[count++] = other;
        }
    }
    return s->queue[count - 1];
}

static double hops_through(const search *s, int32_t root) {
    if (s->mixing->symmetric)
        return 2.0 * s->depth[spread(s, root, EITHER_WAY)];
    double inwards = s->depth[spread(s, root, TOWARDS_ROOT)];
    return inwards + s->depth[spread(s, root, FROM_ROOT)];
}

/* The middle of a long shortest path, which in a tree is the centre. */
static int32_t central_node(const search *s) {
    const tgr_mixing *mixing = s->mixing;
    int32_t node = spread(s, spread(s, 0, EITHER_WAY), EITHER_WAY);
    for (int32_t middle = s->depth[node] / 2; s->depth[node] > middle;) {
        size_t link = mixing->first[node];
        while (s->depth[mixing->neighbour[link]] != s->depth[node] - 1)
            link++;
        node = mixing->neighbour[link];
    }
    return node;
}

tgr_status tgr_hops_of_sum(const tgr_mixing *mixing, double *hops, tgr_error *error) {
    *hops = mixing->nodes > 1 ? 2 : 0;
    if (mixing->nodes == 1 || mixing->uniform > 0)
        return TGR_OK;
    search s = {mixing, tgr_aligned(2 * (size_t)mixing->nodes, sizeof(int32_t)), NULL};
    if (!s.depth)
        return tgr_no_memory(error);
    s.queue = s.depth + mixing->nodes;
    *hops = hops_through(&s, central_node(&s));
    bool small = (double)mixing->nodes * (double)mixing->first[mixing->nodes] <= EXHAUSTIVE_WORK;
    for (int32_t root = 0; small && root < mixing->nodes; root++)
        *hops = fmin(*hops, hops_through(&s, root));
    free(s.depth);
    return TGR_OK;
}
