/* The rules that judge a run, on made-up measurements. */
#include "check.h"

#include "solver/termination.h"

static const tgr_termination_rule plain = {.tolerance = 1e-12,
                                           .flexible = true,
                                           .precision = TGR_F64,
                                           .exact = true,
                                           .is_loss = true,
                                           .known_scale = true,
                                           .mixing_time = 10,
                                           .check_cost = 1};

static const double gradient[1];

static tgr_measurement measured(double objective, double relative_error) {
    return (tgr_measurement){
        .gradient = gradient, .objective = objective, .size = 1, .error = relative_error};
}

/* At iteration 0, with an objective, an error and a size of 1. */
static tgr_termination started(const tgr_termination_rule *rule) {
    tgr_termination state = {.first_objective = 1, .first_size = 1, .last_error = NAN};
    tgr_measurement now = measured(1, 1);
    tgr_rebase_error(&state, rule, 1);
    tgr_mark_progress(&state, 0, &now);
    return state;
}

/* The first iteration at which a run has stalled, or 0. Its error shrinks by `rate` an iteration,
 * until iteration `flat_from`. */
static int stall_of(const tgr_termination_rule *rule, double rate, int flat_from, double step) {
    tgr_termination state = started(rule);
    for (int t = 1; t < 20000; t++) {
        tgr_measurement now = measured(1, pow(rate, fmin(t, flat_from)));
        tgr_observe(&state, rule, t, &now);
        if (tgr_has_stalled(&state, rule, t, step))
            return t;
    }
    return 0;
}

static void only_the_default_tolerance_gives_way_at_a_stall(void **unused) {
    (void)unused;
    tgr_termination_rule rule = plain;
    assert_near(tgr_tolerance_now(&rule, false), 1e-12, 0);
    assert_near(tgr_tolerance_now(&rule, true), 1e-8, 1e-20);
    rule.precision = TGR_F32;
    rule.tolerance = 1e-6;
    assert_near(tgr_tolerance_now(&rule, true), 1e-4, 1e-16);
    rule.flexible = false;
    assert_near(tgr_tolerance_now(&rule, true), 1e-6, 0);
}

static void slow_progress_is_no_stall(void **unused) {
    (void)unused;
    assert_int_equal(stall_of(&plain, 0.9999, 20000, 1), 0);
    assert_int_equal(stall_of(&plain, 1, 0, 1), 401);
    assert_int_equal(stall_of(&plain, 0.99, 4000, 1), 6001); /* half its length again */

    tgr_termination state = started(&plain); /* an objective that falls is progress too */
    tgr_measurement now = measured(0.999, 1);
    tgr_observe(&state, &plain, 500, &now);
    assert_false(tgr_has_stalled(&state, &plain, 500, 1));
}

static void patience_follows_the_network_the_step_and_the_noise(void **unused) {
    (void)unused;
    tgr_termination_rule rule = plain;
    rule.mixing_time = 500;
    assert_true(stall_of(&rule, 1, 0, 1) > 10 * rule.mixing_time);
    rule = plain;
    rule.steady_pace = true; /* under the inverse Hessian, a crawl is a stall */
    assert_in_range(stall_of(&rule, 0.9999, 20000, 1), 400, 500);
    assert_int_equal(stall_of(&rule, 0.9999, 20000, 1e-3), 0);
    rule.noisy = true;
    assert_int_equal(stall_of(&rule, 1, 0, 1), 0);
}

static bool explodes(const tgr_termination_rule *rule, double t, tgr_measurement now,
                     double ceiling, bool last) {
    tgr_termination state = started(rule);
    return tgr_has_exploded(&state, rule, t, &now, ceiling, last);
}

static void a_loss_may_overshoot_only_early(void **unused) {
    (void)unused;
    tgr_termination_rule tuned = plain;
    tuned.tuned = true;
    assert_true(explodes(&plain, 1, measured(NAN, NAN), NAN, false));
    assert_true(explodes(&plain, 1, measured(INFINITY, NAN), NAN, false));
    assert_false(explodes(&plain, 10, measured(1e3, 1), NAN, false));
    assert_true(explodes(&plain, 10, measured(1e3, 1), NAN, true));
    assert_true(explodes(&plain, 100, measured(1e3, 1), NAN, false));
    assert_false(explodes(&plain, 100, measured(3, 1), NAN, true));
    assert_true(explodes(&tuned, 100, measured(3, 1), NAN, true));
    assert_false(explodes(&plain, 100, measured(1e3, 1), 10, false));
    assert_true(explodes(&plain, 100, measured(1e5, 1), 10, false));
}

static void an_iterate_may_grow_linearly_but_not_exponentially(void **unused) {
    (void)unused;
    tgr_measurement now = measured(1, 1);
    now.size = pow(10 * 1e6, 2);
    assert_false(explodes(&plain, 1e6, now, NAN, false));
    now.size = pow(1.2, 2 * 100);
    assert_true(explodes(&plain, 100, now, NAN, false));
    now.size = NAN;
    assert_true(explodes(&plain, 1, now, NAN, false));

    tgr_termination_rule callback = {.precision = TGR_F64}; /* which leaves a saddle */
    tgr_termination state = {.first_size = 1e-30};
    now.size = 1;
    assert_false(tgr_has_exploded(&state, &callback, 100, &now, NAN, false));
}

static void growth_counts_only_after_the_transient(void **unused) {
    (void)unused;
    tgr_termination state = started(&plain);
    tgr_measurement far = measured(1, 1e3), near = measured(1, 10);
    assert_true(tgr_is_growing(&state, &plain, 200, 0, &far));
    assert_false(tgr_is_growing(&state, &plain, 200, 190, &far));
    assert_false(tgr_is_growing(&state, &plain, 200, 0, &near));
}

static void bouncing_is_five_bad_checks_in_a_row_or_a_stall_above_the_best(void **unused) {
    (void)unused;
    tgr_termination state = started(&plain);
    for (int check = 1; check <= 10; check++) {
        tgr_measurement now = measured(check == 5 ? 1 : 3, 1);
        tgr_observe(&state, &plain, 100 * check, &now);
        assert_int_equal(tgr_is_bouncing(&state, &plain, 100 * check, &now, false), check == 10);
    }
    state = started(&plain);
    tgr_measurement above = measured(1.5, 1), level = measured(1, 1);
    assert_true(tgr_is_bouncing(&state, &plain, 500, &above, true));
    assert_false(tgr_is_bouncing(&state, &plain, 500, &above, false));
    assert_false(tgr_is_bouncing(&state, &plain, 500, &level, true));
}

static void a_failed_proof_waits_for_what_it_missed_by(void **unused) {
    (void)unused;
    tgr_termination state = started(&plain);
    assert_near(state.prove_below, plain.tolerance, 0);
    const double found[] = {1e-13, 1e-10, 1, INFINITY}, below[] = {5e-13, 1e-14, 1e-16, 1e-16};
    for (int k = 0; k < 4; k++) {
        tgr_postpone_proof(&state, &plain, 1e-12, found[k]);
        assert_near(state.prove_below / below[k], 1, 1e-12);
    }
    tgr_termination_rule separable = plain;
    separable.may_separate = true;
    assert_true(started(&separable).prove_below > plain.tolerance);
}

static void few_checks_find_a_linear_convergence_soon_after_it(void **unused) {
    (void)unused;
    for (int needed = 100; needed <= 1000000; needed *= 10) {
        tgr_termination state = started(&plain);
        int checks = 0;
        double t = 0;
        for (; t < needed; checks++) {
            tgr_schedule_check(&state, &plain, t, pow(plain.tolerance, t / needed), INFINITY);
            assert_true(state.next_check > t && state.next_check == floor(state.next_check));
            t = state.next_check;
        }
        assert_true(t <= 1.02 * needed + 1);
        assert_true(checks <= 16 * log10(needed));
    }
    tgr_termination state = started(&plain);
    tgr_schedule_check(&state, &plain, 6000, 1, 6003);
    assert_near(state.next_check, 6003, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_default_tolerance_gives_way_at_a_stall),
        cmocka_unit_test(slow_progress_is_no_stall),
        cmocka_unit_test(patience_follows_the_network_the_step_and_the_noise),
        cmocka_unit_test(a_loss_may_overshoot_only_early),
        cmocka_unit_test(an_iterate_may_grow_linearly_but_not_exponentially),
        cmocka_unit_test(growth_counts_only_after_the_transient),
        cmocka_unit_test(bouncing_is_five_bad_checks_in_a_row_or_a_stall_above_the_best),
        cmocka_unit_test(a_failed_proof_waits_for_what_it_missed_by),
        cmocka_unit_test(few_checks_find_a_linear_convergence_soon_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
