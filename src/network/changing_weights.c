/* Weights on networks that are directed or change over time.
 *
 * Such a network has no symmetric W, so it is given the spectrum of one that mixes about as fast.
 * A step that averages pairs is a projection: it shrinks the squared disagreement by the gap of the
 * mean matrix, where a fixed matrix shrinks it by twice its gap. Hence the halved gaps below. */
#include "network/changing_weights.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { MOST_DENSE_DIRECTED = 500 };

tgr_status tgr_weigh_matchings(const tgr_network *network, tgr_weights *weights, tgr_error *error) {
    const tgr_graph *graph = &network->graph;
    bool complete = tgr_graph_is_complete(graph);
    for (int32_t i = 0; i < graph->nodes; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++) {
            /* An edge is drawn once in `rivals` iterations: see changes.c. */
            int32_t rivals =
                tgr_graph_degree(graph, i) - 1 + tgr_graph_degree(graph, graph->neighbour[k]);
            if (complete)
                rivals = graph->nodes - 1 + graph->nodes % 2;
            weights->pull[k] = 0.5 / rivals;
        }
    TGR_TRY(tgr_weights_measure(network, weights, error));
    weights->most_given = 0.5;
    weights->spectrum.gap /= 2;
    weights->spectrum.top = 1;
    return TGR_OK;
}

/* Weighs one frame and adds it to the mean. `degrees` is zeroed room for two counts per node. */
static void weigh_frame(const tgr_network *network, int32_t frame, int32_t *degrees,
                        tgr_weights *weights) {
    const tgr_frames *frames = &network->frames;
    const int32_t *neighbour = network->graph.neighbour;
    int32_t *in = degrees, *out = degrees + network->graph.nodes;
    for (size_t entry = frames->first[frame]; entry < frames->first[frame + 1]; entry++) {
        in[neighbour[network->reverse[frames->link[entry]]]]++;
        out[neighbour[frames->link[entry]]]++;
    }
    for (size_t entry = frames->first[frame]; entry < frames->first[frame + 1]; entry++) {
        uint32_t link = frames->link[entry];
        int32_t heard = in[neighbour[network->reverse[link]]], told = out[neighbour[link]];
        double either = tgr_metropolis_weight(heard, told);
        weights->frame_pull[entry] = network->directed ? 1.0 / (1 + heard) : either;
        weights->frame_push[entry] = network->directed ? 1.0 / (1 + told) : either;
        weights->pull[link] += weights->frame_pull[entry] / frames->count;
        weights->push[link] += weights->frame_push[entry] / frames->count;
        weights->most_given = fmax(weights->most_given, 1 - either);
    }
}

/* The same for a frame that brings its own weights. `given` is zeroed room for a sum per node. */
static void adopt_frame(const tgr_network *network, int32_t frame, double *given,
                        tgr_weights *weights) {
    const tgr_frames *frames = &network->frames;
    for (size_t entry = frames->first[frame]; entry < frames->first[frame + 1]; entry++) {
        uint32_t link = frames->link[entry];
        double weight = network->own_weights[entry];
        weights->frame_pull[entry] = weights->frame_push[entry] = weight;
        weights->pull[link] += weight / frames->count;
        given[network->graph.neighbour[link]] += weight;
        weights->most_given = fmax(weights->most_given, given[network->graph.neighbour[link]]);
    }
}

/* The spectrum of (W + Wᵀ)/2. */
static tgr_status symmetric_part(const tgr_network *network, const double *pull, bool connected,
                                 tgr_spectrum *spectrum, tgr_error *error) {
    size_t links = tgr_graph_links(&network->graph);
    tgr_weights part = {.pull = tgr_zeros(links, sizeof(double))};
    if (!part.pull)
        return tgr_no_memory(error);
    for (size_t k = 0; k < links; k++)
        part.pull[k] = (pull[k] + pull[network->reverse[k]]) / 2;
    tgr_status status = connected
                            ? tgr_weights_measure(network, &part, error)
                            : tgr_spectrum_find(&network->graph, part.pull, false, spectrum, error);
    if (connected)
        *spectrum = part.spectrum;
    free(part.pull);
    return status;
}

/* The largest μₙ of any frame, and at least 1. */
static tgr_status find_top(const tgr_network *network, tgr_weights *weights, tgr_error *error) {
    const tgr_frames *frames = &network->frames;
    double bound = 2 * weights->most_given; /* Gershgorin */
    weights->spectrum.top = 1;
    for (int32_t f = 0; f < frames->count && weights->spectrum.top < bound; f++) {
        double *pull = tgr_zeros(tgr_graph_links(&network->graph), sizeof *pull);
        if (!pull)
            return tgr_no_memory(error);
        for (size_t entry = frames->first[f]; entry < frames->first[f + 1]; entry++)
            pull[frames->link[entry]] = weights->frame_pull[entry];
        tgr_spectrum frame = {0};
        tgr_status status = symmetric_part(network, pull, false, &frame, error);
        free(pull);
        TGR_TRY(status);
        weights->spectrum.top = fmax(weights->spectrum.top, fmin(frame.top, bound));
    }
    return TGR_OK;
}

static tgr_status find_spectrum(const tgr_network *network, tgr_weights *weights,
                                tgr_error *error) {
    const tgr_graph *graph = &network->graph;
    if (network->frames.count > 1 || graph->nodes > MOST_DENSE_DIRECTED) {
        TGR_TRY(symmetric_part(network, weights->pull, true, &weights->spectrum, error));
        weights->spectrum.gap /= 2;
        return find_top(network, weights, error);
    }
    TGR_TRY(tgr_spectrum_directed(graph, weights->pull, &weights->spectrum, error));
    if (!weights->push)
        return TGR_OK;
    double *transposed = tgr_zeros(tgr_graph_links(graph), sizeof *transposed);
    if (!transposed)
        return tgr_no_memory(error);
    for (size_t k = 0; k < tgr_graph_links(graph); k++)
        transposed[k] = weights->push[network->reverse[k]];
    tgr_spectrum push = {0};
    tgr_status status = tgr_spectrum_directed(graph, transposed, &push, error);
    free(transposed);
    weights->spectrum.gap = fmin(weights->spectrum.gap, push.gap);
    weights->spectrum.top = fmax(weights->spectrum.top, push.top);
    return status;
}

tgr_status tgr_weigh_frames(const tgr_network *network, tgr_weights *weights, tgr_error *error) {
    const tgr_graph *graph = &network->graph;
    size_t entries = network->frames.first[network->frames.count];
    weights->push = tgr_zeros(tgr_graph_links(graph), sizeof(double));
    weights->frame_pull = tgr_zeros(entries, sizeof(double));
    weights->frame_push = tgr_zeros(entries, sizeof(double));
    if (!weights->push || !weights->frame_pull || !weights->frame_push)
        return tgr_no_memory(error);
    for (int32_t frame = 0; frame < network->frames.count; frame++) {
        void *per_node = tgr_zeros((size_t)graph->nodes, sizeof(double));
        if (!per_node)
            return tgr_no_memory(error);
        if (network->own_weights)
            adopt_frame(network, frame, per_node, weights);
        else
            weigh_frame(network, frame, per_node, weights);
        free(per_node);
    }
    if (memcmp(weights->frame_pull, weights->frame_push, entries * sizeof(double)) == 0) {
        free(weights->push); /* one matrix is stochastic both ways */
        free(weights->frame_push);
        weights->push = weights->frame_push = NULL;
    }
    TGR_TRY(tgr_graph_strong_components(graph, weights->pull, &weights->components, error));
    TGR_TRY(find_spectrum(network, weights, error));
    if (weights->components > 1)
        weights->spectrum.gap = 0;
    return TGR_OK;
}
