/* The weight rules: their names, and each one's weights, worked out once per network. */
#include "network/weight_rules.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "network/changing_weights.h"
#include "network/design.h"

static const char *const rule_names[TGR_RULE_COUNT] = {"matrix",     "equal",   "metropolis",
                                                       "max-degree", "fastest", "best"};

/* The rule that users call `text`, or TGR_RULE_COUNT. */
static tgr_rule rule_named(const char *text) {
    tgr_rule rule = TGR_RULE_METROPOLIS;
    while (rule < TGR_RULE_COUNT && strcmp(text, rule_names[rule]) != 0)
        rule++;
    return rule;
}

bool tgr_is_weight_rule(const char *text) {
    return rule_named(text) != TGR_RULE_COUNT || strcmp(text, "auto") == 0 ||
           strcmp(text, "lazy") == 0 || tgr_after_name(text, "self");
}

tgr_status tgr_weights_choose(const tgr_network *network, const char *text,
                              tgr_weight_choice *choice, tgr_error *error) {
    tgr_rule natural = network->directed ? TGR_RULE_EQUAL : TGR_RULE_METROPOLIS;
    if (network->own_weights || network->own_uniform > 0)
        natural = TGR_RULE_OWN;
    *choice = (tgr_weight_choice){natural, 1, NAN, text};
    const char *rho = tgr_after_name(text, "self");
    if (rho) {
        if (!tgr_parse_real(rho, &choice->self_weight) || choice->self_weight < 0 ||
            choice->self_weight >= 1)
            return tgr_fail(error, TGR_INVALID, "weights '%s': self:RHO needs 0 <= RHO < 1", text);
    } else if (strcmp(text, "lazy") == 0) {
        choice->scale = 0.5;
    } else if (rule_named(text) != TGR_RULE_COUNT) {
        choice->rule = rule_named(text);
        if (choice->rule != natural && (network->directed || tgr_network_changes(network)))
            return tgr_fail(error, TGR_INVALID,
                            "weights '%s' need a fixed, undirected network, which %s is not. Use "
                            "auto, lazy or self:RHO",
                            text, network->name);
    } else if (strcmp(text, "auto") == 0 || natural == TGR_RULE_OWN) { /* a file's, attached */
        choice->name = rule_names[natural];
    } else {
        return tgr_fail(error, TGR_INVALID,
                        "there is no weight rule '%s': use auto, metropolis, lazy, max-degree, "
                        "self:RHO, fastest or best",
                        text);
    }
    return TGR_OK;
}

static void weigh_by_degree(const tgr_graph *graph, tgr_rule rule, double *weights) {
    int32_t least = 0; /* max-degree is Metropolis with every degree raised to the largest */
    for (int32_t i = 0; rule == TGR_RULE_MAX_DEGREE && i < graph->nodes; i++)
        least = TGR_MAX(least, tgr_graph_degree(graph, i));
    for (int32_t i = 0; i < graph->nodes; i++) {
        int32_t degree = TGR_MAX(least, tgr_graph_degree(graph, i));
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++)
            weights[k] =
                tgr_metropolis_weight(degree, tgr_graph_degree(graph, graph->neighbour[k]));
    }
}

static tgr_status weigh(const tgr_network *network, tgr_rule rule, tgr_weights *weights,
                        tgr_error *error) {
    const tgr_graph *graph = &network->graph;
    if (!graph->first) { /* on a complete graph, every rule gives the plain mean */
        double uniform = rule == TGR_RULE_OWN ? network->own_uniform : 1;
        *weights = (tgr_weights){.uniform = uniform,
                                 .most_given = uniform * (graph->nodes - 1) / graph->nodes,
                                 .components = 1,
                                 .spectrum = {uniform, uniform, false}};
        return TGR_OK;
    }
    weights->pull = tgr_zeros(tgr_graph_links(graph), sizeof *weights->pull);
    if (!weights->pull)
        return tgr_no_memory(error);
    if (graph->nodes == 1) {
        weights->components = 1;
        weights->spectrum = (tgr_spectrum){1, 1, false};
        return TGR_OK;
    }
    if (network->matching)
        return tgr_weigh_matchings(network, weights, error);
    if (network->frames.count > 0)
        return tgr_weigh_frames(network, weights, error);
    if (rule == TGR_RULE_FASTEST || rule == TGR_RULE_BEST)
        return tgr_weigh_by_design(network, rule, network->cache[TGR_RULE_METROPOLIS],
                                   network->cache[TGR_RULE_MAX_DEGREE], weights, error);
    if (rule == TGR_RULE_OWN)
        memcpy(weights->pull, network->own_weights, tgr_graph_links(graph) * sizeof(double));
    else
        weigh_by_degree(graph, rule, weights->pull);
    return tgr_weights_measure(network, weights, error);
}

static tgr_status fill_cache(tgr_network *network, tgr_rule rule, tgr_error *error) {
    if (network->cache[rule])
        return TGR_OK;
    tgr_weights *made = tgr_zeros(1, sizeof *made);
    tgr_status status = made ? weigh(network, rule, made, error) : tgr_no_memory(error);
    if (status == TGR_OK)
        network->cache[rule] = made;
    else
        tgr_weights_free(made);
    return status;
}

/* Designed weights start from those of the standard rules. */
static tgr_status fill_cache_for_design(tgr_network *network, tgr_error *error) {
    TGR_TRY(fill_cache(network, TGR_RULE_METROPOLIS, error));
    if (!network->graph.first || !tgr_design_can_help(network, network->cache[TGR_RULE_METROPOLIS]))
        return TGR_OK;
    return fill_cache(network, TGR_RULE_MAX_DEGREE, error);
}

tgr_status tgr_weights_of(tgr_network *network, tgr_rule rule, const tgr_weights **weights,
                          tgr_error *error) {
    bool designed = rule == TGR_RULE_FASTEST || rule == TGR_RULE_BEST;
    pthread_mutex_lock(&network->lock);
    tgr_status status = designed ? fill_cache_for_design(network, error) : TGR_OK;
    if (status == TGR_OK)
        status = fill_cache(network, rule, error);
    *weights = network->cache[rule];
    pthread_mutex_unlock(&network->lock);
    return status;
}
