/* A path of penalties: where it lies, and the fits along it. */
#include "convex/path.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "convex/expansion.h"
#include "convex/linear.h"
#include "risk/moments.h"

/* A fit ends when Newton's decrement is below the first share of f. Without the whole Hessian that
 * is not known, and it ends after a step that gained less than the second. */
static const double FINAL_DECREMENT = 1e-11, FINAL_GAIN = 1e-7;
enum { MOST_STEPS = 100 };

static const double FIRST_DAMPING = 1e-3; /* as in a run */

/* The least l2 is this share of the curvature that one row gives. The least l1 is a share of the
 * largest, with more rows than features and with fewer. glmnet takes 1e-2 for the latter, where the
 * held-out loss on text is still falling. */
static const double LEAST_L2 = 1e-3, LEAST_L1_TALL = 1e-4, LEAST_L1_WIDE = 1e-3;

/* One enormous cell must not thin the whole path out. The options take penalties up to 1e30. */
static const double WIDEST_RANGE = 1e16, LARGEST_PENALTY = 1e30, SMALLEST_PENALTY = 1e-200;

static tgr_status measure(tgr_risk *risk, const double *x, double *gradient, tgr_measurement *now,
                          tgr_error *error) {
    *now = (tgr_measurement){.x = x, .gradient = gradient};
    return risk->base.operations->survey(&risk->base, NULL, x, gradient, now, error);
}

static tgr_status new_risk(const tgr_path_problem *problem, const tgr_shards *rows, double l2,
                           const tgr_preparation *request, tgr_risk **risk, tgr_error *error) {
    tgr_risk_spec spec = problem->spec;
    spec.l2 = l2;
    spec.batch = 0;
    spec.few_passes = true;
    tgr_status status =
        tgr_linear_model_new(problem->host, &spec, problem->data, rows, risk, error);
    if (status == TGR_OK)
        status = (*risk)->base.operations->prepare(&(*risk)->base, request, error);
    return tgr_group_agree(problem->host->group, status, error);
}

tgr_status tgr_plain_risk_new(const tgr_path_problem *problem, const tgr_shards *rows,
                              tgr_risk **risk, tgr_error *error) {
    return new_risk(problem, rows, 0, &(tgr_preparation){.linear = true}, risk, error);
}

static double l2_at(const tgr_path_problem *problem, double penalty) {
    return problem->varies_l1 ? problem->spec.l2 : penalty;
}

static double l1_at(const tgr_path_problem *problem, double penalty) {
    return problem->varies_l1 ? penalty : problem->l1;
}

tgr_status tgr_path_start(tgr_path_fitter *path, const tgr_path_problem *problem,
                          const tgr_shards *rows, double penalty, tgr_error *error) {
    *path = (tgr_path_fitter){.problem = problem, .memory.damping = FIRST_DAMPING};
    tgr_preparation request = {.l1 = l1_at(problem, penalty),
                               .tuned = true,
                               .stops = true,
                               .linear = true,
                               .newton = true,
                               .on_path = true};
    TGR_TRY(new_risk(problem, rows, l2_at(problem, penalty), &request, &path->risk, error));
    const tgr_objective *objective = &path->risk->base;
    path->x = tgr_zeros(2 * objective->dimension + objective->user_dimension, sizeof(double));
    TGR_TRY(tgr_group_allocated(problem->host->group, path->x, error));
    path->gradient = path->x + objective->dimension;
    path->user = path->gradient + objective->dimension;
    tgr_measurement now;
    TGR_TRY(measure(path->risk, path->x, path->gradient, &now, error));
    path->first_value = now.objective;
    return TGR_OK;
}

void tgr_path_release(tgr_path_fitter *path) {
    tgr_objective_free((tgr_objective *)path->risk);
    free(path->x); /* and with it the other vectors */
}

/* Newton's step has summed the rows at its end, so `measure` takes no pass of its own. */
static tgr_status descend(tgr_path_fitter *path, double l1, tgr_error *error) {
    tgr_objective *objective = &path->risk->base;
    const tgr_objective_operations *operations = objective->operations;
    double before = INFINITY, length = 1;
    path->memory = (tgr_newton_memory){.damping = path->memory.damping, .share = 1};
    for (int step = 0;; step++) {
        tgr_measurement now;
        TGR_TRY(measure(path->risk, path->x, path->gradient, &now, error));
        path->loss = now.objective;
        double value = now.objective + l1 * tgr_l1_norm(path->risk, path->x);
        double scale = operations->gap_scale(objective, value, path->first_value);
        path->converged = objective->whole_hessian
                              ? operations->gap(objective, &now, 1) <= FINAL_DECREMENT * scale
                              : before - value <= FINAL_GAIN * scale && length >= 1;
        path->converged |= !(value < before); /* rounding hides any further gain */
        if (path->converged || step == MOST_STEPS)
            return TGR_OK;
        before = value;
        TGR_TRY(
            operations->newton(objective, &path->memory, path->x, &length, &(double){1}, error));
    }
}

tgr_status tgr_path_fit(tgr_path_fitter *path, double penalty, tgr_error *error) {
    tgr_risk *risk = path->risk;
    double l1 = l1_at(path->problem, penalty);
    TGR_TRY(tgr_linear_set_penalties(risk, l2_at(path->problem, penalty), l1, error));
    TGR_TRY(descend(path, l1, error));
    path->loss -= tgr_risk_penalty(risk, risk->spec.shape.width[1], path->x, path->user);
    return TGR_OK;
}

tgr_status tgr_path_loss_on(tgr_path_fitter *path, tgr_risk *risk, double *loss, tgr_error *error) {
    const tgr_risk *fitted = path->risk;
    size_t length = TGR_MAX(fitted->base.dimension, risk->base.dimension);
    double *x = tgr_aligned(2 * length, sizeof(double));
    tgr_status status = tgr_group_allocated(risk->base.host.group, x, error);
    if (status == TGR_OK) {
        memcpy(x, path->x, fitted->base.dimension * sizeof(double));
        tgr_basis_export(&fitted->basis, &fitted->spec.shape, &fitted->user_shape, x, path->user);
        tgr_basis_import(&risk->basis, &risk->spec.shape, &risk->user_shape, path->user, x);
        tgr_measurement now;
        status = measure(risk, x, x + length, &now, error);
        *loss = now.objective;
    }
    free(x);
    return status;
}

/* The features over all rows. A size is E u⁴ / E u² about the mean: three times the variance of a
 * bell curve, but near 1 for an indicator however rare it is. So it tells a feature's units. */
typedef struct {
    tgr_row_sums sums;
    tgr_scaling scaling;
    double *moments;
    const double *second, *fourth; /* among the moments */
    size_t features;               /* that are penalised */
} feature_sizes;

static tgr_status measure_sizes(const tgr_risk *risk, feature_sizes *sizes, tgr_error *error) {
    sizes->sums.risk = risk;
    size_t columns = risk->table.columns;
    sizes->features = tgr_penalised_features(risk);
    TGR_TRY(tgr_scaling_measure(&sizes->sums, &sizes->scaling, error));
    sizes->moments = tgr_zeros(4 * columns + 1, sizeof(double));
    TGR_TRY(tgr_group_allocated(risk->base.host.group, sizes->moments, error));
    sizes->second = sizes->moments + columns;
    sizes->fourth = sizes->moments + 3 * columns;
    return tgr_column_moments(&sizes->sums,
                              &(tgr_moment_job){.centre = sizes->scaling.centre, .powers = 4},
                              sizes->moments, error);
}

/* NaN for a constant feature. */
static double size_of(const feature_sizes *sizes, size_t j) {
    return sizes->scaling.variance[j] > 0 ? sizes->fourth[j] / sizes->second[j] : NAN;
}

static double least_size(const feature_sizes *sizes) {
    double least = NAN;
    for (size_t j = 0; j < sizes->features; j++)
        least = fmin(least, size_of(sizes, j));
    return least;
}

/* The trace of the Hessian bounds its eigenvalues, so that l2 at least halves every direction. */
static void l2_range(const tgr_risk *risk, const feature_sizes *sizes, double *most,
                     double *least) {
    double curvature = risk->curvature_bound * risk->mean_weight;
    *most = 0;
    for (size_t j = 0; j < sizes->features; j++)
        *most += sizes->scaling.variance[j] > 0 ? curvature * sizes->second[j] : 0;
    *least = LEAST_L2 * curvature * least_size(sizes) / risk->total_rows;
}

/* All weights stay 0 while l1 is at least the largest gradient of the fit without them. */
static void l1_range(const tgr_path_fitter *null, const feature_sizes *sizes, double *most,
                     double *least) {
    size_t outputs = null->risk->spec.shape.width[1];
    double most_in_own_units = 0;
    *most = 0;
    for (size_t k = 0; k < sizes->features * outputs; k++) {
        *most = fmax(*most, fabs(null->gradient[k]));
        most_in_own_units =
            fmax(most_in_own_units, fabs(null->gradient[k]) / sqrt(size_of(sizes, k / outputs)));
    }
    double share = null->risk->total_rows > (double)sizes->features ? LEAST_L1_TALL : LEAST_L1_WIDE;
    *least = share * most_in_own_units * sqrt(least_size(sizes));
}

static tgr_status find_range(const tgr_path_problem *problem, const tgr_shards *rows,
                             tgr_path_fitter *null, feature_sizes *sizes, double *most,
                             double *least, tgr_error *error) {
    if (problem->varies_l1) {
        TGR_TRY(tgr_path_start(null, problem, rows, LARGEST_PENALTY, error));
        TGR_TRY(tgr_path_fit(null, LARGEST_PENALTY, error));
    } else {
        TGR_TRY(tgr_plain_risk_new(problem, rows, &null->risk, error));
    }
    TGR_TRY(measure_sizes(null->risk, sizes, error));
    if (problem->varies_l1)
        l1_range(null, sizes, most, least);
    else
        l2_range(null->risk, sizes, most, least);
    if (!(*least > 0 && *most > *least))
        return tgr_fail(error, TGR_INVALID,
                        "there is no penalty to choose, since the features or the labels are "
                        "constant or too large to square");
    return TGR_OK;
}

/* Three digits are easy to type again, and hide the last bits, in which CPUs may differ. */
static double rounded(double penalty) {
    char text[32];
    tgr_format(text, sizeof text, "%.2e", penalty);
    return tgr_strtod(text, NULL);
}

tgr_status tgr_choose_penalties(const tgr_path_problem *problem, const tgr_shards *rows,
                                double *penalties, tgr_error *error) {
    tgr_path_fitter null = {0};
    feature_sizes sizes = {0};
    double most = 1, least = 1;
    tgr_status status = find_range(problem, rows, &null, &sizes, &most, &least, error);
    free(sizes.moments);
    tgr_scaling_release(&sizes.scaling);
    tgr_row_sums_release(&sizes.sums);
    tgr_path_release(&null);
    least = fmin(fmax(least, SMALLEST_PENALTY), LARGEST_PENALTY);
    most = fmax(fmin(fmin(most, WIDEST_RANGE * least), LARGEST_PENALTY), least);
    for (int k = 0; status == TGR_OK && k < TGR_PATH_LENGTH; k++)
        penalties[k] = rounded(most * pow(least / most, k / (TGR_PATH_LENGTH - 1.0)));
    return status;
}
