/* Cox's partial likelihood, against differences of its value and a search for its conjugate. */
#include "check.h"

#include "base/memory.h"
#include "base/random.h"
#include "loss/partial_likelihood.h"

enum { ROWS = 12, TRIALS = 60 };

static const double DIFFERENCE = 1e-6;

static tgr_random dice;
static uint8_t fate[ROWS];
static double weight[ROWS], score[ROWS], derivative[ROWS], move[ROWS];
static tgr_merge merges[ROWS];
static const tgr_stratum stratum = {ROWS, fate, weight};

/* The loss at score + length × direction. */
static double value_along(const double *direction, double length, double *slopes) {
    double value = 0;
    tgr_merge unused[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        slopes[i] = score[i] + length * direction[i];
    tgr_partial_likelihood(&stratum, slopes, unused, &value);
    return value;
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < ROWS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* With ties, and some weights of 0. */
static void draw(uint64_t seed) {
    double time[ROWS], event[ROWS], by_row[ROWS];
    size_t order[ROWS];
    dice = tgr_random_stream(seed, TGR_RANDOM_PROBE, 0, 0, 0);
    for (size_t r = 0; r < ROWS; r++) {
        order[r] = r;
        time[r] = (double)tgr_random_below(&dice, 5) * 0.3;
        event[r] = tgr_random_uniform(&dice) < 0.7;
        by_row[r] = (double)tgr_random_below(&dice, 8) / 3;
    }
    assert_true(tgr_order_stratum(order, ROWS, time, event, by_row, fate));
    for (size_t i = 0; i < ROWS; i++) {
        assert_true(i == 0 || time[order[i]] <= time[order[i - 1]]);
        weight[i] = by_row[order[i]];
        derivative[i] = score[i] = tgr_random_normal(&dice);
        move[i] = tgr_random_normal(&dice);
    }
    tgr_partial_likelihood(&stratum, derivative, merges, NULL);
}

static void derivatives_match_differences(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        draw(seed);
        double above[ROWS], below[ROWS];
        double rise = value_along(move, DIFFERENCE, above) - value_along(move, -DIFFERENCE, below);
        assert_near(dot(derivative, move), rise / (2 * DIFFERENCE), 1e-7);
        tgr_stratum_hessian_times(&stratum, merges, move);
        for (size_t i = 0; i < ROWS; i++)
            assert_near(move[i], (above[i] - below[i]) / (2 * DIFFERENCE), 1e-7);
    }
}

/* The gap at α is the most that ℓ(z) − αᵀz can fall, which gradient descent approaches from below.
 */
static void the_dual_gap_is_never_below_the_conjugates(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        draw(seed);
        double size = pow(10, 1 - (double)(seed % 4)), away[ROWS] = {0}, slopes[ROWS], gap = 0;
        for (size_t i = 0; i < ROWS; i++)
            move[i] *= size;
        double bound = tgr_stratum_dual_gap(&stratum, merges, move);
        double start = value_along(away, 0, slopes);
        for (int step = 0; step < 600; step++) {
            gap = start - value_along(away, 1, slopes) + dot(derivative, away) + dot(move, away);
            for (size_t i = 0; i < ROWS; i++)
                away[i] -= (slopes[i] - derivative[i] - move[i]) / 8;
        }
        assert_true(gap > 0 && gap <= bound);
        assert_true(size > 0.01 || bound < 1.1 * gap);
    }
}

static void no_setback_means_that_the_loss_never_rises(void **state) {
    (void)state;
    int without = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        draw(seed);
        double slopes[ROWS], errors[ROWS] = {0};
        for (size_t i = 0; i < ROWS; i++)
            move[i] = i == 0 ? 0 : move[i - 1] + (fate[i] == TGR_EVENT);
        move[seed % ROWS] += (double)(seed % 5) - 2;
        double far = value_along(move, 1e4, slopes);
        bool rises = far > value_along(move, 0, slopes) + 1e-9;
        assert_true(isfinite(far) && far >= 0);
        assert_int_equal(rises, tgr_stratum_sets_back(&stratum, move, errors));
        without += !rises;
    }
    assert_in_range(without, 10, TRIALS - 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derivatives_match_differences),
        cmocka_unit_test(the_dual_gap_is_never_below_the_conjugates),
        cmocka_unit_test(no_setback_means_that_the_loss_never_rises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
