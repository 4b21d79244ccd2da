/* One node's part in a method: setting it up, and the numbers of each iteration. */
#include "solver/node.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/network_file.h"
#include "kernel/kernel.h"
#include "options/settings.h"
#include "solver/setting.h"

static tgr_status check_spec(const tgr_node_spec *spec, const tgr_network *network,
                             const tgr_options *options, tgr_error *error) {
    if (!network || spec->node < 0 || spec->node >= tgr_network_nodes(network))
        return tgr_fail(error, TGR_INVALID, "the network has no node %d", spec->node);
    if (spec->dimension == 0)
        return tgr_fail(error, TGR_INVALID, "a node needs a positive dimension");
    if (!(0 <= spec->mu && spec->mu <= spec->L && 0 <= spec->L_max &&
          isfinite(spec->L + spec->L_max)))
        return tgr_fail(error, TGR_INVALID, "L, L_max and mu must be finite, with 0 <= mu <= L");
    if (!(spec->epoch >= 1 && isfinite(spec->epoch)))
        return tgr_fail(error, TGR_INVALID, "epoch counts batches, so it must be at least 1");
    if (tgr_settings_of(options)->absent > 0)
        return tgr_fail(error, TGR_INVALID,
                        "--absent is for simulated nodes, since a real one takes part in every "
                        "iteration. Links can fail with --drop");
    return TGR_OK;
}

static tgr_status connect_node(tgr_node *node, tgr_network *given, tgr_error *error) {
    double least = tgr_least_eigenvalue(node->method, node->options);
    tgr_network *network = NULL;
    TGR_TRY(tgr_network_resolve(given, NULL, node->options, node->notes, &network, error));
    tgr_status status =
        tgr_mixing_new(network, node->options, least, node->notes, &node->mixing, error);
    tgr_network_free(network);
    return status;
}

static tgr_status plan_node(tgr_node *node, tgr_error *error) {
    const tgr_node_spec *spec = &node->spec;
    const tgr_method_traits *traits = tgr_method_traits_of(node->method);
    node->setting =
        (tgr_setting){.epoch = spec->epoch, .curvatures = {spec->L, spec->L_max, spec->mu}};
    TGR_TRY(tgr_complete_setting(&node->setting, node->method, node->mixing, node->options,
                                 spec->dimension, &node->compressor, error));
    TGR_TRY(tgr_method_plan(node->method, &node->setting, &node->plan, error));
    if (node->plan->uses_curvature && spec->L == 0)
        return tgr_fail(error, TGR_INVALID,
                        "the method %s needs the objective's curvatures: give L and mu",
                        traits->name);
    if (node->plan->idle_compression)
        tgr_note(node->notes, TGR_IDLE_COMPRESSION_NOTE, node->plan->idle_compression);
    return TGR_OK;
}

static tgr_status set_up(tgr_node *node, tgr_network *network, const tgr_options *options,
                         tgr_error *error) {
    node->notes = tgr_notes_new();
    TGR_TRY(tgr_options_copy(options, &node->options, error));
    /* The caller gives the steps, so the weights need no margin for an automatic one. */
    TGR_TRY(tgr_options_set(node->options, "step", "1", error));
    node->seed = (uint64_t)tgr_settings_of(node->options)->seed;
    node->precision = tgr_settings_of(node->options)->precision;
    TGR_TRY(tgr_method_load(tgr_chosen_method(node->options), &node->method, error));
    TGR_TRY(connect_node(node, network, error));
    return plan_node(node, error);
}

tgr_status tgr_node_new(const tgr_node_spec *spec, tgr_network *network, const tgr_options *options,
                        tgr_node **node, tgr_error *error) {
    *node = NULL;
    TGR_TRY(check_spec(spec, network, options, error));
    tgr_node *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    made->spec = *spec;
    tgr_status status = set_up(made, network, options, error);
    if (status == TGR_OK)
        *node = made;
    else
        tgr_node_free(made);
    return status;
}

void tgr_node_free(tgr_node *node) {
    if (!node)
        return;
    tgr_plan_free(node->plan);
    tgr_mixing_free(node->mixing);
    tgr_method_free(node->method);
    tgr_options_free(node->options);
    tgr_notes_free(node->notes);
    free(node);
}

tgr_program_pair tgr_node_programs(const tgr_node *node, int32_t program) {
    const tgr_plan *plan = node->plan;
    if (program == 1)
        return (tgr_program_pair){&plan->enter, &plan->leave};
    return (tgr_program_pair){program == 0 ? &plan->start : &plan->special[program - 1], NULL};
}

static tgr_instant instant_of(const tgr_node *node, int64_t iteration, double step) {
    return (tgr_instant){
        .iteration = iteration, .step = {step, step}, .curvatures = node->setting.curvatures};
}

int32_t tgr_node_program(const tgr_node *node, int64_t iteration, double step) {
    tgr_instant now = instant_of(node, iteration, step);
    return iteration == 0 ? 0 : 1 + (int32_t)tgr_plan_due(node->plan, node->seed, &now);
}

void tgr_node_coefficients(const tgr_node *node, int32_t program, int64_t iteration, double step,
                           double *values) {
    tgr_instant now = instant_of(node, iteration, step);
    tgr_program_pair pair = tgr_node_programs(node, program);
    tgr_program_coefficients(pair.first, &now, values);
    if (pair.second)
        tgr_program_coefficients(pair.second, &now, values + pair.first->coefficient_count);
}

size_t tgr_node_links(tgr_node *node, int64_t iteration, tgr_node_link *links, double *push_self) {
    tgr_mixing *mixing = node->mixing;
    int32_t own = node->spec.node;
    *push_self = 1;
    if (mixing->uniform > 0) {
        if (mixing->nodes == 2)
            *links = (tgr_node_link){1 - own, true, true, mixing->uniform / 2, mixing->uniform / 2};
        return mixing->nodes == 2;
    }
    const tgr_link_weights *weights = tgr_mixing_at(mixing, iteration);
    const double *pull = weights->pull, *push = weights->push ? weights->push : pull;
    if (weights->push_sum)
        *push_self = weights->push_sum[own];
    size_t count = 0;
    for (size_t link = mixing->first[own]; link < mixing->first[own + 1]; link++) {
        size_t back = tgr_mixing_link(mixing, mixing->neighbour[link], own);
        tgr_node_link found = {.neighbour = mixing->neighbour[link],
                               .hears = pull[link] != 0 || push[link] != 0,
                               .tells = pull[back] != 0 || push[back] != 0,
                               .pull = pull[link],
                               .push = push[link]};
        if (found.hears || found.tells)
            links[count++] = found;
    }
    return count;
}

tgr_status tgr_node_compress(const tgr_node *node, int64_t iteration, int32_t sample,
                             const void *row, void *out, tgr_error *error) {
    if (!node->plan->compresses)
        return tgr_fail(error, TGR_INVALID, "this method compresses nothing");
    void *scratch = tgr_aligned(node->compressor.scratch_bytes, 1);
    if (!scratch)
        return tgr_no_memory(error);
    tgr_random random =
        tgr_random_stream(node->seed, TGR_RANDOM_COMPRESS, node->spec.node, iteration, sample);
    tgr_compress(&node->compressor, row, &random, scratch, out);
    free(scratch);
    return TGR_OK;
}

void tgr_node_noise(const tgr_node *node, int64_t iteration, int32_t sample, void *out) {
    const tgr_kernels *kernels = tgr_best_kernels(node->precision);
    size_t dimension = node->spec.dimension;
    tgr_random stream = tgr_noise_stream(node->seed, iteration, &(tgr_op){.sample = sample});
    kernels->fill(out, 0, dimension);
    kernels->add_noise(out, dimension, 1, &stream, node->spec.node * dimension);
}
