/* The weights of one iteration, on a network that changes or has faults. */
#include <string.h>

#include "base/random.h"
#include "network/mixing_details.h"

static tgr_random stream_of(const tgr_mixing_details *details, tgr_purpose purpose, int32_t node,
                            int64_t iteration) {
    return tgr_random_stream(details->seed, purpose, (uint32_t)node, (uint64_t)iteration, 0);
}

static bool happens(tgr_random *stream, double chance) {
    return tgr_random_word(stream) < (uint32_t)(chance * 0x1p32);
}

static void set_edge(const tgr_mixing_details *details, double *weights, size_t link,
                     double weight) {
    weights[link] = weights[details->reverse[link]] = weight;
}

/* On a complete graph: shuffle the nodes, and pair them off. */
static void match_all(const tgr_mixing_details *details, tgr_random *stream) {
    uint64_t *order = details->draws, n = (uint64_t)details->graph.nodes;
    for (uint64_t i = 0; i < n; i++) {
        uint64_t other = tgr_random_below(stream, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint64_t i = 0; i + 1 < n; i += 2)
        set_edge(details, details->now.pull,
                 tgr_graph_find(&details->graph, (int32_t)order[i], (int32_t)order[i + 1]),
                 details->scale / 2);
}

/* Elsewhere every edge draws a random priority, and is matched if that is the highest at both its
 * ends. So it wins once in deg i + deg j − 1 iterations. The low bits of a priority are the edge's
 * link, to break ties. */
static void match_neighbours(const tgr_mixing_details *details, tgr_random *stream) {
    const tgr_graph *graph = &details->graph;
    uint64_t *highest = details->draws;
    memset(highest, 0, (size_t)graph->nodes * sizeof *highest);
    for (int32_t i = 0; i < graph->nodes; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1] && graph->neighbour[k] < i; k++) {
            uint64_t priority = (uint64_t)tgr_random_word(stream) << 32 | k;
            int32_t j = graph->neighbour[k];
            highest[i] = priority > highest[i] ? priority : highest[i];
            highest[j] = priority > highest[j] ? priority : highest[j];
        }
    for (int32_t i = 0; i < graph->nodes; i++) {
        size_t link = (uint32_t)highest[i];
        if (link >= graph->first[i] && link < graph->first[i + 1] &&
            highest[graph->neighbour[link]] == highest[i])
            set_edge(details, details->now.pull, link, details->scale / 2);
    }
}

static void show_frame(const tgr_mixing_details *details, int64_t iteration,
                       const double *per_entry, double *weights) {
    const tgr_frames *frames = &details->network->frames;
    int64_t frame = iteration % frames->count;
    memset(weights, 0, tgr_graph_links(&details->graph) * sizeof *weights);
    for (size_t entry = frames->first[frame]; entry < frames->first[frame + 1]; entry++)
        weights[frames->link[entry]] = details->scale * per_entry[entry];
}

static void set_faultless_weights(const tgr_mixing_details *details, int64_t iteration) {
    const tgr_weights *base = details->base;
    size_t links = tgr_graph_links(&details->graph);
    double *pull = details->now.pull, scale = details->scale;
    if (details->network->matching) {
        tgr_random stream = stream_of(details, TGR_RANDOM_MATCHING, 0, iteration);
        memset(pull, 0, links * sizeof *pull);
        if (tgr_graph_is_complete(&details->graph))
            match_all(details, &stream);
        else
            match_neighbours(details, &stream);
    } else if (base->frame_pull) {
        show_frame(details, iteration, base->frame_pull, pull);
        if (base->frame_push)
            show_frame(details, iteration, base->frame_push, details->now.push);
    } else {
        double equal = base->uniform / details->graph.nodes;
        for (size_t k = 0; k < links; k++)
            pull[k] = scale * (base->pull ? base->pull[k] : equal);
    }
}

static void drop_links(const tgr_mixing_details *details, int64_t iteration) {
    const tgr_graph *graph = &details->graph;
    double *pull = details->now.pull;
    tgr_random stream = stream_of(details, TGR_RANDOM_DROP, 0, iteration);
    for (int32_t i = 0; i < graph->nodes; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1] && graph->neighbour[k] < i; k++) {
            size_t back = details->reverse[k];
            if (pull[k] == 0 && pull[back] == 0)
                continue;
            double works = !happens(&stream, details->drop); /* a branch here would mispredict */
            pull[k] *= works;
            pull[back] *= works;
        }
}

bool tgr_mixing_absent(const tgr_mixing *mixing, int32_t node, int64_t iteration) {
    if (mixing->details->absent == 0)
        return false;
    tgr_random stream = stream_of(mixing->details, TGR_RANDOM_ABSENCE, node, iteration);
    return happens(&stream, mixing->details->absent);
}

int32_t tgr_mixing_present(const tgr_mixing *mixing, int64_t iteration) {
    int32_t present = 0;
    for (int32_t i = 0; i < mixing->nodes; i++)
        present += !tgr_mixing_absent(mixing, i, iteration);
    return present;
}

void tgr_balance_push(const tgr_mixing_details *details, const tgr_link_weights *weights) {
    const tgr_graph *graph = &details->graph;
    for (int32_t i = 0; i < graph->nodes; i++) {
        double gain = 0;
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++)
            gain += weights->push[k] - weights->push[details->reverse[k]];
        weights->push_sum[i] = 1 + gain;
    }
}

const tgr_link_weights *tgr_mixing_at(tgr_mixing *mixing, int64_t iteration) {
    if (!mixing->changing)
        return &mixing->weights;
    const tgr_mixing_details *details = mixing->details;
    const tgr_link_weights *now = &details->now;
    set_faultless_weights(details, iteration);
    if (details->drop > 0)
        drop_links(details, iteration);
    for (int32_t i = 0; details->absent > 0 && i < mixing->nodes; i++)
        if (tgr_mixing_absent(mixing, i, iteration))
            for (size_t k = mixing->first[i]; k < mixing->first[i + 1]; k++)
                set_edge(details, now->pull, k, 0);
    if (now->push) {
        for (size_t k = 0; mixing->faulty && k < mixing->first[mixing->nodes]; k++)
            now->push[k] = now->pull[k] > 0 ? now->push[k] : 0; /* the same links are down */
        tgr_balance_push(details, now);
    }
    return now;
}
