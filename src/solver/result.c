/* What a run says about itself, as typed values. */
#include "solver/check.h"

tgr_outcome tgr_run_outcome(const tgr_run *run) {
    return run->ending.outcome;
}

int64_t tgr_run_iteration(const tgr_run *run) {
    return run->course.iteration;
}

int64_t tgr_run_iteration_limit(const tgr_run *run) {
    return tgr_limit_of(run);
}

double tgr_run_tolerance(const tgr_run *run) {
    return run->ending.tolerance;
}

size_t tgr_run_node_count(const tgr_run *run) {
    return (size_t)run->job.host.nodes;
}

size_t tgr_run_dimension(const tgr_run *run) {
    return run->job.objective->user_dimension;
}

const double *tgr_run_history(const tgr_run *run, size_t *rows) {
    *rows = run->history.count;
    return run->history.rows;
}

const tgr_inference *tgr_run_inference(const tgr_run *run) {
    return tgr_table_of(&run->inferred);
}

tgr_result tgr_run_result(const tgr_run *run) {
    static const char *const forms[] = {[TGR_IDENTITY] = "none",
                                        [TGR_DIAGONAL] = "diagonal",
                                        [TGR_SHARED_BLOCK] = "full",
                                        [TGR_WHOLE] = "full"};
    const tgr_assignment *job = &run->job;
    const tgr_risk *risk = job->risk;
    double loop_seconds = run->history.earlier[TGR_METRIC_SECONDS] + run->history.loop_seconds;
    return (tgr_result){.outcome = run->ending.outcome,
                        .metrics = tgr_history_last(&run->history),
                        .tolerance = run->ending.tolerance,
                        .advice = run->ending.advice,
                        .notes = job->notes ? (const char *const *)job->notes->items : NULL,
                        .note_count = job->notes ? job->notes->count : 0,
                        .model = job->model_name,
                        .method = tgr_method_traits_of(job->method)->name,
                        .network = job->network_name,
                        .weights = tgr_mixing_rule(job->mixing),
                        .split = job->split,
                        .nodes = tgr_run_node_count(run),
                        .dimension = tgr_run_dimension(run),
                        .rows = risk ? (size_t)risk->total_rows : 0,
                        .features = risk ? risk->user_shape.width[0] : tgr_run_dimension(run),
                        .batch = risk ? risk->spec.batch : 0,
                        .l2 = risk ? risk->spec.l2 : 0,
                        .l1 = job->settings->l1.value,
                        .p = job->mixing->p,
                        .c = job->mixing->c,
                        .precondition = forms[job->objective->preconditioner.form],
                        .step = run->course.schedule.size,
                        .momentum = run->course.schedule.momentum,
                        .first_step = run->tuning.first_step,
                        .step_changes = (int64_t)run->tuning.step_changes,
                        .restarts = (int64_t)run->tuning.restarts,
                        .refreshes = (int64_t)run->tuning.tuner.refreshes,
                        .loop_seconds = loop_seconds,
                        .train_seconds = run->history.setup_seconds + loop_seconds};
}

const tgr_evaluation *tgr_run_test_scores(const tgr_run *run) {
    return run->assessment.test;
}

const tgr_cross_validation *tgr_run_cross_validation(const tgr_run *run) {
    const tgr_cross_validation *found = &run->job.penalty_choice.found;
    return found->count > 0 ? found : NULL;
}

const tgr_ranked_term *tgr_run_largest_terms(const tgr_run *run, size_t *count) {
    *count = run->assessment.terms.count;
    return run->assessment.terms.at;
}
