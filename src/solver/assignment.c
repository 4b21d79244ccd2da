/* Putting a run's parts together from its problem and options. */
#include "solver/assignment.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "convex/linear.h"
#include "data/encoding.h"
#include "io/network_file.h"
#include "network/tree.h"
#include "objective/callback.h"
#include "options/settings.h"
#include "risk/mlp.h"
#include "solver/identity.h"
#include "solver/setting.h"
#include "solver/site.h"
#include "solver/statistics.h"
#include "trackgrad/network.h"

enum { DEFAULT_NODES = 8, DEFAULT_BATCH = 32, SOLVER_VECTORS = 20 };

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
        return tgr_fail(error, TGR_INVALID, "the data has no labels");
    if (!problem->data && (problem->test || job->settings->test))
        return tgr_fail(error, TGR_INVALID, "--test needs data to train on");
    if (!problem->data && job->settings->l2.value > 0)
        return tgr_fail(error, TGR_INVALID, "--l2 applies only to models on data");
    if (!problem->data && job->settings->nonconvex > 0)
        return tgr_fail(error, TGR_INVALID, "--nonconvex applies only to models on data");
    if (synthetic && job->settings->l1.value > 0)
        return tgr_fail(error, TGR_INVALID, "--l1 does not apply to --problem");
    if (!job->settings->out && (job->settings->checkpoint_every || job->settings->resume))
        return tgr_fail(error, TGR_INVALID, "checkpoints live in a folder: give --out");
    TGR_TRY(tgr_check_penalty_choice(job->options, problem->data, error));
    return problem->data ? TGR_OK : tgr_specify_statistics(job->options, NULL, 0, NULL, error);
}

/* Hosts may differ, and all must round alike, so they take the best kernels that all can run. */
static tgr_status choose_kernels(tgr_assignment *job, tgr_error *error) {
    static const char *const best_first[] = {"avx512", "avx2", "baseline"};
    tgr_precision precision = job->settings->precision;
    const tgr_kernels **kernels = &job->host.kernels;
    TGR_TRY(agreed(job, tgr_choose_kernels(job->settings->isa, precision, kernels, error), error));
    double place = strcmp((*kernels)->isa, best_first[0]) == 0
                       ? 0
                       : 1 + (strcmp((*kernels)->isa, best_first[1]) != 0);
    tgr_study_subject(job->host.group, "The processor's instruction set, so that all round alike");
    TGR_TRY(tgr_group_max(job->host.group, &place, 1, error));
    if (!(place >= 0 && place <= 2))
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
    double least =
        job->setting.unchecked ? -1 : tgr_method_traits_of(job->method)->least_eigenvalue;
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

/* The cheap checks that need the whole network come before the first large allocation. */
static tgr_status check_memory(const tgr_assignment *job, double dimension, tgr_error *error) {
    double needed = (3.0 * job->host.local_count + SOLVER_VECTORS) * dimension *
                    (double)job->host.kernels->size;
    if (needed <= tgr_memory_limit())
        return TGR_OK;
    return tgr_fail(
        error, TGR_INVALID,
        "%d nodes of %.0f parameters need at least %.3g GB, past the memory limit of %.3g GB",
        job->host.local_count, dimension, needed / 1e9, tgr_memory_limit() / 1e9);
}

static tgr_status make_quadratic(tgr_assignment *job, tgr_error *error) {
    tgr_quadratic_spec spec;
    TGR_TRY(tgr_quadratic_parse(job->settings->problem, &spec, error));
    TGR_TRY(check_memory(job, spec.dim, error));
    TGR_TRY(tgr_quadratic_new(&job->host, &spec, &job->quadratic, error));
    if (spec.zeta != job->quadratic->spec.zeta)
        tgr_note(job->notes, "A single node has no heterogeneity, so zeta is 0.");
    job->objective = &job->quadratic->base;
    strcpy(job->model_name, "quadratic");

    return TGR_OK;
}

static tgr_status specify_risk(const tgr_assignment *job, const tgr_data *data, tgr_risk_spec *spec,
                               tgr_error *error) {
    TGR_TRY(tgr_shape_parse(job->settings->model, data->table.columns, data->classes,
                            !job->settings->no_intercept, &spec->shape, error));
    bool linear = spec->shape.layers == 1;
    bool batched = job->settings->batch.automatic &&
                   (!linear || tgr_method_traits_of(job->method)->reduces_variance);
    spec->nonconvex = job->settings->nonconvex;
    bool convex = linear && spec->nonconvex == 0;
    spec->l2 =
        tgr_real_or(job->settings->l2,
                    convex && job->settings->l1.value == 0 ? 1 / (double)data->total_rows : 0);
    spec->batch = (size_t)tgr_integer_or(job->settings->batch, batched ? DEFAULT_BATCH : 0);
    spec->few_passes = job->newton;
    spec->equal_nodes = job->settings->weighting == TGR_WEIGHTING_NODES;
    TGR_TRY(tgr_specify_statistics(
        job->options, data, data->per_rank ? job->host.local_count : job->host.nodes, spec, error));
    /* A linear model leaves out unused features, and no more are used than there are entries. */
    tgr_shape used = spec->shape;
    if (convex && !data->per_rank)
        used.width[0] = TGR_MIN(used.width[0], tgr_table_start(&data->table, data->table.rows));
    return check_memory(job, (double)tgr_shape_offset(&used, used.layers), error);
}

/* A site of a study scores its own test rows, and nothing of them leaves it. */
static tgr_status read_site_test_set(tgr_assignment *job, const tgr_data *data, tgr_error *error) {
    tgr_group *group = job->host.group;
    tgr_options *options = NULL;
    tgr_status status = tgr_options_copy(job->options, &options, error);
    if (status == TGR_OK && job->settings->site_intercepts && !job->settings->at_site)
        status = tgr_options_set(options, "at-site", tgr_study_site(group, tgr_group_rank(group)),
                                 error);
    if (status == TGR_OK)
        status = tgr_data_read_test(job->settings->test, data->encoding, options, NULL, &job->test,
                                    error);
    tgr_options_free(options);
    return status;
}

static tgr_status take_test_set(tgr_assignment *job, const tgr_problem *problem, tgr_error *error) {
    const tgr_data *data = problem->data;
    tgr_data *given = problem->test;
    if (!given && job->settings->test && tgr_group_is_study(job->host.group))
        return read_site_test_set(job, data, error);
    if (!given && job->settings->test)
        return tgr_data_read_test(job->settings->test, data->encoding, job->options,
                                  job->host.group, &job->test, error);
    given = given ? given : data->test;
    if (given && (!given->target || given->table.columns != data->table.columns ||
                  given->classes != data->classes))
        return tgr_fail(error, TGR_INVALID,
                        "the test set needs labels, and the training data's encoding");
    job->test = given ? tgr_data_retain(given) : NULL;
    return TGR_OK;
}

/* Newton's table does not depend on the split, and rows in their order need no shuffled copy. */
static bool keeps_order(const tgr_assignment *job, const tgr_data *data) {
    const tgr_settings *settings = job->settings;
    return settings->inference && job->newton && !settings->split && data->sites == 0 &&
           settings->weighting == TGR_WEIGHTING_ROWS;
}

static void describe_data(tgr_assignment *job, const tgr_data *data) {
    bool natural =
        data->sites || (data->per_rank && job->host.nodes == tgr_group_size(job->host.group));
    job->split = job->settings->split     ? job->settings->split
                 : natural                ? "sites"
                 : keeps_order(job, data) ? "contiguous"
                                          : "iid";
    job->data_description = json_deep_copy(data->description);
    job->encoding = tgr_encoding_retain(data->encoding);
    job->per_rank = data->per_rank;
    tgr_shape_name(&job->risk->user_shape, job->model_name, sizeof job->model_name);
}

static tgr_status make_risk(tgr_assignment *job, const tgr_problem *problem, tgr_error *error) {
    tgr_data *data = problem->data;
    tgr_risk_spec spec = {0};
    tgr_shards shards = {0};
    tgr_status status = specify_risk(job, data, &spec, error);
    if (status == TGR_OK)
        status = tgr_admit_model(job->host.group, job->options, data, &spec.shape, error);
    if (status == TGR_OK)
        status = tgr_split(data, keeps_order(job, data) ? "contiguous" : job->settings->split,
                           data->per_rank ? job->host.local_count : job->host.nodes, job->host.seed,
                           &shards, error);
    status = agreed(job, status, error);
    if (status == TGR_OK)
        status = tgr_choose_penalty(job->options, &job->host, data, &shards, &spec,
                                    &job->penalty_choice, job->notes, error);
    if (status == TGR_OK)
        status = (spec.shape.layers == 1 && spec.nonconvex == 0
                      ? tgr_linear_model_new
                      : tgr_mlp_new)(&job->host, &spec, data, &shards, &job->risk, error);
    job->objective = job->risk ? &job->risk->base : NULL;
    tgr_shards_release(&shards);
    TGR_TRY(status);

    if (!job->objective)
        return tgr_no_memory(error);
    if (spec.l2 > 0 && !job->settings->l2.is_number)
        job->risk->spec.l2 = 1 / job->risk->total_weight;
    if (job->objective->noisy)
        job->setting.epoch = fmax(1, job->risk->total_rows / job->host.nodes / (double)spec.batch);
    describe_data(job, data);
    if (job->settings->out && (data->per_rank || tgr_group_rank(job->host.group) == 0))
        job->training_rows = tgr_data_retain(data);
    TGR_TRY(take_test_set(job, problem, error));
    const json_t *remarks = job->test ? json_object_get(job->test->description, "notes") : NULL;
    for (size_t k = 0; k < json_array_size(remarks); k++)
        tgr_note(job->notes, "Test set: %s", json_string_value(json_array_get(remarks, k)));
    return TGR_OK;
}

static tgr_status make_objective(tgr_assignment *job, const tgr_problem *problem,
                                 tgr_error *error) {
    if (problem->data)
        return make_risk(job, problem, error);
    if (!problem->oracle)
        return make_quadratic(job, error);

    job->per_rank = job->host.group != NULL; /* nothing says that the ranks share a file system */
    strcpy(job->model_name, "callback");
    TGR_TRY(check_memory(job, (double)problem->oracle->dimension, error));
    return tgr_callback_new(&job->host, problem->oracle, &job->objective, error);
}

static tgr_status check_newton(const tgr_assignment *job, const tgr_objective *objective,
                               tgr_error *error) {
    if (!objective->operations->newton)
        return tgr_fail(error, TGR_INVALID,
                        "newton needs a convex linear model on data: use --method gt");
    if (objective->noisy)
        return tgr_fail(error, TGR_INVALID,
                        "newton uses all rows in every step: give no --batch, or use --method gt");
    if (!job->settings->step.automatic || strcmp(job->settings->decay, "auto") != 0 ||
        job->settings->warmup)
        return tgr_fail(error, TGR_INVALID,
                        "newton finds its own step: give no --step, --decay or --warmup");
    return TGR_OK;
}

/* Since that release, two methods have gained a last variable. It was as if 0 there. */
static int count_released_state(const tgr_assignment *job) {
    int count = job->plan->state_count;
    return count - (tgr_method_traits_of(job->method)->built_in &&
                    strcmp(job->plan->state_names[count - 1], "offset") == 0);
}

static void note_idle_compression(const tgr_assignment *job) {
    size_t row_bytes = job->objective->dimension * job->host.kernels->size;
    if (job->plan->idle_compression)
        tgr_note(job->notes, TGR_IDLE_COMPRESSION_NOTE, job->plan->idle_compression);
    else if (job->plan->compresses && job->compressor.wire_bytes >= row_bytes)
        tgr_note(job->notes,
                 "Q saves no bytes: for %zu parameters, --compress %s is as long as the vector "
                 "itself.",
                 job->objective->dimension, job->settings->compress);
}

static tgr_status plan_method(tgr_assignment *job, tgr_error *error) {
    if (!job->objective)
        return tgr_no_memory(error);
    if (job->newton)
        TGR_TRY(check_newton(job, job->objective, error));
    const tgr_method_traits *traits = tgr_method_traits_of(job->method);
    tgr_setting *setting = &job->setting;
    bool plain = job->settings->precondition == TGR_PRECONDITION_AUTO ||
                 job->settings->precondition == TGR_PRECONDITION_NONE;
    setting->pointwise_gradient = job->objective->pointwise && plain;
    TGR_TRY(tgr_complete_setting(setting, job->method, job->mixing, job->options,
                                 job->objective->dimension, &job->compressor, error));
    TGR_TRY(tgr_method_plan(job->method, setting, &job->plan, error));
    job->released_state_count = count_released_state(job);
    note_idle_compression(job);
    job->noisy = job->objective->noisy && (!traits->reduces_variance || job->objective->deep);
    return tgr_find_invariance(job->plan, &job->invariance, error);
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
    job->setting = (tgr_setting){.epoch = 1, .unchecked = settings->unchecked};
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
    TGR_TRY(agreed(job, make_objective(job, problem, error), error));
    return agreed(job, plan_method(job, error), error);
}

tgr_status tgr_accelerate(tgr_assignment *job, tgr_error *error) {
    const tgr_objective *objective = job->objective;
    tgr_form form = objective->preconditioner.form;
    if (!(job->settings->step.automatic && objective->is_loss && objective->convex &&
          !objective->noisy && job->setting.symmetric && !job->setting.changing &&
          (form == TGR_DIAGONAL || form == TGR_SHARED_BLOCK)))
        return TGR_OK;
    tgr_plan *plan = NULL;
    job->setting.accelerated = true;
    TGR_TRY(tgr_method_plan(job->method, &job->setting, &plan, error));
    job->setting.accelerated = plan->uses_momentum;
    tgr_plan_free(plan->uses_momentum ? job->plan : plan);
    job->plan = job->setting.accelerated ? plan : job->plan;
    return TGR_OK;
}

tgr_status tgr_plan_for_curvatures(tgr_assignment *job, tgr_error *error) {
    tgr_plan *plan = NULL;
    tgr_invariance assumed = job->invariance, found;
    TGR_TRY(tgr_method_plan(job->method, &job->setting, &plan, error));
    tgr_plan_free(job->plan);
    job->plan = plan;
    TGR_TRY(tgr_find_invariance(plan, &found, error));
    if (job->settings->step.automatic &&
        (found.linear < assumed.linear || found.starts_anywhere < assumed.starts_anywhere ||
         found.bears_changes < assumed.bears_changes))
        return tgr_fail(error, TGR_INVALID,
                        "with this objective's L and mu, the method takes a branch that the "
                        "automatic step would make wrong: give --step");
    return TGR_OK;
}

void tgr_assignment_release(tgr_assignment *job) {
    tgr_objective_free(job->objective);
    tgr_data_free(job->test);
    tgr_data_free(job->training_rows);
    tgr_encoding_free(job->encoding);
    json_decref(job->data_description);
    tgr_halo_free(job->halo);
    tgr_mixing_free(job->mixing);
    free(job->network_name);
    tgr_plan_free(job->plan);
    tgr_method_free(job->method);
    tgr_notes_free(job->notes);
    tgr_options_free(job->options);
}

void tgr_export_point(const tgr_assignment *job, double *x, double *user) {
    const tgr_risk *risk = job->risk;
    if (risk)
        tgr_basis_export(&risk->basis, &risk->spec.shape, &risk->user_shape, x, user);
    else
        memcpy(user, x, job->objective->dimension * sizeof(double));
}

void tgr_import_point(const tgr_assignment *job, const double *user, double *x) {
    const tgr_risk *risk = job->risk;
    if (risk)
        tgr_basis_import(&risk->basis, &risk->spec.shape, &risk->user_shape, user, x);
    else
        memcpy(x, user, job->objective->dimension * sizeof(double));
}
