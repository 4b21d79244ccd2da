/* What a network is made of. Its constructor fills it in; after that only the cache changes. */
#ifndef TGR_NETWORK_NETWORK_H
#define TGR_NETWORK_NETWORK_H

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/notes.h"
#include "base/paths.h"
#include "network/graph.h"
#include "network/weights.h"
#include "trackgrad/network.h"

/* The links along which something arrives, in each iteration of a cycle. A fixed directed network
 * has one frame, and a fixed undirected one has none. */
typedef struct {
    int32_t count;
    size_t *first;  /* frame f has the entries first[f] to first[f + 1] */
    uint32_t *link; /* per entry, the link at the receiving end */
} tgr_frames;

struct tgr_network {
    atomic_int references;
    char *name;
    tgr_notes *notes; /* remarks from its making, for the user */
    tgr_paths files;  /* that it was read from */

    tgr_graph graph;    /* every pair that is ever linked; a complete graph may have no lists */
    char **node_names;  /* one block, with the text after the pointers; or NULL */
    tgr_network *owner; /* if not NULL, the two above are borrowed from it */

    tgr_frames frames;
    bool directed;
    bool *arrives;     /* with frames: per link, whether any frame has it */
    bool matching;     /* each iteration uses a random matching of the graph */
    uint32_t *reverse; /* see tgr_graph_reverse; present with frames and matchings */

    /* Weights that came with the network: per link, per entry of its frames if it has some, or as
     * tgr_mixing's `uniform`. */
    double *own_weights, own_uniform;

    /* Closed forms. With a weight of 1 on every edge, the spectrum is `unit` if its top is
     * positive. `grid_rows` is positive for a grid. */
    tgr_spectrum unit;
    int32_t grid_rows;
    bool edges_alike; /* a symmetry of the graph takes any edge to any other */

    pthread_mutex_t lock; /* guards the cache */
    tgr_weights *cache[TGR_RULE_COUNT];
};

/* An empty network. NULL if memory is short. */
tgr_network *tgr_network_new(const char *name);

/* Ends a constructor: hands over `made` if `status` is TGR_OK, and frees it otherwise. */
tgr_status tgr_network_finish(tgr_status status, tgr_network *made, tgr_network **network);

/* Lets an empty network use the graph, node names, notes and files of `owner`. */
void tgr_network_borrow(tgr_network *network, tgr_network *owner);

/* Sets the graph and frames from edges, of which frame f has those up to frame_end[f]. */
tgr_status tgr_network_set_edges(tgr_network *network, int32_t nodes, const int32_t *ends,
                                 const size_t *frame_end, int32_t frames, bool directed,
                                 tgr_error *error);

/* Copies a name for every node. */
tgr_status tgr_network_set_node_names(tgr_network *network, const char *const *names,
                                      tgr_error *error);

/* Makes the network of random matchings in `base`. */
tgr_status tgr_network_matchings(const char *name, tgr_network *base, tgr_network **network,
                                 tgr_error *error);

static inline bool tgr_network_changes(const tgr_network *network) {
    return network->matching || network->frames.count > 1;
}

#endif
