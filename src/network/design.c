/* Weights by design: the best of the standard rules, each rescaled, and of a full optimisation. */
#include "network/design.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "network/semidefinite.h"

double tgr_design_merit(tgr_rule rule, tgr_spectrum spectrum) {
    return tgr_spectrum_p(spectrum) * (rule == TGR_RULE_BEST ? tgr_spectrum_c(spectrum) : 1);
}

double tgr_design_scale(tgr_rule rule, const tgr_weights *weights) {
    double gap = weights->spectrum.gap, top = weights->spectrum.top;
    double balanced = 2 / (gap + top); /* where λ₂ = −λₙ; p falls beyond it */
    /* Before that, p·c ∝ s²(2 − s·gap)(2 − s·top), whose derivative has this root. */
    double sum = gap + top, peak = 8 / (3 * sum + sqrt(9 * sum * sum - 32 * gap * top));
    return fmin(rule == TGR_RULE_BEST ? fmin(peak, balanced) : balanced, 1 / weights->most_given);
}

/* Replaces `weights` by the rescaled `candidate`, if that is better by more than rounding. */
static void consider(const tgr_network *network, tgr_rule rule, const tgr_weights *candidate,
                     double scale, tgr_weights *weights) {
    tgr_spectrum spectrum = tgr_spectrum_scaled(candidate->spectrum, scale);
    if (tgr_design_merit(rule, spectrum) < (1 + 1e-9) * tgr_design_merit(rule, weights->spectrum))
        return;
    for (size_t k = 0; k < tgr_graph_links(&network->graph); k++)
        weights->pull[k] = scale * candidate->pull[k];
    weights->most_given = scale * candidate->most_given;
    weights->components = candidate->components;
    weights->spectrum = spectrum;
}

static tgr_status optimise(const tgr_network *network, tgr_rule rule, const tgr_weights *start,
                           tgr_weights *weights, tgr_error *error) {
    size_t links = tgr_graph_links(&network->graph);
    tgr_weights found = {.pull = tgr_zeros(links, sizeof(double))};
    if (!found.pull)
        return tgr_no_memory(error);
    memcpy(found.pull, start->pull, links * sizeof(double));
    bool optimal = false;
    tgr_status status = tgr_semidefinite_optimise(&network->graph, rule == TGR_RULE_BEST,
                                                  start->spectrum.gap, found.pull, &optimal, error);
    weights->shortfall = optimal ? NULL : "the optimiser stalled";
    if (status == TGR_OK)
        status = tgr_weights_measure(network, &found, error);
    if (status == TGR_OK)
        consider(network, rule, &found, tgr_design_scale(rule, &found), weights);
    free(found.pull);
    return status;
}

bool tgr_design_can_help(const tgr_network *network, const tgr_weights *metropolis) {
    return metropolis->components == 1 && !tgr_graph_is_complete(&network->graph);
}

tgr_status tgr_weigh_by_design(const tgr_network *network, tgr_rule rule,
                               const tgr_weights *metropolis, const tgr_weights *max_degree,
                               tgr_weights *weights, tgr_error *error) {
    consider(network, rule, metropolis, 1, weights);
    if (!tgr_design_can_help(network, metropolis))
        return TGR_OK;
    consider(network, rule, metropolis, tgr_design_scale(rule, metropolis), weights);
    consider(network, rule, max_degree, tgr_design_scale(rule, max_degree), weights);
    /* The problem is convex, so edges that a symmetry exchanges may as well weigh the same. */
    if (network->edges_alike)
        return TGR_OK;
    if (tgr_semidefinite_fits(&network->graph))
        return optimise(network, rule, metropolis, weights, error);
    weights->shortfall = "the network is too large to optimise each link, so they are standard "
                         "weights times the best common factor";
    return TGR_OK;
}
