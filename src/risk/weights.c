/* The weights of a risk's rows. */
#include "risk/weights.h"

#include <math.h>

#include "base/memory.h"
#include "risk/row_sums.h"

static size_t class_count(const tgr_risk *risk) {
    const tgr_shape *shape = &risk->spec.shape;
    return risk->spec.balanced ? TGR_MAX(shape->width[shape->layers], 2) : 1;
}

static size_t class_of(const tgr_risk *risk, size_t position) {
    return risk->spec.balanced ? (size_t)risk->label[position] : 0;
}

static void add_class_weights(const void *context, tgr_row_worker *worker, int32_t node,
                              double *sum) {
    (void)context;
    const tgr_risk *risk = worker->risk;
    for (size_t r = risk->first[node]; r < risk->first[node + 1]; r++)
        sum[class_of(risk, r)] += risk->weight[r];
}

/* Gives every class the same total, and the rows a mean of 1. */
static tgr_status normalise(tgr_risk *risk, tgr_row_sums *sums, double *totals, tgr_error *error) {
    tgr_row_job job = {.length = class_count(risk), .add_node = add_class_weights};
    TGR_TRY(tgr_sum_rows(sums, &job, totals, error));
    double classes = 0;
    risk->total_weight = 0;
    for (size_t k = 0; k < job.length; k++) {
        risk->total_weight += totals[k];
        classes += totals[k] > 0;
    }
    for (size_t r = 0; r < tgr_risk_local_rows(risk); r++)
        if (risk->weight[r] > 0)
            risk->weight[r] *= risk->total_rows / (classes * totals[class_of(risk, r)]);
    for (int32_t i = 0; risk->spec.equal_nodes && i < risk->base.host.local_count; i++) {
        size_t rows = risk->first[i + 1] - risk->first[i];
        double *own = risk->weight + risk->first[i], sum = 0;
        for (size_t r = 0; r < rows; r++)
            sum += own[r];
        tgr_scale(risk->base.host.wide, own, sum > 0 ? (double)rows / sum : 0, own, rows);
    }
    return TGR_OK;
}

enum { EVENTS, EXPOSURE, MEANS };

static void add_events(const void *context, tgr_row_worker *worker, int32_t node, double *sum) {
    (void)context;
    const tgr_risk *risk = worker->risk;
    double share = tgr_node_share(risk, node);
    for (size_t r = risk->first[node]; r < risk->first[node + 1]; r++) {
        double weight = risk->weight ? share * risk->weight[r] : share;
        sum[EVENTS] += weight * risk->label[r];
        sum[EXPOSURE] += risk->exposure ? weight * risk->exposure[r] : weight;
    }
}

/* A count y over an exposure t has t times the loss of the rate y/t. With an intercept, the unit of
 * exposure is free. It is chosen to make the overall rate 1, so that x = 0 is the best model
 * without features, and has the curvature that the preconditioner starts from. */
static void make_rates(tgr_risk *risk, const double *means) {
    bool free_unit = risk->spec.shape.intercept && means[EVENTS] > 0;
    double rate = free_unit ? means[EVENTS] / means[EXPOSURE] : 1;
    for (size_t r = 0; r < tgr_risk_local_rows(risk); r++) {
        double expected = risk->exposure ? rate * risk->exposure[r] : rate;
        risk->label[r] /= expected;
        risk->weight[r] *= expected;
    }
    if (!free_unit) /* the curvature will rise to the overall rate */
        risk->curvature_bound = fmax(means[EVENTS] / means[EXPOSURE], 1);
    risk->basis.target_offset = log(rate);
    risk->mean_weight = rate * means[EXPOSURE];
}

static tgr_status weigh(tgr_risk *risk, tgr_row_sums *sums, double *totals, tgr_error *error) {
    const tgr_loss *loss = risk->spec.shape.loss;
    bool weighted = risk->weight || risk->spec.balanced;
    if (!risk->weight && (risk->spec.balanced || !loss->stratified)) {
        risk->weight = tgr_aligned(tgr_risk_local_rows(risk), sizeof(double));
        TGR_TRY(tgr_group_allocated(risk->base.host.group, risk->weight, error));
        risk->base.host.wide->fill(risk->weight, 1, tgr_risk_local_rows(risk));
    }
    if (weighted)
        TGR_TRY(normalise(risk, sums, totals, error));
    if (!loss->counts_events)
        return TGR_OK;
    double means[MEANS];
    TGR_TRY(
        tgr_sum_rows(sums, &(tgr_row_job){.length = MEANS, .add_node = add_events}, means, error));
    if (!loss->stratified)
        make_rates(risk, means);
    else if (means[EVENTS] > 0) /* each event adds one covariance to the Hessian */
        risk->curvature_bound *= means[EVENTS];
    return TGR_OK;
}

tgr_status tgr_weigh_rows(tgr_risk *risk, tgr_error *error) {
    risk->total_weight = risk->total_rows;
    risk->mean_weight = 1;
    risk->curvature_bound = risk->spec.shape.loss->curvature_bound;
    if (!risk->weight && !risk->spec.balanced && !risk->spec.shape.loss->counts_events)
        return TGR_OK;
    tgr_row_sums sums = {.risk = risk};
    double *totals = tgr_zeros(class_count(risk), sizeof *totals);
    tgr_status status = tgr_group_allocated(risk->base.host.group, totals, error);
    if (status == TGR_OK)
        status = weigh(risk, &sums, totals, error);
    tgr_row_sums_release(&sums);
    free(totals);
    free(risk->exposure);
    risk->exposure = NULL;
    return status;
}
