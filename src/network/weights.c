/* Measuring and freeing one rule's weights. */
#include "network/weights.h"

#include "base/error.h"
#include "base/memory.h"
#include "network/closed_form.h"

tgr_status tgr_weights_measure(const tgr_network *network, tgr_weights *weights, tgr_error *error) {
    const tgr_graph *graph = &network->graph;
    weights->most_given = 0;
    for (int32_t i = 0; i < graph->nodes; i++) {
        double given = 0;
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++)
            given += weights->pull[k];
        weights->most_given = fmax(weights->most_given, given);
    }
    TGR_TRY(tgr_graph_components(graph, weights->pull, &weights->components, error));
    if (tgr_closed_form(network, weights->pull, &weights->spectrum))
        return TGR_OK;
    return tgr_spectrum_find(graph, weights->pull, weights->components == 1, &weights->spectrum,
                             error);
}

void tgr_weights_free(tgr_weights *weights) {
    if (!weights)
        return;
    free(weights->pull);
    free(weights->push);
    free(weights->frame_pull);
    free(weights->frame_push);
    free(weights);
}
