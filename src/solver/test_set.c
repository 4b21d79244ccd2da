/* Scoring a run on its test set. */
#include "solver/test_set.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "model/score.h"

typedef struct {
    const tgr_assignment *job;
    double *x, *user; /* a point, in the engine's variables and in the user's */
    double *values;   /* a prediction per row */
} scorer;

/* The sums of this process's test rows, at `x`, which it overwrites. */
static tgr_status sum_quality(const scorer *s, tgr_quality_sums *sums, tgr_error *error) {
    const tgr_assignment *job = s->job;
    tgr_export_point(job, s->x, s->user);
    TGR_TRY(tgr_shape_predict(&job->risk->user_shape, s->user, &job->test->table,
                              TGR_PREDICT_VALUES, job->host.threads, s->values, &(size_t){0},
                              error));
    for (size_t r = 0; job->test->exposure && r < job->test->table.rows; r++)
        s->values[r] *= job->test->exposure[r];
    *sums = tgr_quality_sums_of(job->test, s->values);
    return TGR_OK;
}

static tgr_status score_mean(const scorer *s, const double *mean, double *metrics,
                             tgr_error *error) {
    const tgr_data *test = s->job->test;
    tgr_quality_sums own;
    memcpy(s->x, mean, s->job->objective->dimension * sizeof(double));
    TGR_TRY(sum_quality(s, &own, error));
    double totals[2] = {own.sum, own.weight};
    TGR_TRY(tgr_group_sum(test->per_rank ? s->job->host.group : NULL, totals, 2, error));
    metrics[test->classes ? TGR_METRIC_TEST_ACCURACY : TGR_METRIC_TEST_RMSE] =
        tgr_quality_of(test, (tgr_quality_sums){totals[0], totals[1]});
    return TGR_OK;
}

/* A node's model is not sent anywhere, so it is scored on the test rows of its own process. */
static tgr_status score_nodes(const scorer *s, tgr_run *run, double *metrics, tgr_error *error) {
    const tgr_assignment *job = s->job;
    bool classifies = job->test->classes;
    double sign = classifies ? -1 : 1, worst = -INFINITY; /* the largest of sign × quality */
    double *qualities = run->course.monitor.node_values;
    for (int32_t i = 0; i < job->host.local_count; i++) {
        tgr_quality_sums sums;
        job->host.kernels->widen(s->x, tgr_engine_row(run->course.engine, 0, i),
                                 job->objective->dimension);
        TGR_TRY(sum_quality(s, &sums, error));
        qualities[i] = tgr_quality_of(job->test, sums);
        worst = fmax(worst, sign * qualities[i]);
    }
    TGR_TRY(tgr_group_max(job->host.group, &worst, 1, error));
    metrics[classifies ? TGR_METRIC_WORST_NODE_ACCURACY : TGR_METRIC_WORST_NODE_RMSE] =
        sign * worst;
    tgr_ledger before = job->ledger; /* the sum serves only the log */
    tgr_status status = tgr_node_means(
        &run->course.monitor, 1,
        &metrics[classifies ? TGR_METRIC_MEAN_NODE_ACCURACY : TGR_METRIC_MEAN_NODE_RMSE], error);
    run->job.ledger = before;
    return status;
}

tgr_status tgr_score_test_set(tgr_run *run, const double *mean, bool by_node, double *metrics,
                              tgr_error *error) {
    const tgr_assignment *job = &run->job;
    if (job->test->time) /* its concordance is found once, when the run has ended */
        return TGR_OK;
    size_t dimension = job->objective->dimension, user = job->objective->user_dimension;
    double *space = tgr_aligned(dimension + user + job->test->table.rows, sizeof(double));
    if (!space)
        return tgr_no_memory(error);
    scorer s = {job, space, space + dimension, space + dimension + user};
    tgr_status status = score_mean(&s, mean, metrics, error);
    /* The worst node's score would show one site's to the others. */
    if (status == TGR_OK && by_node && !tgr_group_is_study(job->host.group))
        status = score_nodes(&s, run, metrics, error);
    free(space);
    return status;
}
