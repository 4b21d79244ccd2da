/* Finding that a model without a penalty has no finite optimum. */
#include "convex/separation.h"

#include <math.h>
#include <string.h>

#include "base/argmax.h"
#include "base/memory.h"
#include "convex/form.h"
#include "convex/newton.h"

/* A step is tested once its slope is below this share of f. Its errors are then below the root of
 * that, so parts of it, and setbacks, below the second share count as 0. */
static const double TESTED_SHARE = 1e-10, NEGLIGIBLE = 1e-5;

/* So many steps take a row's loss through the range of a double, and saturate a value of 1e37. */
enum { MOST_STEPS = 120, WHOLE_PARAMETERS = 1024 };

/* Newton's step gains 1 in the score of a row that is being driven to a loss of 0. */
static const double LEAST_GAIN = 0.5;

/* A feature is named if its effect is at least this share of the largest. */
static const double NAMED_SHARE = 0.2;

/* A feature is pure if at least this share of its squares lies in the rows that gain. */
static const double PURE_SHARE = 0.999;

/* After these counts come each feature's squares in the rows that gain. */
enum { SET_BACK, GAINING, COUNTS };

/* The largest Σ_j |a_j v_jk| over outputs k: what a row's move is rounded against. A setback of
 * 1e-9 is no error if the direction moves that row by only 1e-9. */
static double reach_of(const tgr_chunk *chunk, size_t r, const double *v, size_t outputs) {
    const tgr_rows *rows = &chunk->model.rows;
    size_t start = tgr_row_start(rows, r), count = tgr_row_start(rows, r + 1) - start;
    double most = 0;
    for (size_t k = 0; k < outputs; k++) {
        double sum = chunk->model.intercept ? fabs(v[rows->columns * outputs + k]) : 0;
        for (size_t e = 0; e < count; e++) {
            size_t j = rows->first ? (size_t)rows->column[start + e] : e;
            sum += fabs(((const double *)rows->values)[start + e] * v[j * outputs + k]);
        }
        most = fmax(most, sum);
    }
    return most;
}

static void count_gain(const tgr_chunk *chunk, size_t r, double *counts) {
    const tgr_rows *rows = &chunk->model.rows;
    double weight = tgr_row_weight(chunk, r) / chunk->worker->risk->mean_weight;
    counts[GAINING]++;
    for (size_t start = tgr_row_start(rows, r), e = start; e < tgr_row_start(rows, r + 1); e++)
        counts[COUNTS + (rows->first ? (size_t)rows->column[e] : e - start)] +=
            weight * pow(((const double *)rows->values)[e], 2);
}

static void count_rows(const void *context, const tgr_chunk *chunk, double *counts) {
    const tgr_shape *shape = &chunk->worker->risk->spec.shape;
    size_t outputs = shape->width[1];
    double *move = tgr_chunk_scores(chunk, context);
    for (size_t r = 0; r < chunk->model.rows.count; r++, move += outputs) {
        if (tgr_row_weight(chunk, r) == 0)
            continue;
        tgr_loss_point at = {.outputs = outputs,
                             .target = ((const double *)chunk->model.target)[r],
                             .parameter = shape->parameter};
        double setback = shape->loss->setback(&at, move);
        counts[SET_BACK] +=
            setback > NEGLIGIBLE ||
            (setback > 0 && setback > NEGLIGIBLE * reach_of(chunk, r, context, outputs));
        for (size_t k = 0; k < outputs; k++)
            move[k] = -move[k];
        if (shape->loss->setback(&at, move) >= LEAST_GAIN)
            count_gain(chunk, r, counts);
    }
}

typedef struct {
    const tgr_expansion *at;
    const double *direction;
} stratum_job;

static void store_errors(const void *direction, const tgr_chunk *chunk, double *errors) {
    for (size_t r = 0; r < chunk->model.rows.count; r++)
        errors[chunk->position + r] = NEGLIGIBLE * fmin(reach_of(chunk, r, direction, 1), 1);
}

static void count_gains(const void *gains, const tgr_chunk *chunk, double *counts) {
    for (size_t r = 0; r < chunk->model.rows.count; r++)
        if (((const double *)gains)[chunk->position + r] >= LEAST_GAIN)
            count_gain(chunk, r, counts);
}

static void count_stratum(const void *context, tgr_row_worker *worker, int32_t node,
                          double *counts) {
    const stratum_job *job = context;
    const tgr_risk *risk = worker->risk;
    tgr_stratum stratum = tgr_risk_stratum(risk, node);
    tgr_pass_over_node(worker, node, store_errors, job->direction, risk->scores);
    counts[SET_BACK] = tgr_stratum_sets_back(
        &stratum, tgr_node_scores(worker, node, job->direction, job->at->moves),
        risk->scores + risk->first[node]);
    tgr_pass_over_node(worker, node, count_gains, job->at->moves, counts);
}

/* The root mean square of an input, which is 1 for the intercept. */
static double size_of(const tgr_risk *risk, const tgr_scaling *scaling, size_t j) {
    return j < risk->table.columns ? hypot(scaling->mean[j], sqrt(scaling->variance[j])) : 1;
}

static void drop_negligible(const tgr_risk *risk, const tgr_scaling *scaling, double *direction) {
    size_t outputs = risk->spec.shape.width[1];
    double most = 0;
    for (size_t j = 0; j < risk->base.dimension; j++)
        most = fmax(most, fabs(direction[j]) * size_of(risk, scaling, j / outputs));
    double least = NEGLIGIBLE * fmin(most, 1) / sqrt(risk->total_rows);
    for (size_t j = 0; j < risk->base.dimension; j++)
        if (fabs(direction[j]) * size_of(risk, scaling, j / outputs) < least)
            direction[j] = 0;
}

/* Leaves in direction[j] the effect of feature j: the spread of its weights over the outputs, or
 * its one weight, times its standard deviation. */
static void find_effects(const tgr_risk *risk, const tgr_scaling *scaling, double *direction) {
    size_t outputs = risk->spec.shape.width[1];
    for (size_t j = 0; j < risk->table.columns; j++) {
        const double *weights = direction + j * outputs;
        double least = outputs == 1 ? 0 : weights[0], most = least;
        for (size_t k = 0; k < outputs; k++) {
            least = fmin(least, weights[k]);
            most = fmax(most, weights[k]);
        }
        direction[j] = (most - least) * sqrt(scaling->variance[j]);
    }
}

static void name_features(const tgr_risk *risk, double *effects, tgr_certificate *certificate) {
    double most = risk->base.host.wide->largest(effects, risk->table.columns);
    while (certificate->separating_count < TGR_MOST_SEPARATING) {
        size_t best = tgr_argmax(effects, risk->table.columns);
        if (!(effects[best] > NAMED_SHARE * most))
            break;
        effects[best] = 0;
        certificate->separating[certificate->separating_count++] =
            risk->basis.kept ? risk->basis.kept[best] : best;
    }
}

/* One-hot features add up to the intercept, so a direction may also move some that have no part in
 * it. If any features lie only in the rows that gain, those are the ones to name. */
static void prefer_pure(const tgr_risk *risk, const tgr_scaling *scaling, const double *squares,
                        double *effects) {
    bool any = false;
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < risk->table.columns; j++) {
            bool pure =
                effects[j] > 0 && squares[j] >= PURE_SHARE * pow(size_of(risk, scaling, j), 2);
            any = any || pure;
            if (pass == 1 && any && !pure)
                effects[j] = 0;
        }
}

/* The direction has such a length that the rows that gain along it gain about 1 in their scores, or
 * more. `space` has room for a vector and the counts. */
static tgr_status test(tgr_expansion *at, const tgr_scaling *scaling, double *direction,
                       double *space, tgr_certificate *certificate, tgr_error *error) {
    const tgr_risk *risk = at->sums->risk;
    double *counts = space + risk->base.dimension;
    drop_negligible(risk, scaling, direction);
    stratum_job strata = {at, direction};
    tgr_row_job job = {.length = COUNTS + risk->table.columns,
                       .context = risk->fate ? (const void *)&strata : direction,
                       .add = count_rows,
                       .add_node = risk->fate ? count_stratum : NULL};
    TGR_TRY(tgr_sum_rows(at->sums, &job, counts, error));
    certificate->unbounded = counts[SET_BACK] == 0 && counts[GAINING] > 0;
    if (certificate->unbounded) {
        double *effects = memcpy(space, direction, risk->base.dimension * sizeof(double));
        find_effects(risk, scaling, effects);
        prefer_pure(risk, scaling, counts + COUNTS, effects);
        name_features(risk, effects, certificate);
    }
    return TGR_OK;
}

static tgr_status follow(tgr_separation *search, tgr_expansion *at, tgr_hessian *hessian,
                         tgr_error *error) {
    tgr_certificate *certificate = &search->certificate;
    const tgr_risk *risk = at->sums->risk;
    const tgr_objective *base = &risk->base;
    size_t d = base->dimension;
    double *x = search->x, *direction = search->direction, *space = direction + d,
           change = INFINITY, length = 1;
    tgr_newton_memory memory = {.share = search->share > 0 ? search->share : 1};
    TGR_TRY(tgr_expand(at, x, NULL, error));

    /* Without weights, so small an f shows that x itself classifies every row rightly. Otherwise it
     * may be on its way to 0, where the slope stays as large as f. */
    bool classifies = risk->spec.shape.loss->probabilities && !risk->weight;
    for (int step = 0; step < MOST_STEPS && length > 0 && !certificate->unbounded; step++) {
        memcpy(direction, x, d * sizeof(double));
        if (classifies && at->value < base->separable_below)
            return test(at, hessian->scaling, direction, space, certificate, error);
        TGR_TRY(tgr_newton_step(at, hessian, &memory, x, &length, &change, error));
        if (memory.share > TESTED_SHARE &&
            (classifies || at->value > TESTED_SHARE * risk->curvature_bound * risk->mean_weight))
            continue;
        tgr_axpby(base->host.wide, direction, 1, x, -1, direction, d);
        TGR_TRY(test(at, hessian->scaling, direction, space, certificate, error));
        if (change < TGR_MOVING_CURVATURE && memory.share <= TESTED_SHARE)
            break;
    }
    return TGR_OK;
}

static tgr_status allocate(tgr_separation *search, const tgr_risk *risk, tgr_error *error) {
    if (search->x)
        return TGR_OK;
    search->x = tgr_zeros(4 * risk->base.dimension + COUNTS, sizeof(double));
    search->direction = search->x ? search->x + risk->base.dimension : NULL;
    return tgr_group_allocated(risk->base.host.group, search->x, error);
}

tgr_status tgr_separation_follow(tgr_separation *search, const tgr_risk *risk, const double *x,
                                 double share, tgr_error *error) {
    search->arrived = search->arrived || share <= TESTED_SHARE;
    if (search->arrived || search->done)
        return TGR_OK;
    TGR_TRY(allocate(search, risk, error));
    memcpy(search->x, x, risk->base.dimension * sizeof(double));
    search->share = share;
    return TGR_OK;
}

/* The bound on the Hessian at 0, or the Hessian itself anywhere else. */
static tgr_status start_hessian(const tgr_separation *search, tgr_expansion *at,
                                tgr_hessian *hessian, tgr_error *error) {
    const tgr_risk *risk = at->sums->risk;
    if (search->share == 0) {
        /* Conjugate gradients lose the step among rows that saturate at different rates. */
        bool small = risk->base.dimension <= WHOLE_PARAMETERS;
        tgr_form form = tgr_choose_newton_form(
            risk, small ? TGR_PRECONDITION_FULL : TGR_PRECONDITION_AUTO, false);
        return tgr_hessian_init(hessian, form, NULL, error);
    }
    double *nothing = tgr_zeros(tgr_risk_inputs(risk), tgr_risk_inputs(risk) * sizeof(double));
    tgr_status status = tgr_group_allocated(risk->base.host.group, nothing, error);
    if (status == TGR_OK)
        status = tgr_hessian_init(hessian, TGR_WHOLE, nothing, error);
    free(nothing);
    TGR_TRY(status);
    return tgr_hessian_refresh(hessian, at, search->x, (tgr_refresh){0}, &(double){0}, error);
}

tgr_status tgr_find_separation(tgr_separation *search, tgr_expansion *at, tgr_scaling *scaling,
                               tgr_error *error) {
    if (search->done)
        return TGR_OK;
    search->done = true;
    TGR_TRY(allocate(search, at->sums->risk, error));
    tgr_hessian hessian = {.sums = at->sums, .scaling = scaling, .diagonal_share = 1};
    tgr_status status = start_hessian(search, at, &hessian, error);
    if (status == TGR_OK)
        status = follow(search, at, &hessian, error);
    tgr_hessian_release(&hessian);
    return status;
}

void tgr_separation_release(tgr_separation *search) {
    free(search->x); /* and with it the direction */
}
