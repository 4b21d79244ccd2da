/* Turning a measurement into a row of metrics. */
#include "solver/log.h"

#include <math.h>

#include "base/memory.h"
#include "objective/callback.h"
#include "solver/test_set.h"

/* The rows in `each` gradients of every node, less the `skipped` ones, where all nodes together
 * have `rows`. With absences every node counts as one of average size, in whole rows, so that the
 * count adds up exactly across a resume. */
static double rows_taken(const tgr_assignment *job, double each, double skipped, double rows) {
    double nodes = job->host.nodes;
    return job->settings->absent > 0 ? (each * nodes - skipped) * fmax(round(rows / nodes), 1)
                                     : each * rows;
}

static tgr_status measure_invariant(tgr_run *run, double *residual, tgr_error *error) {
    tgr_course *course = &run->course;
    void *mean = course->monitor.result;
    double messages[2], bytes[2];
    tgr_halo_traffic(run->job.halo, &messages[0], &bytes[0]);
    TGR_TRY(
        tgr_engine_invariant(course->engine, course->iteration, &course->schedule, mean, error));
    tgr_halo_traffic(run->job.halo, &messages[1], &bytes[1]);
    run->history.measuring_messages += messages[1] - messages[0];
    run->history.measuring_bytes += bytes[1] - bytes[0];
    *residual = sqrt(run->job.host.kernels->dot(mean, mean, course->objective->dimension));
    return TGR_OK;
}

tgr_status tgr_count_totals(tgr_run *run, double *metrics, tgr_error *error) {
    const tgr_history *history = &run->history;
    tgr_group *group = run->job.host.group;
    tgr_traffic traffic = tgr_engine_traffic(run->course.engine);
    tgr_halo_traffic(run->job.halo, &metrics[TGR_METRIC_WIRE_MESSAGES],
                     &metrics[TGR_METRIC_WIRE_BYTES]);
    metrics[TGR_METRIC_MESSAGES_SENT] = traffic.messages;
    metrics[TGR_METRIC_BYTES_SENT] = traffic.bytes;
    metrics[TGR_METRIC_WIRE_MESSAGES] -= history->measuring_messages;
    metrics[TGR_METRIC_WIRE_BYTES] += traffic.reduced_bytes - history->measuring_bytes;
    const tgr_assignment *job = &run->job;
    if (!job->newton) { /* Newton's method makes no exchanges */
        tgr_study_subject(group, "The messages and bytes that this site has sent");
        TGR_TRY(tgr_group_sum(group, &metrics[TGR_METRIC_MESSAGES_SENT],
                              TGR_METRIC_CONTROL_BYTES - TGR_METRIC_MESSAGES_SENT, error));
    }
    double tree_messages = 2.0 * (job->host.nodes - 1); /* up and down each link of the tree */
    metrics[TGR_METRIC_EXCHANGES] = traffic.exchanges;
    metrics[TGR_METRIC_CONTROL_BYTES] = tree_messages * job->ledger.numbers * sizeof(double);
    metrics[TGR_METRIC_ROUNDS] = (job->host.nodes > 1) * (traffic.exchanges - traffic.means) +
                                 (traffic.means + job->ledger.sums) * job->hops_of_sum;
    metrics[TGR_METRIC_GRADIENTS] =
        rows_taken(job, traffic.gradients, traffic.skipped, job->objective->rows_drawn) +
        rows_taken(job, traffic.full_gradients, traffic.full_skipped, job->objective->rows) +
        job->ledger.gradients;
    double checking =
        !run->course.rule.tuned; /* under an automatic step, the sums count as the method's own */
    metrics[TGR_METRIC_METHOD_ROUNDS] =
        metrics[TGR_METRIC_ROUNDS] - checking * job->ledger.sums * job->hops_of_sum;
    if (tgr_group_is_study(group)) { /* which counts what its links really carried */
        tgr_study_cost cost = tgr_study_cost_of(group);
        metrics[TGR_METRIC_CONTROL_BYTES] = cost.bytes;
        metrics[TGR_METRIC_ROUNDS] = traffic.exchanges - traffic.means + cost.hops;
        if (run->course.rule.tuned)
            metrics[TGR_METRIC_METHOD_ROUNDS] = metrics[TGR_METRIC_ROUNDS];
    }
    metrics[TGR_METRIC_METHOD_GRADIENTS] =
        metrics[TGR_METRIC_GRADIENTS] - checking * job->ledger.gradients;
    metrics[TGR_METRIC_SECONDS] = tgr_loop_seconds(history);
    for (int k = TGR_METRIC_EXCHANGES; k <= TGR_METRIC_METHOD_GRADIENTS; k++)
        metrics[k] += history->earlier[k];
    metrics[TGR_METRIC_ITERATION] = (double)run->course.iteration;
    metrics[TGR_METRIC_STEP] = tgr_step_at(&run->course.schedule, run->course.iteration);
    return TGR_OK;
}

tgr_status tgr_metrics_of(tgr_run *run, const tgr_measurement *now, double *metrics,
                          tgr_error *error) {
    const tgr_assignment *job = &run->job;
    for (int k = 0; k < TGR_METRIC_COUNT; k++)
        metrics[k] = NAN;
    metrics[TGR_METRIC_OBJECTIVE] = now->objective;
    metrics[TGR_METRIC_GRADIENT_NORM] = now->gradient_norm;
    metrics[TGR_METRIC_CONSENSUS_ERROR] = now->consensus;
    metrics[TGR_METRIC_RELATIVE_ERROR] = now->error;
    metrics[TGR_METRIC_GAP] =
        now->objective - tgr_real_or(job->settings->optimum, job->quadratic ? 0 : NAN);
    metrics[TGR_METRIC_DISTANCE] = now->distance;
    bool by_node =
        job->settings->test_nodes == TGR_TEST_NODES_ALL ||
        (job->settings->test_nodes == TGR_TEST_NODES_LAST && run->ending.outcome != TGR_RUNNING);
    if (job->test && isfinite(now->size))
        TGR_TRY(tgr_score_test_set(run, now->x, by_node, metrics, error));
    _Static_assert(TGR_METRIC_TEST_RMSE == TGR_METRIC_TEST_ACCURACY + 1, "an oracle fills both");
    if (isfinite(now->size))
        TGR_TRY(tgr_callback_test(job->objective, run->course.iteration, now->x,
                                  &metrics[TGR_METRIC_TEST_ACCURACY], error));
    if (job->plan->has_invariant)
        TGR_TRY(measure_invariant(run, &metrics[TGR_METRIC_TRACKING_RESIDUAL], error));
    return tgr_count_totals(run, metrics, error);
}

tgr_status tgr_log(tgr_run *run, const tgr_measurement *now, tgr_error *error) {
    double metrics[TGR_METRIC_COUNT];
    TGR_TRY(tgr_metrics_of(run, now, metrics, error));
    return tgr_history_add(&run->history, metrics) ? TGR_OK : tgr_no_memory(error);
}
