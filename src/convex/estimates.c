/* Estimates and their variances.
 *
 * With H the Hessian of f, which is a mean over the total weight W, the classical covariance is
 * φ H⁻¹/W. The dispersion φ is the residual variance for least squares, and otherwise 1. The
 * sandwich is H⁻¹ (Σ_rows s sᵀ) H⁻¹, where s is the row's term in the gradient of f.
 *
 * The matrices are in the risk's own variables, with the features centred, where they are well
 * conditioned. Only results go to the user's variables. If there is no finite optimum, the rows
 * that are predicted perfectly lose their curvature. The terms that the other rows still determine
 * have a limit, and that is their estimate. */
#include "convex/estimates.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "convex/flat_directions.h"
#include "convex/hessian.h"
#include "convex/line_search.h"
#include "risk/gram.h"

/* A term is aliased if the others leave less than this share of its curvature. Set-up has already
 * replaced the features that fall below 10⁻⁹ without being copies. */
static const double LEAST_PIVOT = 1e-11;

/* The last step is shorter than this many standard errors, and those are as exact. */
static const double NEGLIGIBLE_STEP = 1e-6;
enum { MOST_STEPS = 30 };

/* Along a separating direction, a row's score moves by about 1, or by errors below 10⁻⁵. */
static const double LEAST_MOVE = 1e-3;

typedef struct {
    tgr_estimate_request request;
    const tgr_risk *risk;
    const tgr_kernels *f64;
    size_t d;
    double *hessian, *inverse; /* d × d, in centred variables */
    double *x, *move, *work;
    tgr_flat_directions flat; /* of all rows, in the user's variables */
    bool *separated;
} estimator;

static void copy_curvature(const void *context, const tgr_chunk *chunk, double *weights) {
    const tgr_expansion *at = context;
    memcpy(weights, at->curvature + chunk->position, chunk->model.rows.count * sizeof *weights);
}

static void forget_in_stratum(const tgr_estimate_request *request, tgr_row_worker *worker,
                              int32_t node) {
    size_t first = worker->risk->first[node];
    tgr_stratum stratum = tgr_risk_stratum(worker->risk, node);
    tgr_merge *merges = request->at->merges + first;
    double *moves = tgr_node_scores(worker, node, request->direction, request->at->moves);
    tgr_contrast(&stratum, merges, moves);
    for (size_t r = 0; r < stratum.rows; r++)
        merges[r].curvature *= fabs(moves[r]) < LEAST_MOVE;
}

static void curvature_unless_separated(const void *context, const tgr_chunk *chunk,
                                       double *weights) {
    const tgr_estimate_request *request = context;
    const double *moves = tgr_chunk_scores(chunk, request->direction);
    for (size_t r = 0; r < chunk->model.rows.count; r++)
        weights[r] = fabs(moves[r]) < LEAST_MOVE ? request->at->curvature[chunk->position + r] : 0;
}

/* Expands at x, and sums the Hessian there. */
static tgr_status sum_hessian(estimator *e, const double *x, bool separated, tgr_error *error) {
    tgr_expansion *at = e->request.at;
    TGR_TRY(tgr_expansion_allocate(at, error));
    tgr_gram_job gram = {.centre = e->request.scaling->centre,
                         .matrices = 1,
                         .merges = at->merges,
                         .weigh = separated ? curvature_unless_separated : copy_curvature,
                         .context = separated ? (const void *)&e->request : at};
    tgr_row_job rows = tgr_gram_rows(e->risk, &gram, e->hessian);
    if (!e->risk->fate || !separated)
        return tgr_expand(at, x, &rows, error);
    TGR_TRY(tgr_expand(at, x, NULL, error));
    for (int32_t node = 0; node < e->risk->base.host.local_count; node++)
        forget_in_stratum(&e->request, at->sums->workers, node);
    at->valid = false;
    return tgr_sum_rows(at->sums, &rows, e->hessian, error);
}

static tgr_status invert_hessian_at(estimator *e, const double *x, bool separated,
                                    tgr_error *error) {
    TGR_TRY(sum_hessian(e, x, separated, error));
    for (size_t i = 0; i < e->d; i++)
        for (size_t j = i; j < e->d; j++) {
            bool constant = tgr_repeats_intercept(e->risk, e->request.scaling, i) ||
                            tgr_repeats_intercept(e->risk, e->request.scaling, j);
            e->hessian[j * e->d + i] = e->hessian[i * e->d + j] *= !constant;
        }
    memcpy(e->inverse, e->hessian, e->d * e->d * sizeof(double));
    return tgr_invert_on_all_ranks(&e->risk->base.host, e->inverse, e->d, LEAST_PIVOT, 0, error);
}

static void multiply(const estimator *e, const double *matrix, const double *v, double *out) {
    for (size_t i = 0; i < e->d; i++)
        out[i] = e->f64->dot(matrix + i * e->d, v, e->d);
}

static void uncentre(const estimator *e, double *move) {
    if (e->risk->spec.shape.intercept)
        move[e->d - 1] -= e->f64->dot(e->request.scaling->centre, move, e->d - 1);
}

static void to_user(const estimator *e, double *move) {
    uncentre(e, move);
    tgr_risk_map(&e->risk->base, TGR_TO_USER, move);
}

/* Writes Newton's step, and returns its squared length in standard errors, or more. */
static double find_step(estimator *e) {
    const tgr_expansion *at = e->request.at;
    const tgr_risk *risk = e->risk;
    double *descent = e->work;
    tgr_scale(e->f64, descent, -1, at->gradient, e->d);
    if (risk->spec.shape.intercept)
        tgr_axpby(e->f64, descent, 1, descent, -descent[e->d - 1], e->request.scaling->centre,
                  e->d - 1);
    multiply(e, e->inverse, descent, e->move);
    double decrement = fabs(e->f64->dot(descent, e->move, e->d));
    uncentre(e, e->move);
    /* The sandwich follows the residuals, whose squares are of the size of 2f. */
    double information = at->value > 0 ? risk->total_rows / (2 * at->value) : 0;
    return decrement * fmax(information, risk->spec.shape.loss->quadratic ? 0 : risk->total_weight);
}

/* Leaves the Hessian and its inverse at the end of all but a negligible last step. */
static tgr_status refine(estimator *e, tgr_error *error) {
    double before = INFINITY;
    for (int step = 0;; step++) {
        TGR_TRY(invert_hessian_at(e, e->x, e->request.direction != NULL, error));
        double squares = find_step(e), length = 1;
        bool negligible = squares <= NEGLIGIBLE_STEP * NEGLIGIBLE_STEP;
        if (!negligible && (squares >= before || step == MOST_STEPS))
            return TGR_OK; /* rounding allows no more */
        if (squares > 1)
            TGR_TRY(tgr_search_line(e->request.at, e->move, 0, 1, &length, error));
        tgr_axpby(e->f64, e->x, 1, e->x, length, e->move, e->d);
        if (negligible || length == 0)
            return TGR_OK;
        before = squares > 1 ? INFINITY : squares;
    }
}

static bool is_dependent(const estimator *e, size_t j) {
    return e->inverse[j * (e->d + 1)] == 0;
}

/* The move that raises a dependent parameter by 1, while the others make up for it. */
static void flat_direction(const estimator *e, size_t j, double *v) {
    multiply(e, e->inverse, e->hessian + j * e->d, v);
    tgr_scale(e->f64, v, -1, v, e->d);
    v[j] = 1;
    to_user(e, v);
}

static tgr_status find_aliased(estimator *e, tgr_error *error) {
    tgr_flat_directions *flat = &e->flat;
    for (size_t j = 0; j < e->d; j++)
        flat->count += is_dependent(e, j);
    flat->vectors = tgr_aligned(flat->count, e->d * sizeof(double));
    flat->aliased = tgr_aligned(flat->count, sizeof(size_t));
    TGR_TRY(tgr_group_allocated(e->risk->base.host.group, flat->vectors && flat->aliased, error));
    for (size_t j = 0, k = 0; j < e->d; j++)
        if (is_dependent(e, j))
            flat_direction(e, j, flat->vectors + k++ * e->d);
    tgr_choose_aliased(flat, tgr_penalised_features(e->risk));
    return TGR_OK;
}

static tgr_status fit(estimator *e, tgr_error *error) {
    if (!e->request.direction) {
        TGR_TRY(refine(e, error));
        return find_aliased(e, error);
    }
    e->f64->fill(e->work, 0, e->d); /* there every row has curvature */
    TGR_TRY(invert_hessian_at(e, e->work, false, error));
    TGR_TRY(find_aliased(e, error));
    TGR_TRY(refine(e, error));
    for (size_t j = 0; j < e->d; j++) {
        if (!is_dependent(e, j))
            continue;
        flat_direction(e, j, e->work);
        tgr_mark_moved(&e->flat, e->work, e->separated);
    }
    return TGR_OK;
}

/* Returns the matrix whose row j gives the change of the user's parameter j for a change of the
 * centred gradient. It takes the Hessian's place, and the inverse is used up. */
static const double *find_influences(estimator *e) {
    for (double *column = e->inverse; column < e->inverse + e->d * e->d; column += e->d) {
        to_user(e, column);
        tgr_remove_aliased(&e->flat, column);
    }
    e->f64->transpose(e->hessian, e->inverse, e->d, e->d);
    return e->hessian;
}

static void classical_variances(estimator *e, const double *influences, double dispersion,
                                double *variance) {
    for (size_t j = 0; j < e->d; j++) {
        to_user(e, memcpy(e->work, influences + j * e->d, e->d * sizeof(double)));
        tgr_remove_aliased(&e->flat, e->work);
        variance[j] = e->work[j] * dispersion / e->risk->total_weight;
    }
}

/* The Gram matrix applies the row's weight once, so this applies it a second time. */
static void square_derivatives(const void *context, const tgr_chunk *chunk, double *weights) {
    double scores[TGR_LAYER_ROWS];
    const double *derivatives = tgr_chunk_derivatives(chunk, context, scores, NULL);
    for (size_t r = 0; r < chunk->model.rows.count; r++)
        weights[r] = tgr_row_weight(chunk, r) * derivatives[r] * derivatives[r];
}

/* A row's term s is no multiple of the row here. But sᵀv is the score residual of the feature A v,
 * so each parameter takes one pass, and no residuals need be stored. */
static void add_score_residuals(const void *context, tgr_row_worker *worker, int32_t node,
                                double *variance) {
    const estimator *e = context;
    const tgr_expansion *at = e->request.at;
    tgr_stratum stratum = tgr_risk_stratum(e->risk, node);
    double *residuals = e->risk->scores + e->risk->first[node];
    for (size_t j = 0; j < e->d && stratum.rows > 0; j++) {
        const double *feature = tgr_node_scores(worker, node, e->hessian + j * e->d, at->moves);
        tgr_score_residuals(&stratum, at->merges + e->risk->first[node], feature, residuals);
        variance[j] =
            pow(tgr_node_share(e->risk, node), 2) * e->f64->dot(residuals, residuals, stratum.rows);
    }
}

static tgr_status sandwich_variances(estimator *e, const double *influences, double *variance,
                                     tgr_error *error) {
    tgr_row_sums *sums = e->request.at->sums;
    if (e->risk->fate)
        return tgr_sum_rows(
            sums, &(tgr_row_job){.length = e->d, .context = e, .add_node = add_score_residuals},
            variance, error);
    double *meat = e->inverse;
    tgr_gram_job gram = {.centre = e->request.scaling->centre,
                         .matrices = 1,
                         .weigh = square_derivatives,
                         .context = e->x};
    TGR_TRY(tgr_gram(sums, &gram, meat, error));
    for (size_t i = 0; i < e->d; i++)
        for (size_t j = 0; j < i; j++)
            meat[i * e->d + j] = meat[j * e->d + i];
    for (size_t j = 0; j < e->d; j++) {
        multiply(e, meat, influences + j * e->d, e->work);
        variance[j] = fmax(e->f64->dot(influences + j * e->d, e->work, e->d), 0);
    }
    return TGR_OK;
}

/* Features that no row uses were left out of the risk, and stay aliased. */
static void export(estimator *e, const double *variance, tgr_estimates *result) {
    const tgr_risk *risk = e->risk;
    size_t features = risk->table.columns, all = risk->base.user_dimension;
    tgr_risk_map(&risk->base, TGR_TO_USER, e->x);
    tgr_remove_aliased(&e->flat, e->x);
    e->x[e->d - 1] += risk->basis.target_offset;
    for (size_t j = 0; j < all; j++)
        result->status[j] = TGR_TERM_ALIASED;
    for (size_t j = 0; j < e->d; j++) {
        size_t own = j == features ? all - 1 : risk->basis.kept ? risk->basis.kept[j] : j, k = 0;
        while (k < e->flat.count && e->flat.aliased[k] != j)
            k++;
        if (k < e->flat.count)
            continue;
        result->status[own] = e->separated[j] ? TGR_TERM_SEPARATED : TGR_TERM_ESTIMATED;
        result->estimate[own] = e->x[j];
        result->variance[own] = variance[j];
    }
}

static tgr_status estimate(estimator *e, tgr_estimates *result, tgr_error *error) {
    const tgr_risk *risk = e->risk;
    TGR_TRY(fit(e, error));
    result->rank = e->d - e->flat.count;
    result->deviance = 2 * risk->total_weight * e->request.at->value;
    double freedom = risk->total_rows - (double)result->rank, *variance = e->move;
    double dispersion = risk->spec.shape.loss->quadratic ? result->deviance / freedom : 1;
    const double *influences = find_influences(e);
    if (e->request.robust)
        TGR_TRY(sandwich_variances(e, influences, variance, error));
    else
        classical_variances(e, influences, dispersion, variance);
    if (freedom <= 0 && (e->request.robust || risk->spec.shape.loss->quadratic))
        e->f64->fill(variance, NAN, e->d); /* there are no residuals to go by */
    export(e, variance, result);
    return TGR_OK;
}

tgr_status tgr_estimate(const tgr_estimate_request *request, tgr_estimates *result,
                        tgr_error *error) {
    const tgr_risk *risk = request->at->sums->risk;
    size_t d = risk->base.dimension, all = risk->base.user_dimension;
    *result = (tgr_estimates){.estimate = tgr_zeros(all, sizeof(double)),
                              .variance = tgr_zeros(all, sizeof(double)),
                              .status = tgr_zeros(all, sizeof(tgr_term_status))};
    double *space = tgr_aligned((2 * d + 3) * d, sizeof(double));
    estimator e = {.request = *request,
                   .risk = risk,
                   .f64 = risk->base.host.wide,
                   .d = d,
                   .flat = {.dimension = d, .unit = request->unit},
                   .separated = tgr_zeros(d, sizeof(bool))};
    tgr_status status = tgr_group_allocated(
        risk->base.host.group,
        result->estimate && result->variance && result->status && space && e.separated, error);
    if (status == TGR_OK) {
        e.x = memcpy(space, request->x, d * sizeof(double));
        e.move = space + d;
        e.work = space + 2 * d;
        e.hessian = space + 3 * d;
        e.inverse = e.hessian + d * d;
        status = estimate(&e, result, error);
    }
    free(space);
    free(e.separated);
    free(e.flat.vectors);
    free(e.flat.aliased);
    return status;
}

void tgr_estimates_release(tgr_estimates *estimates) {
    free(estimates->estimate);
    free(estimates->variance);
    free(estimates->status);
}
