/* An approximation of a linear model's Hessian, and its inverse. */
#include "convex/hessian.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/exponent.h"
#include "base/memory.h"
#include "linalg/cholesky.h"
#include "risk/gram.h"

/* In f32, a preconditioner with a condition number past 1/this would turn the rounding of a
 * gradient into large steps. */
static const double SINGLE_RIDGE = 1e-6;

/* See proximal_ridge. The least ridge keeps every pivot, and softmax's flat directions, whose
 * gradient is all rounding, need more. */
static const double PULL_RIDGE = 1e-3, LEAST_RIDGE = 2 * TGR_REDUNDANT, LEAST_CLASS_RIDGE = 1e-11;

/* The iterates of a numeric step are documented, and so must not depend on such choices. */
static const double FIXED_RIDGE = 1e-10;

/* See tgr_least_damping: it is this share of the rows' mean curvature, but adds no more than so
 * many rows for each feature would. */
static const double TAIL_SHARE = 0.4, TAIL_ROWS = 2;

/* Up to the first size, plain loops invert as fast as LAPACK. Up to the second, they take less time
 * than a hop between organisations. */
enum { PORTABLE = 32, PORTABLE_IN_STUDY = 400 };

static const tgr_risk *risk_of(const tgr_hessian *hessian) {
    return hessian->sums->risk;
}

/* The classes that have rows and columns of their own in the matrix. */
static size_t coupled_classes(const tgr_hessian *hessian) {
    return hessian->inverse.form == TGR_WHOLE ? hessian->inverse.outputs : 1;
}

static size_t pair_count(const tgr_hessian *hessian) {
    return coupled_classes(hessian) * (coupled_classes(hessian) + 1) / 2;
}

/* Softmax is flat where all scores move alike. That direction is given curvature, so that the
 * matrix has an inverse, except under an l1 penalty, which must be free to move along it. */
static bool fills_flat_direction(const tgr_hessian *hessian) {
    return coupled_classes(hessian) == 1 || !hessian->inverse.inverse;
}

static size_t input_count(const tgr_hessian *hessian) {
    return hessian->inverse.dimension / hessian->inverse.outputs;
}

/* The entry for classes k and l of the bound on a row's Hessian. */
static double bound_entry(const tgr_hessian *hessian, size_t k, size_t l) {
    double flat = fills_flat_direction(hessian) ? 0 : 1 / (double)coupled_classes(hessian);
    return risk_of(hessian)->curvature_bound * ((k == l) - flat);
}

typedef struct {
    const tgr_hessian *hessian;
    const tgr_expansion *at;
    double damping;
} weighing;

/* Each pair of classes gets its entry of the row's Hessian. Classes that share a matrix get its
 * mean eigenvalue off the flat direction. */
static void weigh_rows(const void *context, const tgr_chunk *chunk, double *weights) {
    const weighing *job = context;
    size_t outputs = job->hessian->inverse.outputs, classes = coupled_classes(job->hessian);
    const double *h = job->at->curvature + chunk->position * outputs;
    double *diagonal = chunk->worker->layers.product; /* idle in a linear model */
    double on = job->damping * bound_entry(job->hessian, 0, 0),
           off = job->damping * bound_entry(job->hessian, 0, 1);
    for (size_t r = 0; outputs == 1 && r < chunk->model.rows.count; r++)
        weights[r] = h[r] + on;
    for (size_t r = 0; outputs > 1 && r < chunk->model.rows.count; r++, h += outputs) {
        double mean = 0, *weight = weights + r;
        tgr_row_hessian_diagonal(h, outputs, diagonal);
        for (size_t k = 0; k < outputs; k++)
            mean += diagonal[k] / (double)(outputs - 1);
        *weight = mean + on;
        double filling = fills_flat_direction(job->hessian) ? mean / (double)classes : 0;
        for (size_t k = 0; classes > 1 && k < classes; k++)
            for (size_t l = k; l < classes; l++, weight += TGR_LAYER_ROWS)
                *weight = (k == l ? diagonal[k] + on : off - h[k] * h[l]) + filling;
    }
}

static double l2_of(const tgr_risk *risk, size_t input) {
    return input < tgr_penalised_features(risk) ? risk->spec.l2 : 0;
}

static void fill_outputs(const tgr_preconditioner *P, double *array, size_t input, double value) {
    for (size_t k = 0; k < P->outputs; k++)
        array[input * P->outputs + k] = value;
}

/* With more features than rows, the Hessian is l2 in all directions that the rows do not span, and
 * the solution has no part in those. Scaling every feature would mix them in. So only as many are
 * scaled as there are rows, and the others share this curvature, which is the next power of 2 down.
 */
static double common_curvature(const tgr_hessian *hessian) {
    const tgr_preconditioner *P = &hessian->inverse;
    size_t counts[TGR_EXPONENTS] = {0}, larger = 0, rows = (size_t)risk_of(hessian)->total_rows;
    if (hessian->diagonal_share == 1 || P->features <= rows)
        return 0;
    for (size_t j = 0; j < P->features; j++)
        counts[tgr_exponent_of(hessian->diagonal[j * P->outputs]) - TGR_NO_EXPONENT]++;
    int place = TGR_EXPONENTS - 1;
    while ((larger += counts[place]) <= rows)
        place--;
    return ldexp(1, place + TGR_NO_EXPONENT);
}

/* Centres each feature on its weighted mean, which makes it orthogonal to the intercept. */
static void invert_diagonal(tgr_hessian *hessian) {
    const tgr_risk *risk = risk_of(hessian);
    tgr_preconditioner *P = &hessian->inverse;
    size_t d = P->features;
    const double *first = hessian->state, *second = first + d, total = second[d];
    for (size_t j = 0; j < d; j++) {
        double shift = P->centre && total > 0 ? first[j] / total : 0;
        fill_outputs(P, hessian->diagonal, j,
                     TGR_MAX(second[j] - shift * first[j], 0) + l2_of(risk, j));
        if (P->centre)
            ((double *)P->centre)[j] = hessian->scaling->centre[j] + shift;
        if (tgr_repeats_intercept(risk, hessian->scaling, j))
            fill_outputs(P, hessian->diagonal, j, 0);
    }
    for (size_t k = 0; k < risk->basis.count; k++) { /* a mixed column's penalty is l2 (1 + ‖β‖²) */
        const tgr_replacement *step = &risk->basis.replacements[k];
        double more = step->mixture ? P->kernels->dot(step->mixture, step->mixture, d) : 0;
        fill_outputs(P, hessian->diagonal, step->column,
                     hessian->diagonal[step->column * P->outputs] + risk->spec.l2 * more);
    }
    if (P->centre)
        fill_outputs(P, hessian->diagonal, d, total);
    double share = hessian->diagonal_share, common = common_curvature(hessian);
    for (size_t j = 0, inputs = input_count(hessian); j < inputs; j++) {
        double entry = hessian->diagonal[j * P->outputs], l2 = l2_of(risk, j);
        double curvature = l2 > 0 ? TGR_MAX(entry, common) : entry;
        fill_outputs(P, P->matrix, j, entry > 0 ? 1 / (share * curvature + (1 - share) * l2) : 0);
    }
}

tgr_status tgr_add_penalty_matrix(const tgr_risk *risk, const size_t *columns, size_t size,
                                  double *matrix, size_t row, size_t column, tgr_error *error) {
    if (!risk->basis.mixtures || risk->spec.l2 == 0) {
        for (size_t i = 0; i < size; i++)
            matrix[i * (row + column)] += l2_of(risk, columns ? columns[i] : i);
        return TGR_OK;
    }
    double *unit = tgr_zeros(2 * tgr_risk_inputs(risk), sizeof(double));
    if (!unit)
        return tgr_no_memory(error);
    double *image = unit + tgr_risk_inputs(risk);
    for (size_t i = 0; i < size; i++) {
        unit[columns ? columns[i] : i] = 1;
        tgr_risk_penalty(risk, 1, unit, image);
        unit[columns ? columns[i] : i] = 0;
        for (size_t j = 0; j < size; j++)
            matrix[i * row + j * column] += image[columns ? columns[j] : j];
    }
    free(unit);
    return TGR_OK;
}

static bool is_constant(const tgr_hessian *hessian, size_t input) {
    return input < hessian->inverse.features &&
           tgr_repeats_intercept(risk_of(hessian), hessian->scaling,
                                 hessian->columns ? hessian->columns[input] : input);
}

/* Lays the Gram matrices out as one symmetric matrix over parameters j × classes + k. A constant
 * feature gets no curvature, and so keeps its weight of 0. */
static tgr_status assemble(const tgr_hessian *hessian, double *matrix, tgr_error *error) {
    const tgr_risk *risk = risk_of(hessian);
    size_t block = input_count(hessian), classes = coupled_classes(hessian), size = block * classes;
    const double *gram = hessian->state;
    for (size_t k = 0; k < classes; k++)
        for (size_t l = k; l < classes; l++, gram += block * block)
            for (size_t i = 0; i < block; i++)
                for (size_t j = 0; j < block; j++) {
                    size_t row = i * classes + k, column = j * classes + l;
                    matrix[row * size + column] = matrix[column * size + row] =
                        tgr_gram_entry(gram, block, i, j);
                }
    for (size_t k = 0; k < classes; k++)
        TGR_TRY(tgr_add_penalty_matrix(risk, hessian->columns, hessian->inverse.features,
                                       matrix + k * (size + 1), classes * size, classes, error));
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size && is_constant(hessian, i / classes); j++)
            matrix[i * size + j] = matrix[j * size + i] = 0;
    return TGR_OK;
}

/* Each rank inverts a small matrix itself. A large one needs LAPACK, which rounds differently on
 * different CPUs, so rank 0 calls it for all. */
tgr_status tgr_invert_on_all_ranks(const tgr_host *host, double *matrix, size_t size,
                                   double least_pivot, double ridge, tgr_error *error) {
    bool own = size <= (tgr_group_is_study(host->group) ? PORTABLE_IN_STUDY : PORTABLE);
    tgr_status status = TGR_OK;
    if ((own || tgr_group_rank(host->group) == 0) &&
        !tgr_invert_independent(matrix, size, least_pivot, ridge, own))
        status =
            tgr_fail(error, TGR_INVALID, "the features are too large to square, or memory ran out");
    if (own)
        return status;
    TGR_TRY(tgr_group_agree(host->group, status, error));
    tgr_study_subject(host->group, "From the first site, the inverse of a matrix that all have");
    return tgr_group_broadcast(host->group, matrix, size * size * sizeof(double), error);
}

/* An l1 penalty also pulls along flat directions, so its proximal map needs a definite matrix. The
 * share that is added to a diagonal entry lets that pull move the weight by 1/PULL_RIDGE times the
 * scale of the scores in one step: far enough to arrive at once, and near enough to keep its
 * digits.
 */
static double proximal_ridge(const tgr_hessian *hessian, size_t j) {
    const tgr_preconditioner *P = &hessian->inverse;
    if (hessian->fixed)
        return FIXED_RIDGE;
    bool regression = risk_of(hessian)->spec.shape.loss->of_residual;
    double scale = regression ? fmax(hessian->scaling->target_variance, DBL_MIN) : 1;
    double pull =
        j < P->features * P->outputs ? hessian->l1 / sqrt(hessian->diagonal[j] * scale) : 1;
    return fmax(PULL_RIDGE * fmin(pull, 1), P->outputs > 1 ? LEAST_CLASS_RIDGE : LEAST_RIDGE);
}

/* Leaves the Hessian where its inverse belongs. */
static tgr_status make_matrix(tgr_hessian *hessian, tgr_error *error) {
    tgr_preconditioner *P = &hessian->inverse;
    size_t size = input_count(hessian) * coupled_classes(hessian);
    double *matrix = P->matrix;
    TGR_TRY(assemble(hessian, matrix, error));
    for (size_t j = 0; j < P->dimension; j++)
        hessian->diagonal[j] = matrix[(P->form == TGR_WHOLE ? j : j / P->outputs) * (size + 1)];
    for (size_t j = 0; P->inverse && j < size; j++) {
        double *entry = &matrix[j * size + j];
        *entry = *entry > 0 ? *entry * (1 + proximal_ridge(hessian, j)) : 1;
    }
    if (P->inverse)
        memcpy(P->inverse, matrix, P->entries * sizeof(double));
    P->version++;
    return TGR_OK;
}

static tgr_status invert_full(tgr_hessian *hessian, tgr_error *error) {
    const tgr_host *host = &risk_of(hessian)->base.host;
    size_t size = input_count(hessian) * coupled_classes(hessian);
    TGR_TRY(make_matrix(hessian, error));
    return tgr_invert_on_all_ranks(host, hessian->inverse.matrix, size, TGR_REDUNDANT,
                                   hessian->single ? SINGLE_RIDGE : 0, error);
}

tgr_status tgr_hessian_invert(tgr_hessian *hessian, tgr_error *error) {
    if (hessian->inverse.form != TGR_DIAGONAL)
        return invert_full(hessian, error);
    invert_diagonal(hessian);
    return TGR_OK;
}

/* Of a row's loss, for a model with one output. A Gram matrix gives it for each feature, as the
 * ratio of its entry to the unweighted one. */
static double mean_curvature(const tgr_hessian *hessian) {
    const tgr_scaling *scaling = hessian->scaling;
    size_t features = hessian->inverse.features, count = 0;
    if (hessian->inverse.form == TGR_DIAGONAL)
        return hessian->state[2 * features];
    double sum = 0;
    for (size_t j = 0; j < features; j++) {
        double offset = scaling->mean[j] - scaling->centre[j];
        double unweighted = scaling->variance[j] + offset * offset;
        if (unweighted > 0) {
            sum += tgr_gram_entry(hessian->state, input_count(hessian), j, j) / unweighted;
            count++;
        }
    }
    return count > 0 ? sum / (double)count : 0;
}

double tgr_least_damping(const tgr_hessian *hessian, size_t features) {
    const tgr_risk *risk = risk_of(hessian);
    if (!risk->spec.shape.loss->linear_tails)
        return 0;
    return fmin(TAIL_SHARE * mean_curvature(hessian),
                TAIL_ROWS * (double)features / risk->total_rows);
}

static tgr_status refresh(tgr_hessian *hessian, tgr_expansion *at, const double *x, tgr_refresh how,
                          double *scratch, double *change, tgr_error *error) {
    const tgr_preconditioner *P = &hessian->inverse;
    const double *centre = hessian->scaling->centre;
    if (P->inverse) /* it is whole, under an l1 penalty */
        how.damping = TGR_MAX(how.damping, tgr_least_damping(hessian, P->features));
    weighing job = {hessian, at, how.damping};
    TGR_TRY(tgr_expansion_allocate(at, error));
    tgr_moment_job moments = {.centre = centre, .powers = 2, .weigh = weigh_rows, .context = &job};
    tgr_gram_job grams = {.centre = centre,
                          .matrices = pair_count(hessian),
                          .weigh = weigh_rows,
                          .context = &job,
                          .merges = at->merges,
                          .damping = how.damping * risk_of(hessian)->curvature_bound};
    tgr_row_job rider = P->form == TGR_DIAGONAL
                            ? tgr_moment_rows(risk_of(hessian), &moments, scratch)
                            : tgr_gram_rows(risk_of(hessian), &grams, scratch);
    TGR_TRY(tgr_expand(at, x, &rider, error));
    tgr_axpby(P->kernels, hessian->state, how.memory, hessian->state, 1 - how.memory, scratch,
              hessian->length);

    size_t stride = P->form == TGR_WHOLE ? 1 : P->outputs; /* of the entries that differ */
    for (size_t j = 0; j < P->dimension; j += stride)
        scratch[j / stride] = tgr_preconditioner_diagonal(P, j);
    TGR_TRY(tgr_hessian_invert(hessian, error));
    *change = 1;
    for (size_t j = 0; j < P->dimension; j += stride) {
        double before = scratch[j / stride], after = tgr_preconditioner_diagonal(P, j);
        if (before > 0 && after > 0)
            *change = TGR_MAX(*change, TGR_MAX(before, after) / TGR_MIN(before, after));
    }
    return TGR_OK;
}

tgr_status tgr_hessian_refresh(tgr_hessian *hessian, tgr_expansion *at, const double *x,
                               tgr_refresh how, double *change, tgr_error *error) {
    double *scratch = tgr_aligned(hessian->length, sizeof(double));
    tgr_status status = tgr_group_allocated(risk_of(hessian)->base.host.group, scratch, error);
    if (status == TGR_OK)
        status = refresh(hessian, at, x, how, scratch, change, error);
    free(scratch);
    return status;
}

static void moments_from_scaling(const tgr_risk *risk, const tgr_scaling *scaling,
                                 double *moments) {
    size_t features = risk->table.columns;
    for (size_t j = 0; j < features; j++) {
        moments[j] = scaling->mean[j] - scaling->centre[j];
        moments[features + j] = scaling->variance[j] + moments[j] * moments[j];
    }
    moments[2 * features] = 1;
    tgr_scale(risk->base.host.wide, moments, risk->mean_weight, moments, 2 * features + 1);
}

static tgr_status allocate(tgr_hessian *hessian, tgr_form form, size_t features, tgr_error *error) {
    const tgr_risk *risk = risk_of(hessian);
    const tgr_shape *shape = &risk->spec.shape;
    size_t inputs = features + shape->intercept;
    tgr_preconditioner *P = &hessian->inverse;
    *P = (tgr_preconditioner){.kernels = risk->base.host.wide,
                              .form = form,
                              .dimension = inputs * shape->width[1],
                              .features = features,
                              .outputs = shape->width[1]};
    hessian->length =
        form == TGR_DIAGONAL ? 2 * features + 1 : pair_count(hessian) * inputs * inputs;
    hessian->spare = hessian->l1 > 0 ? features + P->dimension + 1 : 0;
    hessian->state = tgr_zeros(hessian->length + hessian->spare, sizeof(double));
    hessian->diagonal = tgr_aligned(P->dimension, sizeof(double));
    bool ready = tgr_preconditioner_init(P, shape->intercept, hessian->l1 > 0) && hessian->state &&
                 hessian->diagonal;
    for (size_t j = 0; ready && P->centre && j < features; j++)
        ((double *)P->centre)[j] =
            hessian->scaling->centre[hessian->columns ? hessian->columns[j] : j];
    return tgr_group_allocated(risk->base.host.group, ready, error);
}

tgr_status tgr_hessian_init(tgr_hessian *hessian, tgr_form form, const double *gram,
                            tgr_error *error) {
    TGR_TRY(allocate(hessian, form, risk_of(hessian)->table.columns, error));
    size_t classes = coupled_classes(hessian), block = hessian->length / pair_count(hessian);
    double *unweighted = hessian->state + hessian->length - block, *pair = hessian->state;
    if (form == TGR_DIAGONAL)
        moments_from_scaling(risk_of(hessian), hessian->scaling, unweighted);
    else if (gram)
        memcpy(unweighted, gram, block * sizeof(double));
    else
        TGR_TRY(tgr_gram(hessian->sums,
                         &(tgr_gram_job){.centre = hessian->scaling->centre, .matrices = 1},
                         unweighted, error));
    for (size_t k = 0; k < classes; k++) /* the last pair overwrites `unweighted` */
        for (size_t l = k; l < classes; l++, pair += block)
            tgr_scale(hessian->inverse.kernels, pair, bound_entry(hessian, k, l), unweighted,
                      block);
    return tgr_hessian_invert(hessian, error);
}

tgr_status tgr_hessian_block(tgr_hessian *block, const tgr_hessian *all, const tgr_expansion *at,
                             const size_t *columns, size_t count, double damping, bool inverted,
                             tgr_error *error) {
    *block = (tgr_hessian){
        .sums = all->sums, .scaling = all->scaling, .columns = columns, .l1 = all->l1};
    TGR_TRY(allocate(block, TGR_WHOLE, count, error));
    tgr_gram_job grams = {.centre = all->scaling->centre,
                          .columns = columns,
                          .column_count = count,
                          .matrices = pair_count(block),
                          .weigh = weigh_rows,
                          .context = &(weighing){block, at, damping},
                          .merges = at->merges,
                          .damping = damping * risk_of(all)->curvature_bound};
    TGR_TRY(tgr_gram(block->sums, &grams, block->state, error));
    return inverted ? invert_full(block, error) : make_matrix(block, error);
}

size_t tgr_block_place(const tgr_hessian *block, size_t i) {
    const tgr_preconditioner *P = &block->inverse;
    size_t input = i / P->outputs;
    input = input < P->features ? block->columns[input] : risk_of(block)->table.columns;
    return input * P->outputs + i % P->outputs;
}

void tgr_hessian_release(tgr_hessian *hessian) {
    tgr_preconditioner_release(&hessian->inverse);
    free(hessian->state);
    free(hessian->diagonal);
}
