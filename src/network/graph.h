/* Undirected graphs as sorted neighbour lists. An edge is two links, one listed at each end. */
#ifndef TGR_NETWORK_GRAPH_H
#define TGR_NETWORK_GRAPH_H

#include "trackgrad/status.h"

enum { TGR_MOST_NODES = 10000000, TGR_MOST_EDGES = 50000000 };

#define TGR_NO_LINK SIZE_MAX

/* Edges as they were found, with any duplicates and self-loops. Adding to a list cannot fail on the
 * spot: the failure is kept, for tgr_edges_check. */
typedef struct {
    int32_t *ends; /* two per edge: from, to */
    size_t count, capacity;
    tgr_status status;
} tgr_edges;

typedef struct {
    int32_t nodes;
    size_t *first; /* node i's links are first[i] to first[i + 1] */
    int32_t *neighbour;
} tgr_graph;

/* Refuses a size beyond the limits. */
tgr_status tgr_check_size(double nodes, double edges, tgr_error *error);

void tgr_edges_add(tgr_edges *edges, int32_t from, int32_t to);
tgr_status tgr_edges_check(const tgr_edges *edges, tgr_error *error);

/* Merges duplicates and both directions, and drops self-loops. Free the graph even on failure. */
tgr_status tgr_graph_build(int32_t nodes, size_t count, const int32_t *ends, tgr_graph *graph,
                           tgr_error *error);
tgr_status tgr_graph_complete(int32_t nodes, tgr_graph *graph, tgr_error *error);
void tgr_graph_free(tgr_graph *graph);

static inline size_t tgr_graph_links(const tgr_graph *graph) {
    return graph->first[graph->nodes];
}

static inline int32_t tgr_graph_degree(const tgr_graph *graph, int32_t node) {
    return (int32_t)(graph->first[node + 1] - graph->first[node]);
}

/* A graph without lists is complete. */
static inline bool tgr_graph_is_complete(const tgr_graph *graph) {
    return !graph->first ||
           tgr_graph_links(graph) == (size_t)graph->nodes * (size_t)(graph->nodes - 1);
}

/* The link that `node` lists for `neighbour`, or TGR_NO_LINK. */
size_t tgr_graph_find(const tgr_graph *graph, int32_t node, int32_t neighbour);

/* For each link, the same edge's link at the other end. NULL if memory is short. */
uint32_t *tgr_graph_reverse(const tgr_graph *graph);

/* Counts connected components. With `weights`, only links of positive weight connect. */
tgr_status tgr_graph_components(const tgr_graph *graph, const double *weights, int32_t *count,
                                tgr_error *error);

/* Counts strongly connected components, where links of positive weight lead one way. */
tgr_status tgr_graph_strong_components(const tgr_graph *graph, const double *weights,
                                       int32_t *count, tgr_error *error);

#endif
