/* Losses: from a model's scores to the derivatives that start its gradient. */
#ifndef TGR_KERNEL_GENERIC_LOSS_H
#define TGR_KERNEL_GENERIC_LOSS_H

#include "kernel/generic/simd.h"

/* exp(−this) is negligible, yet far from the subnormal numbers that slow a CPU down. */
#define LARGEST_EXPONENT BY_PRECISION(300, 40)

/* From an array with an entry per row of the table. */
INLINE vector load_for_rows(const tgr_rows *rows, const real *array, size_t at, size_t lanes) {
    if (!rows->index)
        return load(array + rows->begin + at, lanes);
    vector gathered = {0};
    for (size_t k = 0; k < lanes; k++)
        gathered[k] = array[tgr_row_number(rows, at + k)];
    return gathered;
}

INLINE vector load_targets(const tgr_linear *model, size_t at, size_t lanes) {
    return load_for_rows(&model->rows, model->target, at, lanes);
}

INLINE vector load_row_weights(const tgr_linear *model, size_t at, size_t lanes) {
    return model->row_weight ? load_for_rows(&model->rows, model->row_weight, at, lanes) : splat(1);
}

static void add_lanes(vector v, size_t lanes, double weight, double *sum) {
    double total = 0;
    for (size_t k = 0; k < lanes; k++)
        total += v[k];
    *sum += weight * total;
}

/* ℓ = eᶻ − y − y (z − log y), which is y (eᵘ − 1 − u) with u = z − log y. In that form it keeps its
 * digits for large counts. */
static vector poisson_losses(vector score, vector count) {
    lane_mask none = count == 0;
    vector u = smaller(score, splat(LARGEST_EXPONENT)) - vector_log(choose(none, splat(1), count));
    return choose(none, vector_exp(u), count * (vector_expm1(u) - u));
}

static vector losses_of(const tgr_linear *model, vector score, vector target) {
    if (model->loss == TGR_KERNEL_SQUARED)
        return (real)0.5 * (score - target) * (score - target);
    if (model->loss == TGR_KERNEL_POISSON)
        return poisson_losses(score, target);
    vector z = (2 * target - 1) * score; /* log(1 + e^−z) = max(−z, 0) + log(1 + e^−|z|) */
    return larger(-z, splat(0)) + vector_log1p(vector_exp(smaller(z, -z)));
}

static void add_losses(const tgr_linear *model, vector score, vector target, size_t lanes,
                       double *sum) {
    add_lanes(losses_of(model, score, target), lanes, model->weight, sum);
}

/* The logistic loss's derivative, half computed: top / (1 + power × eʳ), with |r| ≤ ½ ln 2. */
typedef struct {
    vector top, power, r;
} logistic_parts;

/* With b = ±1 and z = b × score, the derivative is −b / (1 + eᶻ), and z = n ln 2 + r. */
INLINE logistic_parts begin_logistic(vector score, vector target, vector weight) {
    vector b = 2 * target - 1, z = b * score;
    /* A huge feature would multiply what is left. */
    vector top = choose(z > LARGEST_EXPONENT, splat(0), -weight * b);
    z = larger(smaller(z, splat(LARGEST_EXPONENT)), splat(-LARGEST_EXPONENT));
    vector rounded = multiply_add(z, splat((real)M_LOG2E), splat(ROUNDER)), n = rounded - ROUNDER;
    vector r = multiply_add(n, splat(-0x1.62e4p-1F), z); /* ln 2 in two parts, the first exact */
    r = multiply_add(n, splat((real)-1.4286068203094172e-6), r);
    return (logistic_parts){top, power_of_two(rounded), r};
}

/* To a few units in the last place, eʳ is Padé's (even + odd)/(even − odd), whose division merges
 * with the derivative's. An exponential followed by a division takes twice as long. */
INLINE vector finish_logistic(logistic_parts parts) {
    vector r = parts.r, r2 = r * r, r4 = r2 * r2;
    vector even = multiply_add(r4, multiply_add(r2, splat((real)1 / 665280), splat((real)1 / 792)),
                               multiply_add(r2, splat((real)5 / 44), splat(1)));
    vector odd = r * multiply_add(r4, splat((real)1 / 15840),
                                  multiply_add(r2, splat((real)1 / 66), splat(0.5)));
    return parts.top * (even - odd) / multiply_add(parts.power, even + odd, even - odd);
}

static vector scalar_derivatives(const tgr_linear *model, vector score, vector target,
                                 vector factor, size_t lanes, double *loss) {
    vector result = {0};
    for (size_t k = 0; k < lanes; k++) {
        double derivative = 0, weight = model->weight * factor[k];
        double value = model->evaluate(score[k], target[k], model->parameter, &derivative);
        result[k] = (real)(weight * derivative);
        if (loss)
            *loss += weight * value;
    }
    return result;
}

/* Whether the next function is all that a derivative needs. */
INLINE bool has_plain_derivative(const tgr_linear *model) {
    return (model->loss == TGR_KERNEL_SQUARED || model->loss == TGR_KERNEL_LOGISTIC) &&
           !model->row_weight;
}

INLINE vector squared_or_logistic(const tgr_linear *model, vector score, vector target,
                                  vector weight) {
    if (model->loss == TGR_KERNEL_SQUARED)
        return weight * (score - target);
    return finish_logistic(begin_logistic(score, target, weight));
}

/* The other losses, and rows with weights of their own. It is a call, so that the loops of the two
 * commonest cases keep their registers. */
static __attribute__((noinline)) vector general_derivatives(const tgr_linear *model, vector score,
                                                            vector target, size_t at, size_t lanes,
                                                            double *loss) {
    vector factor = load_row_weights(model, at, lanes), weight = (real)model->weight * factor;
    if (model->loss == TGR_KERNEL_SCALAR)
        return scalar_derivatives(model, score, target, factor, lanes, loss);
    if (loss)
        add_lanes(factor * losses_of(model, score, target), lanes, model->weight, loss);
    if (model->loss == TGR_KERNEL_POISSON)
        return weight * (vector_exp(smaller(score, splat(LARGEST_EXPONENT))) - target);
    return squared_or_logistic(model, score, target, weight);
}

/* For the scores of `lanes` rows from row `at` on. */
INLINE vector derivatives_of(const tgr_linear *model, vector score, size_t at, size_t lanes,
                             double *loss) {
    vector target = load_targets(model, at, lanes);
    if (__builtin_expect(!has_plain_derivative(model), 0))
        return general_derivatives(model, score, target, at, lanes, loss);
    if (loss)
        add_losses(model, score, target, lanes, loss);
    return squared_or_logistic(model, score, target, splat((real)model->weight));
}

enum { MOST_SCORE_VECTORS = 32 }; /* that `differentiate` takes */

/* Turns the scores of `count` rows from row `start` on into derivatives. Finite scores in the
 * last vector's spare lanes become 0. The usual case has two short loops, because the CPU overlaps
 * more of their turns than of one long loop's. */
INLINE void differentiate(const tgr_linear *model, size_t start, size_t count, vector *values,
                          double *loss) {
    if (loss || model->loss != TGR_KERNEL_LOGISTIC || model->row_weight) {
        FOR_VECTORS(count, {
            *values =
                first_lanes_of(derivatives_of(model, *values, start + at, lanes, loss), lanes);
            values++;
        });
        return;
    }
    logistic_parts parts[MOST_SCORE_VECTORS];
    vector weight = splat((real)model->weight);
    size_t done = 0;
    FOR_VECTORS(count, {
        parts[done] = begin_logistic(values[done], load_targets(model, start + at, lanes),
                                     first_lanes_of(weight, lanes));
        done++;
    });
    for (size_t k = 0; k < done; k++)
        values[k] = finish_logistic(parts[k]);
}

static void derivatives(const tgr_linear *model, void *array, double *loss) {
    real *scores = array;
    FOR_VECTORS(model->rows.count,
                store(scores + at, derivatives_of(model, load(scores + at, lanes), at, lanes, loss),
                      lanes));
}

/* On a vector of rows at once, with a vector of scores per class. */
static void softmax_rows(const tgr_linear *model, size_t classes, vector *scores, size_t at,
                         size_t lanes, double *loss) {
    vector label = load_targets(model, at, lanes), top = scores[0];
    for (size_t k = 1; k < classes; k++)
        top = larger(scores[k], top);
    vector margin = {0}, own = {0}, others = {0};
    for (size_t k = 0; k < classes; k++) {
        vector score = scores[k] - top;
        scores[k] = vector_exp(larger(score, splat(-LARGEST_EXPONENT)));
        lane_mask is_label = label == (real)k;
        margin = choose(is_label, score, margin);
        own = choose(is_label, scores[k], own);
        others += choose(is_label, splat(0), scores[k]);
    }
    vector factor = load_row_weights(model, at, lanes);
    if (loss) /* log Σ exp(score_k − top) − (score − top) */
        add_lanes(factor * (vector_log1p(others + (own - 1)) - margin), lanes, model->weight, loss);
    vector scale = (real)model->weight * factor / (own + others);
    for (size_t k = 0; k < classes; k++) /* p, or for the label, p − 1 without cancellation */
        scores[k] = scale * choose(label == (real)k, -others, scores[k]);
}

static void softmax_derivatives(const tgr_linear *model, size_t classes, void *array, void *scratch,
                                double *loss) {
    vector *turned = scratch;
    for (size_t at = 0; at < model->rows.count; at += LANES) {
        size_t lanes = TGR_MIN(LANES, model->rows.count - at);
        real *scores = (real *)array + at * classes, *flat = scratch;
        for (size_t k = 0; k < classes; k++) {
            turned[k] = splat(0);
            for (size_t r = 0; r < lanes; r++)
                flat[k * LANES + r] = scores[r * classes + k];
        }
        softmax_rows(model, classes, turned, at, lanes, loss);
        for (size_t r = 0; r < lanes; r++)
            for (size_t k = 0; k < classes; k++)
                scores[r * classes + k] = flat[k * LANES + r];
    }
}

#endif
