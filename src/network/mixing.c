/* Applying a weight rule and faults to a network, and refusing what cannot be trained on. */
#include "network/mixing.h"

#include <string.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "network/mixing_details.h"
#include "network/weight_rules.h"
#include "options/settings.h"

/* Eigenvalues this close to a limit are on it. */
static const double ROUNDING = 1e-12;

/* Makes `memory` last as long as the mixing, and returns it. */
static void *keep(tgr_mixing_details *details, void *memory) {
    details->owned[details->owned_count++] = memory;
    return memory;
}

static double *keep_reals(tgr_mixing_details *details, size_t count) {
    return keep(details, tgr_zeros(count, sizeof(double)));
}

/* The chance that a link works: it does not drop, and both its ends are present. */
static double survival(const tgr_mixing_details *details) {
    return (1 - details->drop) * (1 - details->absent) * (1 - details->absent);
}

static tgr_status choose_weights(tgr_mixing_details *details, const char *rule, tgr_error *error) {
    tgr_weight_choice choice;
    TGR_TRY(tgr_weights_choose(details->network, rule, &choice, error));
    TGR_TRY(tgr_weights_of(details->network, choice.rule, &details->base, error));
    const tgr_weights *base = details->base;
    details->scale =
        isnan(choice.self_weight) ? choice.scale : (1 - choice.self_weight) / base->most_given;
    if (base->most_given == 0) /* no links to scale */
        details->scale = 1;
    tgr_format(details->rule, sizeof details->rule, "%s", choice.name);
    /* Faults shrink the gap but not the top: an iteration may still have every link up. */
    details->spectrum = tgr_spectrum_scaled(base->spectrum, details->scale);
    if (base->most_given > 0)
        details->spectrum.gap *= survival(details);
    return TGR_OK;
}

static tgr_status check_trainable(const tgr_mixing_details *details, double least_eigenvalue,
                                  tgr_error *error) {
    const tgr_network *network = details->network;
    int32_t components = details->base->components;
    double lambda_n = 1 - details->spectrum.top;
    if (components > 1 && network->directed)
        return tgr_fail(error, TGR_INVALID,
                        "%s is not strongly connected: it has %d components, and some cannot reach "
                        "others along the links' directions",
                        network->name, components);
    if (components > 1)
        return tgr_fail(error, TGR_INVALID,
                        "%s is disconnected: it has %d components, which can never agree. Add "
                        "links between them",
                        network->name, components);
    bool circles = network->directed && details->scale * details->base->most_given > 1 - ROUNDING;
    if (lambda_n < -1 + ROUNDING || circles)
        return tgr_fail(error, TGR_INVALID,
                        "values would oscillate for ever on %s (as with lambda_n = -1): "
                        "self-weights are needed, so that each node keeps a share of its own "
                        "value. Use --weights lazy or self:RHO with RHO above 0",
                        network->name);
    if (lambda_n < least_eigenvalue - ROUNDING)
        return tgr_fail(error, TGR_INVALID,
                        "the method needs lambda_n of at least %.4g, but '%s' weights on %s give "
                        "%.4g. Use --weights lazy",
                        least_eigenvalue, details->rule, network->name, lambda_n);
    return TGR_OK;
}

static tgr_status turn_lazy_if_needed(tgr_mixing_details *details, const tgr_options *options,
                                      double least_eigenvalue, tgr_notes *notes, tgr_error *error) {
    /* At the limit a method is barely stable, so leave a margin if the step is automatic. */
    double margin = tgr_settings_of(options)->step.automatic ? 0.01 : -ROUNDING;
    double lambda_n = 1 - details->spectrum.top;
    if (least_eigenvalue <= -1 || lambda_n >= least_eigenvalue + margin ||
        strcmp(tgr_settings_of(options)->weights, "auto") != 0)
        return TGR_OK;
    tgr_note(notes,
             "The run is using lazy weights, because the method needs lambda_n above %.4g, and the "
             "usual weights give %.4g.",
             least_eigenvalue, lambda_n);
    return choose_weights(details, "lazy", error);
}

/* A copy of a rule's weights times `factor`. NULL stands for those of a complete graph. */
static double *scaled(tgr_mixing_details *details, double *weights, double factor) {
    if (weights && factor == 1)
        return weights;
    size_t links = tgr_graph_links(&details->graph);
    double *copy = keep_reals(details, links);
    for (size_t k = 0; copy && k < links; k++)
        copy[k] = factor * (weights ? weights[k] : details->base->uniform / details->graph.nodes);
    return copy;
}

/* Whether all that `weights` needs could be allocated. */
static bool finish_weights(tgr_mixing *mixing, tgr_link_weights *weights) {
    if (mixing->doubly_stochastic)
        return weights->pull;
    weights->push_sum = keep_reals(mixing->details, (size_t)mixing->nodes);
    if (!weights->pull || !weights->push || !weights->push_sum)
        return false;
    tgr_balance_push(mixing->details, weights);
    return true;
}

static bool prepare_changes(tgr_mixing *mixing) {
    tgr_mixing_details *details = mixing->details;
    size_t links = tgr_graph_links(&details->graph);
    if (!details->reverse)
        details->reverse = keep(details, tgr_graph_reverse(&details->graph));
    details->draws = keep(details, tgr_zeros((size_t)mixing->nodes, sizeof *details->draws));
    details->now.pull = keep_reals(details, links);
    if (!mixing->doubly_stochastic)
        details->now.push = details->base->push ? keep_reals(details, links) : details->now.pull;
    return details->reverse && details->draws && finish_weights(mixing, &details->now);
}

static tgr_status set_links(tgr_mixing *mixing, tgr_error *error) {
    tgr_mixing_details *details = mixing->details;
    const tgr_weights *base = details->base;
    if (base->uniform > 0 && !mixing->faulty) {
        mixing->uniform = base->uniform * details->scale;
        return TGR_OK;
    }
    if (base->uniform > 0) {
        tgr_status status = tgr_graph_complete(mixing->nodes, &details->graph, error);
        keep(details, details->graph.first);
        keep(details, details->graph.neighbour);
        TGR_TRY(status);
    }
    mixing->first = details->graph.first;
    mixing->neighbour = details->graph.neighbour;
    double factor = details->scale * survival(details);
    tgr_link_weights *mean = &mixing->weights;
    mean->pull = scaled(details, base->pull, factor);
    if (!mixing->doubly_stochastic)
        mean->push = base->push ? scaled(details, base->push, factor) : mean->pull;
    bool room = finish_weights(mixing, mean) && (!mixing->changing || prepare_changes(mixing));
    return room ? TGR_OK : tgr_no_memory(error);
}

static tgr_status start(tgr_network *network, const tgr_options *options, tgr_mixing **made,
                        tgr_error *error) {
    tgr_mixing *mixing = *made = tgr_zeros(1, sizeof *mixing);
    if (!mixing)
        return tgr_no_memory(error);
    tgr_mixing_details *details = mixing->details = tgr_zeros(1, sizeof *details);
    if (!details)
        return tgr_no_memory(error);
    details->network = tgr_network_retain(network);
    details->graph = network->graph;
    details->reverse = network->reverse;
    details->seed = (uint64_t)tgr_settings_of(options)->seed;
    details->drop = tgr_settings_of(options)->drop;
    details->absent = tgr_settings_of(options)->absent;
    return choose_weights(details, tgr_settings_of(options)->weights, error);
}

static tgr_status complete(tgr_mixing *mixing, tgr_notes *notes, tgr_error *error) {
    const tgr_mixing_details *details = mixing->details;
    const tgr_network *network = details->network;
    mixing->nodes = network->graph.nodes;
    mixing->faulty = details->drop > 0 || details->absent > 0;
    mixing->changing = mixing->faulty || tgr_network_changes(network);
    mixing->symmetric = !network->directed;
    /* Losing a one-way link unbalances its two ends. */
    mixing->doubly_stochastic = mixing->symmetric || (!details->base->push && !mixing->faulty);
    mixing->gap = details->spectrum.gap;
    mixing->lambda_n = 1 - details->spectrum.top;
    mixing->p = tgr_spectrum_p(details->spectrum);
    mixing->c = tgr_spectrum_c(details->spectrum);
    tgr_notes_extend(notes, network->notes);
    if (details->spectrum.approximate)
        tgr_note(notes, "p and c are estimates: the eigenvalues of this network did not converge "
                        "to full accuracy within the limit on work.");
    if (details->base->shortfall)
        tgr_note(notes, "The '%s' weights may fall short of the optimum: %s.", details->rule,
                 details->base->shortfall);
    return set_links(mixing, error);
}

static tgr_status hand_over(tgr_status status, tgr_notes *notes, tgr_mixing **mixing,
                            tgr_error *error) {
    if (status == TGR_OK)
        status = complete(*mixing, notes, error);
    if (status != TGR_OK) {
        tgr_mixing_free(*mixing);
        *mixing = NULL;
    }
    return status;
}

tgr_status tgr_mixing_describe(tgr_network *network, const tgr_options *options, tgr_notes *notes,
                               tgr_mixing **mixing, tgr_error *error) {
    return hand_over(start(network, options, mixing, error), notes, mixing, error);
}

tgr_status tgr_mixing_new(tgr_network *network, const tgr_options *options, double least_eigenvalue,
                          tgr_notes *notes, tgr_mixing **mixing, tgr_error *error) {
    tgr_status status = start(network, options, mixing, error);
    if (status == TGR_OK)
        status = turn_lazy_if_needed((*mixing)->details, options, least_eigenvalue, notes, error);
    if (status == TGR_OK)
        status = check_trainable((*mixing)->details, least_eigenvalue, error);
    return hand_over(status, notes, mixing, error);
}

void tgr_mixing_free(tgr_mixing *mixing) {
    if (mixing && mixing->details) {
        for (int k = 0; k < mixing->details->owned_count; k++)
            free(mixing->details->owned[k]);
        tgr_network_free(mixing->details->network);
        free(mixing->details);
    }
    free(mixing);
}

const char *tgr_mixing_rule(const tgr_mixing *mixing) {
    return mixing->details->rule;
}

uint64_t tgr_mixing_fingerprint(const tgr_mixing *mixing) {
    const tgr_mixing_details *details = mixing->details;
    const tgr_frames *frames = &details->network->frames;
    const double *own = details->network->own_weights;
    bool matching = details->network->matching;
    double facts[] = {mixing->nodes, mixing->uniform, details->drop, details->absent, matching};
    uint64_t hash =
        XXH3_64bits_withSeed(facts, sizeof facts, matching || mixing->faulty ? details->seed : 0);
    if (!mixing->first)
        return hash;
    size_t links = mixing->first[mixing->nodes];
    hash = XXH3_64bits_withSeed(mixing->first, (size_t)mixing->nodes * sizeof(size_t), hash);
    hash = XXH3_64bits_withSeed(mixing->neighbour, links * sizeof(int32_t), hash);
    hash = XXH3_64bits_withSeed(mixing->weights.pull, links * sizeof(double), hash);
    for (int32_t f = 0; f < frames->count; f++) {
        uint64_t frame = 0; /* a sum, because the order of a file's lines does not matter */
        for (size_t entry = frames->first[f]; entry < frames->first[f + 1]; entry++) {
            uint64_t weight = own ? XXH3_64bits(&own[entry], sizeof *own) : 0;
            frame += XXH3_64bits_withSeed(&frames->link[entry], sizeof *frames->link, weight);
        }
        hash = XXH3_64bits_withSeed(&frame, sizeof frame, hash);
    }
    return hash;
}
