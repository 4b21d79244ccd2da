/* Making a run's objective: a model's loss on data, the synthetic quadratic or the user's callback.
 */
#include "solver/objective_setup.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "convex/linear.h"
#include "data/encoding.h"
#include "objective/callback.h"
#include "options/settings.h"
#include "risk/mlp.h"
#include "solver/site.h"
#include "solver/statistics.h"

enum { DEFAULT_BATCH = 32 };

/* The fewest vectors of the model's size that a run holds: for each local node, and in the solver.
 */
enum { NODE_VECTORS = 3, SOLVER_VECTORS = 20 };

/* Refuses a run that cannot fit, before the first large allocation. */
static tgr_status check_memory(const tgr_assignment *job, double dimension, tgr_error *error) {
    double needed = ((double)NODE_VECTORS * job->host.local_count + SOLVER_VECTORS) * dimension *
                    (double)job->host.kernels->size;
    if (needed <= tgr_memory_limit())
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "%d nodes of %.0f parameters need at least %.3g GB, more than the %s: "
                    "use fewer nodes or a smaller model",
                    job->host.local_count, dimension, needed / 1e9,
                    tgr_describe_memory_limit().text);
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

static bool is_convex(const tgr_risk_spec *spec) {
    return spec->shape.layers == 1 && spec->nonconvex == 0;
}

/* The nodes that share the rows of `data`. */
static int32_t nodes_sharing(const tgr_assignment *job, const tgr_data *data) {
    return data->per_rank ? job->host.local_count : job->host.nodes;
}

static tgr_status specify_risk(const tgr_assignment *job, const tgr_data *data, tgr_risk_spec *spec,
                               tgr_error *error) {
    TGR_TRY(tgr_shape_parse(job->settings->model, data->table.columns, data->classes,
                            !job->settings->no_intercept, &spec->shape, error));
    bool linear = spec->shape.layers == 1;
    bool batched = job->settings->batch.automatic &&
                   (!linear || tgr_method_traits_of(job->method)->reduces_variance);
    spec->nonconvex = job->settings->nonconvex;
    bool convex = is_convex(spec);
    spec->l2 =
        tgr_real_or(job->settings->l2,
                    convex && job->settings->l1.value == 0 ? 1 / (double)data->total_rows : 0);
    spec->batch = (size_t)tgr_integer_or(job->settings->batch, batched ? DEFAULT_BATCH : 0);
    spec->few_passes = job->newton;
    spec->equal_nodes = job->settings->weighting == TGR_WEIGHTING_NODES;
    TGR_TRY(tgr_specify_statistics(job->options, data, nodes_sharing(job, data), spec, error));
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
                        "the test set needs labels, and the training data's encoding: make it with "
                        "tgr_data_from_arrays_like, or give its file as --test");
    job->test = given ? tgr_data_retain(given) : NULL;
    return TGR_OK;
}

/* Under Newton's method the table of coefficients does not depend on the split. The default split
 * then keeps the rows in their order, which saves a shuffled copy of them. */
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
                           nodes_sharing(job, data), job->host.seed, &shards, error);
    status = tgr_group_agree(job->host.group, status, error);
    if (status == TGR_OK)
        status = tgr_choose_penalty(job->options, &job->host, data, &shards, &spec,
                                    &job->penalty_choice, job->notes, error);
    if (status == TGR_OK)
        status = is_convex(&spec)
                     ? tgr_linear_model_new(&job->host, &spec, data, &shards, &job->risk, error)
                     : tgr_mlp_new(&job->host, &spec, data, &shards, &job->risk, error);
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

tgr_status tgr_make_objective(tgr_assignment *job, const tgr_problem *problem, tgr_error *error) {
    if (problem->data)
        return make_risk(job, problem, error);
    if (!problem->oracle)
        return make_quadratic(job, error);

    job->per_rank = job->host.group != NULL; /* nothing says that the ranks share a file system */
    strcpy(job->model_name, "callback");
    TGR_TRY(check_memory(job, (double)problem->oracle->dimension, error));
    return tgr_callback_new(&job->host, problem->oracle, &job->objective, error);
}
