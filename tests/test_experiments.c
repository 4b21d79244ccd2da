/* The experiments' verdicts can fail, their runs can be stopped, and failures are kept. */
#include <math.h>

#include "experiments/experiment.h"
#include "trackgrad/reproduce.h"

#include "check.h"

static tgr_verdict verdict_of(tgr_estimate measured, tgr_relation relation, double allowance) {
    return tgr_check_verdict(&(tgr_check){"", 1, measured, relation, allowance});
}

static void verdicts_follow_the_numbers(void **state) {
    (void)state;
    assert_int_equal(verdict_of(tgr_exactly(1.09), TGR_WITHIN, 0.1), TGR_HOLDS);
    assert_int_equal(verdict_of(tgr_exactly(0.89), TGR_WITHIN, 0.1), TGR_DOES_NOT_HOLD);
    assert_int_equal(verdict_of(tgr_exactly(0.89), TGR_ROBUST, 0.1), TGR_INCONCLUSIVE);
    assert_int_equal(verdict_of(tgr_exactly(-9), TGR_AT_MOST, 0), TGR_HOLDS);
    assert_int_equal(verdict_of(tgr_exactly(1.01), TGR_AT_MOST, 0), TGR_DOES_NOT_HOLD);
    assert_int_equal(verdict_of(tgr_exactly(NAN), TGR_AT_MOST, 0), TGR_DOES_NOT_HOLD);
    /* With 19 degrees of freedom, one time in 1,000 is 3.883 standard errors. */
    assert_int_equal(verdict_of((tgr_estimate){1.038, 0.01, 19, 0}, TGR_WITHIN, 0), TGR_HOLDS);
    assert_int_equal(verdict_of((tgr_estimate){1.04, 0.01, 19, 0}, TGR_WITHIN, 0),
                     TGR_DOES_NOT_HOLD);
    assert_int_equal(verdict_of((tgr_estimate){1.04, 0.01, 19, 8}, TGR_WITHIN, 0), TGR_HOLDS);
}

static void a_missing_point_spoils_every_summary(void **state) {
    (void)state;
    tgr_trace cubes = {0}, near = {0};
    for (int x = 1; x <= 4; x++) {
        tgr_trace_add(&cubes, x, x * x * x);
        tgr_trace_add(&near, x, x * x * x * (x == 2 ? 0.7 : 1.1));
    }
    assert_near(tgr_trace_slope(&cubes).value, 3, 1e-12);
    assert_near(tgr_largest_ratio(&near, &cubes).value, 1.1, 1e-12);
    assert_near(tgr_worst_ratio(&near, &cubes).value, 0.7, 1e-12);
    near.y[2] = NAN;
    assert_true(isnan(tgr_trace_slope(&near).value));
    assert_true(isnan(tgr_largest_ratio(&near, &cubes).value));
    assert_true(isnan(tgr_worst_ratio(&near, &cubes).value));
}

static int stop(void *calls, size_t done, size_t total) {
    ++*(int *)calls;
    return done < total;
}

static void every_experiment_stops_on_request(void **state) {
    (void)state;
    for (size_t k = 0; tgr_experiment_name(k); k++) {
        int calls = 0;
        char *json = NULL;
        tgr_status status =
            tgr_reproduce(tgr_experiment_name(k), NULL, NULL, stop, &calls, &json, NULL);
        assert_int_equal(status, TGR_CALLBACK);
        assert_int_equal(calls, 1);
        assert_null(json);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(verdicts_follow_the_numbers),
                                       cmocka_unit_test(a_missing_point_spoils_every_summary),
                                       cmocka_unit_test(every_experiment_stops_on_request)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
