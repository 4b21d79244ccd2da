/* The objective at several points of a line. */
#include "convex/line_search.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Five lengths a pass cost about as much as the pass's two products. Later passes take longer
 * strides, so that four of them reach 2⁻⁶⁰, which one huge feature may call for. */
enum { LENGTHS = 5, PASSES = 4, FIRST_STRIDE = 2, LATER_STRIDE = 16 };

typedef struct {
    const double *x, *move;
    double lengths[LENGTHS];
} line;

static void add_losses(const void *context, const tgr_chunk *chunk, double *values) {
    const line *job = context;
    tgr_layers *layers = &chunk->worker->layers;
    size_t count = chunk->model.rows.count * layers->shape->width[1];
    double *scores = chunk->worker->scratch, *moves = scores + count;
    memcpy(scores, tgr_chunk_scores(chunk, job->x), count * sizeof(double));
    double *trial = tgr_chunk_scores(chunk, job->move);
    memcpy(moves, trial, count * sizeof(double));
    for (int k = 0; k < LENGTHS; k++) {
        tgr_axpby(layers->kernels, trial, 1, scores, job->lengths[k], moves, count);
        tgr_layers_derivatives(layers, &chunk->model, &values[k]);
    }
}

static void add_stratum_losses(const void *context, tgr_row_worker *worker, int32_t node,
                               double *values) {
    const line *job = context;
    const tgr_risk *risk = worker->risk;
    tgr_stratum stratum = tgr_risk_stratum(risk, node);
    for (int k = 0; k < LENGTHS && stratum.rows > 0; k++) {
        tgr_axpby(risk->base.host.wide, worker->scratch, 1, job->x, job->lengths[k], job->move,
                  risk->base.dimension);
        tgr_partial_likelihood(&stratum,
                               tgr_node_scores(worker, node, worker->scratch, risk->scores),
                               risk->merges + risk->first[node], &values[k]);
        values[k] *= tgr_node_share(risk, node);
    }
}

double tgr_value_rounding(const tgr_expansion *at, double l1) {
    const double units = 16; /* in the last place */
    return units * DBL_EPSILON * tgr_penalised_value(at, l1);
}

double tgr_l1_change(const tgr_expansion *at, double l1, double length, const double *move) {
    const tgr_risk *risk = at->sums->risk;
    size_t penalised = l1 > 0 ? tgr_penalised_weights(risk) : 0;
    double change = 0;
    for (size_t j = 0; j < penalised; j++)
        if (move[j] != 0)
            change += fabs(at->x[j] + length * move[j]) - fabs(at->x[j]);
    return l1 * change;
}

tgr_status tgr_search_line(tgr_expansion *at, const double *move, double l1, double longest,
                           double *length, tgr_error *error) {
    const tgr_risk *risk = at->sums->risk;
    size_t outputs = risk->spec.shape.width[1];
    /* The l2 penalty along the line is  at_x + t × cross + t² × along. */
    double along = tgr_risk_penalty(risk, outputs, move, at->work);
    double cross = risk->base.host.wide->dot(at->work, at->x, risk->base.dimension);
    double at_x = tgr_risk_penalty(risk, outputs, at->x, at->work);
    double start = at->value; /* the l1 penalty counts from its value at x */
    double least = start, rounding = tgr_value_rounding(at, l1), next = longest;
    line job = {at->x, move, {0}};
    *length = 0;
    for (int pass = 0; pass < PASSES && *length == 0; pass++) {
        for (int k = 0; k < LENGTHS; k++) {
            job.lengths[k] = next;
            next /= pass == 0 ? FIRST_STRIDE : LATER_STRIDE;
        }
        double values[LENGTHS];
        tgr_row_job rows = {.length = LENGTHS,
                            .scratch =
                                risk->fate ? risk->base.dimension : 2 * outputs * TGR_LAYER_ROWS,
                            .context = &job,
                            .add = add_losses,
                            .add_node = risk->fate ? add_stratum_losses : NULL,
                            .gradients = 1};
        TGR_TRY(tgr_sum_rows(at->sums, &rows, values, error));
        for (int k = 0; k < LENGTHS; k++) {
            double t = job.lengths[k];
            double value =
                values[k] + at_x + t * (cross + t * along) + tgr_l1_change(at, l1, t, move);
            /* Where rounding hides the difference, Newton's own length is the one to trust. */
            if (value < least - rounding || (t == 1 && value <= least + rounding)) {
                least = value;
                *length = t;
            }
        }
    }
    return TGR_OK;
}
