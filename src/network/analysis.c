/* Describing a network: its edges, its mixing matrix and spectrum, and what would do better. */
#include "network/analysis.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "network/design.h"
#include "network/weight_rules.h"

/* Up to this size, optimising the weights just to give advice takes a fraction of a second. */
enum { MOST_ADVICE_NODES = 200, MOST_ADVICE_EDGES = 500 };

/* Other weights are recommended if they raise p·c by this factor. */
static const double CLEARLY_BETTER = 1.15;

/* Counts the one-way links, and writes the first `capacity` of them. */
static size_t list_directed(const tgr_network *network, size_t capacity, int32_t *ends) {
    const int32_t *neighbour = network->graph.neighbour;
    size_t count = 0;
    for (size_t k = 0; k < tgr_graph_links(&network->graph); k++) {
        if (!network->arrives[network->reverse[k]])
            continue;
        if (count < capacity) {
            ends[2 * count] = neighbour[network->reverse[k]];
            ends[2 * count + 1] = neighbour[k];
        }
        count++;
    }
    return count;
}

int64_t tgr_network_edge_count(const tgr_network *network) {
    int64_t n = network->graph.nodes;
    if (network->directed)
        return (int64_t)list_directed(network, 0, NULL);
    return network->graph.first ? (int64_t)tgr_graph_links(&network->graph) / 2 : n * (n - 1) / 2;
}

/* These two treat a complete graph as if it had its lists. */
static int32_t degree_of(const tgr_graph *graph, int32_t node) {
    return graph->first ? tgr_graph_degree(graph, node) : graph->nodes - 1;
}

static int32_t neighbour_of(const tgr_graph *graph, int32_t node, int32_t rank) {
    return graph->first ? graph->neighbour[graph->first[node] + (size_t)rank]
                        : rank + (rank >= node);
}

void tgr_network_edges(const tgr_network *network, size_t capacity, int32_t *ends) {
    if (network->directed) {
        list_directed(network, capacity, ends);
        return;
    }
    const tgr_graph *graph = &network->graph;
    for (int32_t i = 0; i < graph->nodes && capacity > 0; i++)
        for (int32_t rank = 0; rank < degree_of(graph, i) && capacity > 0; rank++)
            if (neighbour_of(graph, i, rank) > i) {
                *ends++ = i;
                *ends++ = neighbour_of(graph, i, rank);
                capacity--;
            }
}

static double weight_of(const tgr_mixing *mixing, int32_t node, int32_t rank) {
    return mixing->first ? mixing->weights.pull[mixing->first[node] + (size_t)rank]
                         : mixing->uniform / mixing->nodes;
}

tgr_status tgr_mixing_entries(const tgr_mixing *mixing, tgr_entry_visitor *visit, void *context,
                              tgr_error *error) {
    const tgr_graph *graph = &mixing->details->graph;
    if (!graph->first)
        TGR_TRY(tgr_check_size(graph->nodes, 0.5 * graph->nodes * (graph->nodes - 1), error));
    for (int32_t i = 0; i < graph->nodes; i++) {
        int32_t degree = degree_of(graph, i), rank = 0;
        double given = 0;
        for (int32_t each = 0; each < degree; each++)
            given += weight_of(mixing, i, each);
        for (; rank < degree && neighbour_of(graph, i, rank) < i; rank++)
            visit(context, i, neighbour_of(graph, i, rank), weight_of(mixing, i, rank));
        visit(context, i, i, fmax(1 - given, 0));
        for (; rank < degree; rank++)
            visit(context, i, neighbour_of(graph, i, rank), weight_of(mixing, i, rank));
    }
    return TGR_OK;
}

tgr_status tgr_mixing_eigenvalues(const tgr_mixing *mixing, double *values, tgr_error *error) {
    if (!mixing->symmetric)
        return tgr_fail(error, TGR_INVALID, "a directed network has complex eigenvalues");
    if (mixing->nodes > TGR_MOST_EIGENVALUES)
        return tgr_fail(error, TGR_INVALID, "all eigenvalues are given only up to %d nodes",
                        TGR_MOST_EIGENVALUES);
    if (mixing->first)
        TGR_TRY(tgr_laplacian_eigenvalues(&mixing->details->graph, mixing->weights.pull, values,
                                          error));
    for (int32_t k = 1; k < mixing->nodes; k++)
        values[k] = 1 - (mixing->first ? values[k] : mixing->uniform);
    values[0] = 1;
    return TGR_OK;
}

/* Sets `*reachable` to a p·c that `best` weights are sure to reach. */
static tgr_status best_merit(tgr_network *network, double *reachable, tgr_error *error) {
    bool small = network->graph.nodes <= MOST_ADVICE_NODES &&
                 tgr_network_edge_count(network) <= MOST_ADVICE_EDGES;
    const tgr_weights *weights = NULL;
    TGR_TRY(tgr_weights_of(network, small ? TGR_RULE_BEST : TGR_RULE_METROPOLIS, &weights, error));
    double scale = small ? 1 : tgr_design_scale(TGR_RULE_BEST, weights);
    *reachable = tgr_design_merit(TGR_RULE_BEST, tgr_spectrum_scaled(weights->spectrum, scale));
    return TGR_OK;
}

/* Leaves `advice` empty if there is none. */
static tgr_status advise(const tgr_mixing *mixing, char *advice, size_t size, tgr_error *error) {
    tgr_network *network = mixing->details->network;
    if (mixing->changing || !mixing->symmetric)
        return TGR_OK;
    double now = mixing->p * mixing->c, reachable = 0;
    TGR_TRY(best_merit(network, &reachable, error));
    if (reachable > CLEARLY_BETTER * now)
        tgr_format(advice, size,
                   "--weights best raises p*c from %.3g to at least %.3g. That improves the worst "
                   "case of gradient tracking, though not every problem gains",
                   now, reachable);
    return TGR_OK;
}

tgr_status tgr_mixing_analyse(const tgr_mixing *mixing, tgr_analysis *analysis, tgr_error *error) {
    const tgr_mixing_details *details = mixing->details;
    const tgr_network *network = details->network;
    int32_t least = INT32_MAX, most = 0;
    double total = 0;
    for (int32_t i = 0; i < mixing->nodes; i++) {
        int32_t degree = degree_of(&network->graph, i);
        least = TGR_MIN(least, degree);
        most = TGR_MAX(most, degree);
        total += degree;
    }
    double self = fmax(1 - details->scale * details->base->most_given, 0);
    *analysis = (tgr_analysis){.edges = tgr_network_edge_count(network),
                               .components = details->base->components,
                               .min_degree = least,
                               .max_degree = most,
                               .mean_degree = total / mixing->nodes,
                               .least_self_weight = self,
                               .c_bound = self < 0.5 ? 4 * self * (1 - self) : 1, /* λₙ ≥ 2ρ − 1 */
                               .approximate = details->spectrum.approximate};
    return advise(mixing, analysis->advice, sizeof analysis->advice, error);
}
