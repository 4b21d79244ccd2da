/* A run's result as JSON. */
#include "solver/summary.h"

#include <math.h>

#include "base/json.h"
#include "solver/advice.h"
#include "solver/decay.h"

static void set(json_t *object, const char *name, json_t *value) {
    json_object_set_new(object, name, value ? value : json_null());
}

static void set_count(json_t *object, const char *name, double count) {
    set(object, name, count < 0x1p63 ? json_integer((json_int_t)count) : tgr_json_number(count));
}

static void describe_step(const tgr_run *run, const tgr_result *result, json_t *json) {
    set(json, "step", tgr_json_number(result->step));
    set(json, "decay", json_string(tgr_decay_name(&run->course.schedule).text));
    if (run->course.schedule.warmup > 0)
        set_count(json, "warmup", run->course.schedule.warmup);
    set(json, "precondition", json_string(result->precondition));
    if (run->job.newton)
        set(json, "newton_step",
            json_string(result->l1 > 0                      ? "working set"
                        : run->job.objective->whole_hessian ? "whole Hessian"
                                                            : "conjugate gradients"));
    if (!tgr_is_tuning(&run->course))
        return;
    set(json, "momentum", json_real(result->momentum));
    set(json, "first_step", tgr_json_number(result->first_step));
    set(json, "step_changes", json_integer(result->step_changes));
    set(json, "restarts", json_integer(result->restarts));
    set(json, "refreshes", json_integer(result->refreshes));
}

static void describe_problem(const tgr_assignment *job, const tgr_result *result, json_t *json) {
    set_count(json, "nodes", (double)result->nodes);
    set_count(json, "rows", (double)result->rows);
    set_count(json, "features", (double)result->features);
    set_count(json, "dimension", (double)result->dimension);
    set(json, "network", json_string(result->network));
    set(json, "model", json_string(result->model));
    if (job->quadratic)
        set(json, "problem", json_string(job->settings->problem));
    if (!job->risk)
        return;
    set(json, "intercept", json_boolean(job->risk->spec.shape.intercept));
    if (job->risk->spec.balanced)
        set(json, "class_weight", json_string("balanced"));
    set(json, "l2", json_real(result->l2));
    if (job->settings->nonconvex > 0)
        set(json, "nonconvex", json_real(job->settings->nonconvex));
    set(json, "split", json_string(result->split));
    set(json, "weighting", json_string(TGR_TEXT_OF(job->options, weighting)));
    set(json, "batch",
        result->batch ? json_integer((json_int_t)result->batch) : json_string("full"));
    set(json, "data", json_deep_copy(job->data_description));
}

json_t *tgr_training_json(const tgr_run *run) {
    const tgr_assignment *job = &run->job;
    tgr_result result = tgr_run_result(run);
    json_t *json = json_object();
    set(json, "status", json_string(tgr_outcome_name(result.outcome)));
    set(json, "iterations", json_integer(run->course.iteration));
    for (int k = TGR_METRIC_OBJECTIVE; k <= TGR_METRIC_TEST_RMSE; k++)
        if (k <= TGR_METRIC_CONSENSUS_ERROR || !isnan(result.metrics[k]))
            set(json, tgr_metric_name(k), tgr_json_number(result.metrics[k]));
    for (int k = TGR_METRIC_MEAN_NODE_ACCURACY; k <= TGR_METRIC_WORST_NODE_RMSE; k++)
        if (!isnan(result.metrics[k]))
            set(json, tgr_metric_name(k), tgr_json_number(result.metrics[k]));
    if (run->ending.certificate.unbounded)
        set(json, "separating_features", tgr_separating_features(run));
    describe_step(run, &result, json);
    set(json, "tolerance", json_real(result.tolerance));
    describe_problem(job, &result, json);
    set(json, "method", json_string(result.method));
    set(json, "parameters", tgr_method_parameters(job->method, &job->setting));
    if (tgr_method_traits_of(job->method)->compresses)
        set(json, "compress", json_string(job->settings->compress));
    set(json, "l1", json_real(result.l1));
    set(json, "weights", json_string(result.weights));
    set(json, "p", tgr_json_number(result.p));
    set(json, "c", tgr_json_number(result.c));
    set(json, "precision", json_string(TGR_TEXT_OF(job->options, precision)));
    set(json, "seed", json_integer((json_int_t)job->host.seed));
    return json;
}

json_t *tgr_summary_json(const tgr_run *run) {
    tgr_result result = tgr_run_result(run);
    json_t *json = tgr_training_json(run);
    for (int k = TGR_METRIC_EXCHANGES; k <= TGR_METRIC_CONTROL_BYTES; k++)
        set_count(json, tgr_metric_name(k), result.metrics[k]);
    for (int k = TGR_METRIC_ROUNDS; k <= TGR_METRIC_GRADIENTS; k++)
        set_count(json, tgr_metric_name(k), result.metrics[k]);
    set(json, "loop_seconds", json_real(result.loop_seconds));
    set(json, "train_seconds", json_real(result.train_seconds));
    set(json, "threads", json_integer(tgr_engine_threads(run->course.engine)));
    set(json, "isa", json_string(run->job.host.kernels->isa));
    set(json, "ranks", json_integer(tgr_group_size(run->job.host.group)));
    set(json, "saved", json_string(run->saved));
    tgr_describe_assessment(&run->job, &run->assessment, json);
    tgr_describe_inference(&run->job, &run->inferred, json);
    set(json, "notes", tgr_notes_json(run->job.notes));
    if (result.advice)
        set(json, "advice", json_string(result.advice));
    return json;
}

tgr_status tgr_run_summary(const tgr_run *run, char **json, tgr_error *error) {
    return tgr_json_text(tgr_summary_json(run), json, error);
}
