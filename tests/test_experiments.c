/* The experiments' verdicts can fail, their runs can be stopped, and failures are kept. */
#include <math.h>

#include "experiments/experiment.h"
#include "trackgrad/reproduce.h"

#include "check.h"

static void verdicts_follow_the_numbers(void **state) {
    (void)state;
    assert_true(tgr_check_holds(&(tgr_check){"", 1, 1.09, TGR_WITHIN, 0.1}));
    assert_false(tgr_check_holds(&(tgr_check){"", 1, 0.89, TGR_WITHIN, 0.1}));
    assert_true(tgr_check_holds(&(tgr_check){"", -50, -54, TGR_WITHIN_SHARE, 0.1}));
    assert_false(tgr_check_holds(&(tgr_check){"", -50, -56, TGR_WITHIN_SHARE, 0.1}));
    assert_true(tgr_check_holds(&(tgr_check){"", 1, -9, TGR_AT_MOST, 0}));
    assert_false(tgr_check_holds(&(tgr_check){"", 1, 1.01, TGR_AT_MOST, 0}));
    assert_false(tgr_check_holds(&(tgr_check){"", 1, NAN, TGR_AT_MOST, 0}));
}

static void a_missing_point_spoils_every_summary(void **state) {
    (void)state;
    tgr_trace cubes = {0}, near = {0};
    for (int x = 1; x <= 4; x++) {
        tgr_trace_add(&cubes, x, x * x * x);
        tgr_trace_add(&near, x, x * x * x * (x == 2 ? 0.7 : 1.1));
    }
    assert_true(fabs(tgr_trace_slope(&cubes) - 3) < 1e-12);
    assert_true(fabs(tgr_largest_ratio(&near, &cubes) - 1.1) < 1e-12);
    assert_true(fabs(tgr_worst_ratio(&near, &cubes) - 0.7) < 1e-12);
    near.y[2] = NAN;
    assert_true(isnan(tgr_trace_slope(&near)));
    assert_true(isnan(tgr_largest_ratio(&near, &cubes)));
    assert_true(isnan(tgr_worst_ratio(&near, &cubes)));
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
