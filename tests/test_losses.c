/* Every loss in the table, against differences of its value and a search for its conjugate. */
#include "check.h"

#include "base/memory.h"
#include "loss/loss.h"

enum { CLASSES = 3, TRIALS = 100, SEARCH_STEPS = 45 };

static const double DIFFERENCE = 1e-6, FARTHEST_SCORE = 60;

static const tgr_loss *loss;
static size_t outputs;
static double target, parameter, score[CLASSES], derivative[CLASSES];
static tgr_random dice;

static double uniform(double least, double most) {
    return least + (most - least) * tgr_random_uniform(&dice);
}

/* Through the kernels, as training evaluates it. `slopes` may be NULL. */
static double value_at(const double *z, double *slopes) {
    const tgr_kernels *kernels = tgr_best_kernels(TGR_F64);
    _Alignas(TGR_CACHE_LINE) char scratch[CLASSES * TGR_CACHE_LINE];
    tgr_linear model = {.rows.count = 1,
                        .target = &target,
                        .loss = loss->kernel,
                        .evaluate = loss->evaluate,
                        .parameter = parameter,
                        .weight = 1};
    double value = 0, work[CLASSES];
    memcpy(work, z, sizeof work);
    if (loss->task == TGR_MULTICLASS)
        kernels->softmax_derivatives(&model, outputs, work, scratch, &value);
    else
        kernels->derivatives(&model, work, &value);
    if (slopes)
        memcpy(slopes, work, sizeof work);
    return value;
}

static double value_along(const double *move, double length, double *slopes) {
    double z[CLASSES];
    for (size_t k = 0; k < CLASSES; k++)
        z[k] = score[k] + length * move[k];
    return value_at(z, slopes);
}

static tgr_loss_point point(void) {
    return (tgr_loss_point){score, derivative, outputs, target, parameter};
}

static void on_every_loss(void **state) {
    static const tgr_loss *const losses[] = {
#define TGR_LOSS(name) &tgr_##name##_loss,
#include "loss/losses.def"
#undef TGR_LOSS
    };
    void (**trial)(void) = *state;
    for (size_t k = 0; k < TGR_LENGTH(losses) * TRIALS; k++) {
        loss = losses[k / TRIALS];
        assert_ptr_equal(tgr_loss_named(loss->name), loss);
        if (loss->stratified) /* see test_partial_likelihood.c */
            continue;
        dice = tgr_random_stream(k, TGR_RANDOM_PROBE, 0, 0, 0);
        outputs = loss->task == TGR_MULTICLASS ? CLASSES : 1;
        target = loss->task == TGR_REGRESSION
                     ? uniform(-3, 3)
                     : (double)tgr_random_below(&dice, TGR_MAX(outputs, 2));
        if (loss->counts_events)
            target = fmax(target, 0);
        parameter = loss->parameter * uniform(0.3, 3);
        for (size_t j = 0; j < CLASSES; j++)
            score[j] = uniform(-4, 4);
        assert_true(value_at(score, derivative) >= 0);
        (*trial)();
    }
}

static void derivatives_match_differences(void) {
    tgr_loss_point at = point();
    double h[CLASSES], above[CLASSES], below[CLASSES];
    loss->curvature(&at, h);
    for (size_t k = 0; k < outputs; k++) {
        double unit[CLASSES] = {0}, row_sum = 0;
        unit[k] = 1;
        double rise = value_along(unit, DIFFERENCE, above) - value_along(unit, -DIFFERENCE, below);
        assert_near(derivative[k], rise / (2 * DIFFERENCE), 1e-7);
        for (size_t l = 0; l < outputs; l++) {
            double entry = (k == l) * h[k] - (outputs > 1) * h[k] * h[l];
            assert_near(entry, (above[l] - below[l]) / (2 * DIFFERENCE), 1e-7);
            row_sum += fabs(entry);
        }
        bool unbounded = loss->bound_kind == TGR_BOUND_TYPICAL && score[0] > 0;
        assert_true(unbounded || row_sum <= loss->curvature_bound * (1 + 1e-12)); /* Gershgorin */
    }
}

static void flags_are_true(void) {
    double value = value_at(score, NULL), h[CLASSES];
    tgr_loss_point at = point();
    loss->curvature(&at, h);
    if (loss->quadratic)
        assert_near(h[0], loss->curvature_bound, 0);
    if (loss->variance_is_mean)
        assert_near(h[0], loss->predict(score, 1), 1e-9 * h[0]);
    if (!loss->of_residual)
        return;
    target += 7;
    score[0] += 7;
    assert_near(value_at(score, NULL), value, 1e-12);
}

/* The greatest αᵀz − ℓ(z) over z[0] to z[free − 1], by ternary search on each in turn. */
static double conjugate(const double *alpha, double *z, size_t free) {
    if (free == 0) {
        double value = -value_at(z, NULL);
        for (size_t k = 0; k < outputs; k++)
            value += alpha[k] * z[k];
        return value;
    }
    double low = -FARTHEST_SCORE, high = FARTHEST_SCORE, best = -INFINITY;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double left = (2 * low + high) / 3, right = (low + 2 * high) / 3;
        z[free - 1] = left;
        double at_left = conjugate(alpha, z, free - 1);
        z[free - 1] = right;
        double at_right = conjugate(alpha, z, free - 1);
        *(at_left < at_right ? &low : &high) = at_left < at_right ? left : right;
        best = fmax(best, fmax(at_left, at_right));
    }
    return best;
}

/* Draws a change of the derivative, and sets the descriptor's bound and the gap itself. With
 * several classes the changes add up to 0, and the last score may be held at 0. */
static void find_gaps(double size, double *bound, double *gap) {
    double change[CLASSES] = {0}, alpha[CLASSES] = {0}, z[CLASSES] = {0}, sum = 0;
    size_t free = TGR_MAX(outputs - 1, 1);
    for (size_t k = 0; k < outputs; k++)
        sum += change[k] = k < free ? uniform(-size, size) : -sum;
    tgr_loss_point at = point();
    *bound = loss->dual_gap(&at, change);
    *gap = value_at(score, NULL);
    sum = 0;
    for (size_t k = 0; k < outputs; k++) {
        sum += alpha[k] = derivative[k] + change[k];
        *gap -= alpha[k] * score[k];
    }
    if (outputs > 1)
        assert_near(sum, 0, 1e-14);
    *gap += conjugate(alpha, z, free);
}

static void the_dual_gap_is_never_below_the_conjugates(void) {
    double bound = 0, gap = 0;
    find_gaps(pow(10, uniform(-3, 1)), &bound, &gap);
    if (!(isfinite(bound) && gap >= -1e-5 && bound >= gap - 1e-12))
        fail_msg("%s: the bound is %g, and the gap %g", loss->name, bound, gap);
}

static void the_dual_gap_is_tight_for_small_changes(void) {
    double bound = 0, gap = 0;
    find_gaps(1e-5, &bound, &gap);
    assert_near(bound, gap, 0.05 * gap + 1e-10);
}

static void no_setback_means_that_the_loss_never_rises(void) {
    double move[CLASSES];
    for (size_t k = 0; k < CLASSES; k++)
        move[k] = (double)tgr_random_below(&dice, 5) - 2.5;
    tgr_loss_point at = point();
    bool rises = value_along(move, 1000, NULL) > value_at(score, NULL) + 1e-9;
    assert_int_equal(rises, !loss->setback || loss->setback(&at, move) > 0);
}

static void the_link_prefers_the_class_of_least_loss(void) {
    if (loss->task == TGR_REGRESSION)
        return;
    double probability[CLASSES], sum = 0, value = value_at(score, NULL);
    loss->probabilities(score, outputs, probability);
    for (size_t k = 0; k < TGR_MAX(outputs, 2); k++)
        sum += probability[k];
    assert_near(sum, 1, 1e-15);
    size_t given = (size_t)target;
    target = loss->predict(score, outputs);
    assert_true(value_at(score, NULL) <= value);
    assert_true(probability[(size_t)target] >= probability[given]);
}

#define TRIAL(function)                                                                            \
    {                                                                                              \
        .name = #function, .test_func = on_every_loss, .initial_state = &(void (*)(void)) {        \
            function                                                                               \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(derivatives_match_differences),
        TRIAL(flags_are_true),
        TRIAL(the_dual_gap_is_never_below_the_conjugates),
        TRIAL(the_dual_gap_is_tight_for_small_changes),
        TRIAL(no_setback_means_that_the_loss_never_rises),
        TRIAL(the_link_prefers_the_class_of_least_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
