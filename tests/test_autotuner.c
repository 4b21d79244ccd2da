/* The thread autotuner's decisions, on times that the test makes up. */
#include "check.h"

#include "engine/autotuner.h"

enum { WORKERS = 4 };

/* Runs one stretch as if each iteration took `seconds`, and returns its number of threads. */
static int stretch(tgr_autotuner *autotuner, double seconds) {
    int64_t iterations = tgr_autotuner_begin(autotuner, WORKERS, 1000);
    int threads = autotuner->threads;
    autotuner->began -= seconds * (double)iterations;
    tgr_autotuner_end(autotuner, iterations);
    return threads;
}

static void a_trial_that_loses_is_followed_by_a_rest(void **state) {
    (void)state;
    tgr_autotuner autotuner = {.threads = WORKERS, .seconds_each = 1e-3};
    assert_int_equal(stretch(&autotuner, 100), WORKERS / 2);
    assert_int_equal(stretch(&autotuner, 1e-3), WORKERS);
    assert_int_equal(stretch(&autotuner, 1e-3), WORKERS);
}

static void a_trial_that_wins_is_checked_at_once(void **state) {
    (void)state;
    tgr_autotuner autotuner = {.threads = WORKERS / 2, .seconds_each = 1e3};
    assert_int_equal(stretch(&autotuner, 1e-3), WORKERS);
    assert_int_equal(autotuner.threads, WORKERS);
    assert_true(autotuner.next_trial == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trial_that_loses_is_followed_by_a_rest),
        cmocka_unit_test(a_trial_that_wins_is_checked_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
