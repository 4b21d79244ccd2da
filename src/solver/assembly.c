/* Putting a run's parts together from its problem and options. */
#include "solver/assembly.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/network_file.h"
#include "network/tree.h"
#include "options/settings.h"
#include "solver/identity.h"
#include "solver/objective_setup.h"
#include "solver/planning.h"
#include "solver/setting.h"
#include "solver/statistics.h"
#include "trackgrad/network.h"

enum { DEFAULT_NODES = 8 };

/* For steps that may fail on some ranks only. */
static tgr_status agreed(const tgr_assignment *job, tgr_status status, tgr_error *error) {
    return tgr_group_agree(job->host.group, status, error);
}

static tgr_status check_request(const tgr_assignment *job, const tgr_problem *problem,
                                tgr_error *error) {
    bool synthetic = job->settings->problem;
    if ((problem->data != NULL) + (problem->oracle != NULL) + synthetic != 1)
        return tgr_fail(
            error, TGR_INVALID,
            "give one thing to train on: data or --problem, or in a program, a gradient");
    if (problem->data && !problem->data->target)
        return tgr_fail(error, TGR_INVALID, "the data has no labels, so there is nothing to fit");
    if (!problem->data && (problem->test || job->settings->test))
        return tgr_fail(error, TGR_INVALID, "--test needs data to train on");
    if (!problem->data && job->settings->l2.value > 0)
        return tgr_fail(error, TGR_INVALID, "--l2 applies only to models on data");
    if (!problem->data && job->settings->nonconvex > 0)
        return tgr_fail(error, TGR_INVALID, "--nonconvex applies only to models on data");
    if (synthetic && job->settings->l1.value > 0)
        return tgr_fail(error, TGR_INVALID, "--l1 does not apply to --problem");
    if (!job->settings->out && (job->settings->checkpoint_every || job->settings->resume))
        return tgr_fail(error, TGR_INVALID,
                        "a checkpoint is kept in the output folder: give --out");
    TGR_TRY(tgr_check_penalty_choice(job->options, problem->data, error));
    return problem->data ? TGR_OK : tgr_specify_statistics(job->options, NULL, 0, NULL, error);
}

/* Hosts may differ, and all must round alike, so they take the best kernels that all can run. */
static tgr_status choose_kernels(tgr_assignment *job, tgr_error *error) {
    static const char *const best_first[] = {"avx512", "avx2", "baseline"};
    tgr_precision precision = job->settings->precision;
    const tgr_kernels **kernels = &job->host.kernels;
    TGR_TRY(agreed(job, tgr_choose_kernels(job->settings->isa, precision, kernels, error), error));
    const int last = TGR_LENGTH(best_first) - 1;
    double place = 0;
    while (place < last && strcmp((*kernels)->isa, best_first[(int)place]) != 0)
        place++;
    tgr_study_subject(job->host.group,
                      "The processor's instruction set, so that all sites round numbers alike");
    TGR_TRY(tgr_group_max(job->host.group, &place, 1, error));
    if (!(place >= 0 && place <= last))
        return tgr_study_damaged(error);
    TGR_TRY(tgr_choose_kernels(best_first[(int)place], TGR_F64, &job->host.wide, error));
    return tgr_choose_kernels(best_first[(int)place], precision, kernels, error);
}

static tgr_status load_method(tgr_assignment *job, tgr_error *error) {
    TGR_TRY(tgr_method_load(tgr_chosen_method(job->options), &job->method, error));
    job->newton = tgr_method_traits_of(job->method)->newton;
    return TGR_OK;
}

/* Inference sums the Hessian in any case, so Newton's method is its default where that can run. */
static tgr_status prefer_newton(tgr_assignment *job, tgr_error *error) {
    if (!tgr_infers_by_newton(job->options) || job->mixing->changing || job->mixing->faulty)
        return TGR_OK;
    tgr_method_free(job->method);
    job->method = NULL;
    job->newton = true;
    return tgr_method_load("newton", &job->method, error);
}

/* One node per site if there are sites, otherwise a small ring with a node for every rank. */
static tgr_status default_network(const tgr_assignment *job, const tgr_data *data, char *spec,
                                  size_t size, tgr_error *error) {
    double nodes = TGR_MAX(DEFAULT_NODES, tgr_group_size(job->host.group));
    if (tgr_group_is_study(job->host.group)) {
        nodes = tgr_group_size(job->host.group);
    } else if (data && (data->per_rank || data->sites)) {
        nodes = (double)TGR_MAX(data->sites, 1);
        TGR_TRY(tgr_group_sum(data->per_rank ? job->host.group : NULL, &nodes, 1, error));
    } else if (data) {
        nodes = data->time ? 1 : fmin(nodes, (double)data->total_rows); /* a node is a stratum */
    }
    tgr_format(spec, size, "%s:%.0f", tgr_default_generator((size_t)nodes), nodes);
    return TGR_OK;
}

static tgr_status connect_nodes(tgr_assignment *job, const tgr_problem *problem, tgr_error *error) {
    char spec[64];
    TGR_TRY(default_network(job, problem->data, spec, sizeof spec, error));
    tgr_network *network = NULL;
    double least = tgr_least_eigenvalue(job->method, job->options);
    tgr_status status =
        tgr_network_resolve(problem->network, spec, job->options, job->notes, &network, error);
    if (status == TGR_OK) {
        job->network_name = strdup(tgr_network_name(network));
        status = job->network_name
                     ? tgr_mixing_new(network, job->options, least, job->notes, &job->mixing, error)
                     : tgr_no_memory(error);
    }
    tgr_network_free(network);
    return status == TGR_OK ? tgr_hops_of_sum(job->mixing, &job->hops_of_sum, error) : status;
}

static tgr_status match_requests(const tgr_assignment *job, const tgr_problem *problem,
                                 tgr_error *error) {
    json_t *request = tgr_option_identity(job->options, true);
    if (problem->test)
        json_object_set_new(request, "--test", json_string("given"));
    tgr_status status = tgr_ranks_match(job->host.group, request, error);
    json_decref(request);
    return status == TGR_OK ? agreed(job, check_request(job, problem, error), error) : status;
}

static tgr_status match_networks(const tgr_assignment *job, tgr_error *error) {
    json_t *network = json_object();
    if (job->host.group)
        tgr_identify(network, "--network or --weights", tgr_mixing_fingerprint(job->mixing));
    tgr_status status = tgr_ranks_match(job->host.group, network, error);
    json_decref(network);
    return status;
}

tgr_status tgr_assign(tgr_assignment *job, const tgr_problem *problem, const tgr_options *options,
                      tgr_error *error) {
    job->notes = tgr_notes_new();
    TGR_TRY(tgr_options_copy(options, &job->options, error));
    const tgr_settings *settings = job->settings = tgr_settings_of(job->options);
    job->host = (tgr_host){
        .group = problem->group,
        .ledger = &job->ledger,
        .seed = (uint64_t)settings->seed,
        .threads = (int)tgr_integer_or(settings->threads, tgr_group_cores(problem->group))};
    job->setting = (tgr_setting){.epoch = 1};
    TGR_TRY(match_requests(job, problem, error));
    TGR_TRY(choose_kernels(job, error));
    TGR_TRY(agreed(job, load_method(job, error), error));
    TGR_TRY(agreed(job, connect_nodes(job, problem, error), error));
    TGR_TRY(match_networks(job, error));
    TGR_TRY(agreed(job, prefer_newton(job, error), error));
    bool allow_idle = !problem->oracle && !(problem->data && problem->data->per_rank);
    TGR_TRY(tgr_halo_new(job->mixing, job->host.group, allow_idle, &job->halo, error));
    job->host.nodes = job->mixing->nodes;
    job->host.local_count = job->halo->count;
    job->host.local_node = job->halo->node;
    TGR_TRY(agreed(job, tgr_make_objective(job, problem, error), error));
    return agreed(job, tgr_plan_method(job, error), error);
}
