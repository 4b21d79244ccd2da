/* The duality gap of a linear model. */
#include "convex/duality.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Units in the last place that a term of u may be off by, from its score, its loss and its product.
 */
static const double TERM_ROUNDINGS = 32;

typedef struct {
    const tgr_expansion *at;
    const double *move;
    const tgr_scaling *scaling;
    bool with_rounding; /* of the features; that of the intercepts is always found */
} dual_job;

/* sizes += Σ_rows |the row, 1| ⊗ |α|. A row that is fitted exactly has an α of mere
 * rounding, so it is given the slack of a typical residual, on values of at most 1. A
 * classifier gets none, since its α is then at the edge of its domain, where no error can be made
 * up for. */
static void add_sizes(const dual_job *job, const tgr_chunk *chunk, const double *alpha,
                      double *restrict sizes) {
    const tgr_risk *risk = chunk->worker->risk;
    const tgr_shape *shape = &risk->spec.shape;
    size_t outputs = shape->width[1];
    const double *h = job->at->curvature + chunk->position * outputs;
    double residual =
        shape->loss->probabilities
            ? 0
            : sqrt(2 * tgr_shape_loss_scale(shape, job->at->value) / risk->mean_weight);
    size_t penalised = tgr_penalised_features(risk);
    const tgr_rows *rows = &chunk->model.rows;
    const double *restrict values = rows->values;
    for (size_t r = 0; r < rows->count; r++, alpha += outputs) {
        size_t start = tgr_row_start(rows, r), count = tgr_row_start(rows, r + 1) - start;
        for (size_t k = 0; k < outputs; k++) {
            double size = fabs(alpha[k]),
                   more = tgr_row_weight(chunk, r) * residual * h[r * outputs + k];
            for (size_t e = 0; job->with_rounding && e < count; e++) {
                size_t j = rows->first ? (size_t)rows->column[start + e] : e;
                double value = TGR_MIN(fabs(values[start + e]), job->scaling->ceiling[j]);
                sizes[j * outputs + k] += size * value + more * TGR_MIN(value, 1);
            }
            for (size_t e = count; !job->with_rounding && penalised < rows->columns && e-- > 0;) {
                size_t j = rows->first ? (size_t)rows->column[start + e] : e;
                if (j < penalised)
                    break;
                sizes[j * outputs + k] += (size + more) * fabs(values[start + e]);
            }
            if (chunk->model.intercept)
                sizes[rows->columns * outputs + k] += size + more;
        }
    }
}

/* Whether a row's term in u dwarfs those of ordinary rows. Such terms can cancel exactly and take
 * the others with them, although a difference of two wild features could still lower f. */
static bool drowns_others(const dual_job *job, const tgr_chunk *chunk, const double *alpha) {
    const tgr_rows *rows = &chunk->model.rows;
    size_t outputs = chunk->worker->risk->spec.shape.width[1];
    for (size_t k = 0; k < rows->count * outputs; k++) {
        size_t start = tgr_row_start(rows, k / outputs), end = tgr_row_start(rows, k / outputs + 1);
        for (size_t e = start; e < end; e++) {
            size_t j = rows->first ? (size_t)rows->column[e] : e - start;
            if (fabs(alpha[k] * ((const double *)rows->values)[e]) >
                tgr_row_weight(chunk, k / outputs) * job->scaling->ceiling[j])
                return true;
        }
    }
    return false;
}

/* `alpha` is in the place of the chunk's scores, and has the rows' weights. */
static void add_dual_point(const dual_job *job, const tgr_chunk *chunk, const double *alpha,
                           double gap, double *sum) {
    size_t d = chunk->worker->risk->base.dimension;
    sum[d] += job->scaling->tangled && drowns_others(job, chunk, alpha) ? INFINITY
                                                                        : chunk->model.weight * gap;
    add_sizes(job, chunk, alpha, sum + d + 1);
    tgr_chunk_add_back(chunk, sum);
}

static void add_dual_rows(const void *context, const tgr_chunk *chunk, double *sum) {
    const dual_job *job = context;
    const tgr_risk *risk = chunk->worker->risk;
    size_t outputs = risk->spec.shape.width[1], count = chunk->model.rows.count;
    size_t length = count * outputs;
    double *scores = chunk->worker->scratch, *changes = scores + length, gap = 0;
    memcpy(changes, tgr_chunk_scores(chunk, job->move), length * sizeof(double));
    double *alpha = tgr_chunk_derivatives(chunk, job->at->x, scores, NULL);
    for (size_t r = 0; r < count; r++) {
        tgr_loss_point at = tgr_chunk_point(chunk, scores, alpha, r);
        tgr_row_hessian_times(job->at->curvature + (chunk->position + r) * outputs, outputs,
                              changes + r * outputs);
        double own = risk->spec.shape.loss->dual_gap(&at, changes + r * outputs);
        gap += risk->weight ? risk->weight[chunk->position + r] * own : own;
    }
    for (size_t k = 0; k < length; k++)
        alpha[k] += changes[k];
    tgr_apply_row_weights(chunk, outputs, alpha);
    add_dual_point(job, chunk, alpha, gap, sum);
}

/* Leaves the changes of α in the expansion's `moves`, and the gap in the workspace. */
static void begin_dual_stratum(const void *context, tgr_row_worker *worker, int32_t node) {
    const dual_job *job = context;
    tgr_stratum stratum = tgr_risk_stratum(worker->risk, node);
    *worker->scratch =
        tgr_stratum_dual_gap(&stratum, job->at->merges + worker->risk->first[node],
                             tgr_node_scores(worker, node, job->move, job->at->moves));
}

static void add_dual_stratum(const void *context, const tgr_chunk *chunk, double *sum) {
    const dual_job *job = context;
    double *alpha = chunk->worker->layers.output[0];
    for (size_t r = 0, at = chunk->position; r < chunk->model.rows.count; r++, at++)
        alpha[r] = chunk->model.weight * (job->at->derivatives[at] + job->at->moves[at]);
    add_dual_point(job, chunk, alpha, *chunk->worker->scratch, sum);
    *chunk->worker->scratch = 0;
}

static double clamp(double value, double limit) {
    return TGR_MAX(-limit, TGR_MIN(value, limit));
}

/* With R = l1 |x| + (l2/2) x², the part of u within ±l1 meets the l1 term, and the rest the l2
 * term. Without an l2 term, α must shrink by the factor s that brings every u within ±l1. The dual
 * objective is concave and at least 0 at α = 0, so that costs at most (1 − s) f(x). */
static double elastic_gap(const tgr_duality *duality, const double *residual) {
    const tgr_risk *risk = duality->at->sums->risk;
    double l1 = duality->l1, l2 = risk->spec.l2, gap = 0, excess = 0;
    for (size_t j = 0; j < tgr_penalised_weights(risk); j++) {
        double x = duality->at->x[j], u = residual[j] - l2 * x;
        double ideal = x == 0 ? clamp(u, l1) : -l2 * x - copysign(l1, x);
        u -= clamp(u - ideal, duality->rounding[j]);
        double within = clamp(u, l1);
        gap += l1 * fabs(x) + (l2 > 0 ? within : u) * x;
        gap += l2 > 0 ? pow(u - within + l2 * x, 2) / (2 * l2) : 0;
        excess = TGR_MAX(excess, fabs(u - within));
    }
    return l2 > 0 ? gap
                  : fmax(gap, 0) +
                        excess / (l1 + excess) * tgr_penalised_value(duality->at, duality->l1);
}

double tgr_penalty_gap(const tgr_duality *duality, double *residual) {
    const tgr_risk *risk = duality->at->sums->risk;
    const tgr_shape *shape = &risk->spec.shape;
    if (duality->l1 > 0)
        return elastic_gap(duality, residual);
    if (risk->spec.l2 > 0) /* the penalty is diagonal in the user's variables */
        tgr_basis_map(&risk->basis, TGR_GRADIENT_TO_USER, shape->width[0], shape->width[1], false,
                      residual);
    for (size_t j = 0; j < tgr_penalised_weights(risk); j++)
        residual[j] -= clamp(residual[j], duality->rounding[j]);
    if (risk->spec.l2 == 0)
        return risk->base.host.wide->largest(residual, tgr_penalised_weights(risk)) == 0 ? 0
                                                                                         : INFINITY;
    return risk->base.host.wide->dot(residual, residual, tgr_penalised_weights(risk)) /
           (2 * risk->spec.l2);
}

/* To the user's variables, where a replaced feature has the rounding of all that it mixes. */
static void carry_rounding(const tgr_risk *risk, double *rounding) {
    size_t outputs = risk->spec.shape.width[1];
    for (size_t k = risk->basis.count; k-- > 0;) {
        const tgr_replacement *step = &risk->basis.replacements[k];
        for (size_t j = 0; step->mixture && j < risk->table.columns * outputs; j++)
            rounding[step->column * outputs + j % outputs] +=
                fabs(step->mixture[j / outputs]) * rounding[j];
    }
}

tgr_status tgr_duality_gap(tgr_duality *duality, const double *move, bool with_rounding,
                           double *gap, tgr_error *error) {
    const tgr_risk *risk = duality->at->sums->risk;
    size_t d = risk->base.dimension, outputs = risk->spec.shape.width[1];
    if (with_rounding)
        TGR_TRY(tgr_scaling_find_ceilings(duality->at->sums, duality->scaling, error));
    tgr_row_job job = {.length = 2 * d + 1,
                       .by_feature = {2, outputs, d + 1},
                       .gradients = 1,
                       .scratch = 2 * outputs * TGR_LAYER_ROWS,
                       .context = &(dual_job){duality->at, move, duality->scaling, with_rounding},
                       .begin_node = risk->fate ? begin_dual_stratum : NULL,
                       .add = risk->fate ? add_dual_stratum : add_dual_rows};
    TGR_TRY(tgr_sum_rows(duality->at->sums, &job, duality->sums, error));
    const double *u = duality->sums, *sizes = u + d + 1;

    /* The errors of a sum of N terms grow like a random walk. */
    double share = DBL_EPSILON * (TERM_ROUNDINGS + sqrt(risk->total_rows));
    bool feasible = true;
    for (size_t j = 0; j < d; j++) {
        duality->rounding[j] = share * sizes[j];
        feasible =
            feasible && (j < tgr_penalised_weights(risk) || fabs(u[j]) <= duality->rounding[j]);
    }
    if (risk->spec.l2 > 0)
        carry_rounding(risk, duality->rounding);
    tgr_risk_penalty(risk, outputs, duality->at->x, duality->work);
    tgr_axpby(risk->base.host.wide, duality->work, 1, duality->work, 1, u, d);
    duality->weights_gap = u[d] + tgr_penalty_gap(duality, duality->work);
    double bound = feasible ? duality->weights_gap : INFINITY;
    *gap =
        fmin(bound, tgr_penalised_value(duality->at, duality->l1)); /* also if the bound is NaN */
    return TGR_OK;
}
