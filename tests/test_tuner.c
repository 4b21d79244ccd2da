/* The policy of the automatic step, on made-up observations. */
#include "check.h"

#include "solver/tuner.h"

static const tgr_tuner_facts exact = {
    .exact = true, .first_loss = 1, .rounding = 1e-16, .refresh_cost = 10};

static tgr_decision decide(tgr_tuner tuner, const tgr_tuner_facts *facts, tgr_observation seen) {
    return tgr_tuner_decide(tuner, facts, &seen);
}

/* A tuner whose best merit is 0.5, with a refresh due at iteration 100. */
static tgr_tuner due_at_100(void) {
    tgr_tuner tuner = tgr_tuner_start(0.5);
    tuner.next_refresh = tuner.refresh_wait = 100;
    return tuner;
}

static void only_a_lower_merit_is_a_new_best(void **state) {
    (void)state;
    tgr_decision better =
        decide(tgr_tuner_start(1), &exact, (tgr_observation){.iteration = 5, .merit = 0.9});
    assert_true(better.action == TGR_KEEP && better.new_best && !better.renews);
    assert_near(better.next.best_merit, 0.9, 0);
    tgr_decision worse =
        decide(better.next, &exact, (tgr_observation){.iteration = 6, .merit = 0.95});
    assert_true(worse.action == TGR_KEEP && !worse.new_best);
    assert_memory_equal(&worse.next, &better.next, sizeof(tgr_tuner));
}

static void a_run_that_is_off_course_restarts_with_half_the_step(void **state) {
    (void)state;
    const tgr_observation cases[] = {{.iteration = 7, .merit = 0.9},
                                     {.iteration = 7, .merit = NAN, .exploded = true}};
    for (int k = 0; k < 2; k++) {
        tgr_decision decision = decide(due_at_100(), &exact, cases[k]);
        assert_true(decision.action == TGR_RESTART && decision.renews && !decision.new_best);
        assert_true(decision.next.caution == 0.5 && decision.next.restarts == 1);
        assert_true(decision.next.best_merit == 0.5 && decision.next.changed_at == 7);
    }
    tgr_tuner_facts noisy = exact, fixed = exact;
    noisy.noisy = true;
    fixed.refresh_cost = 0;
    assert_int_equal(decide(due_at_100(), &noisy, cases[0]).action, TGR_KEEP);
    assert_false(decide(due_at_100(), &fixed, cases[0]).renews);
}

static void a_gradient_norm_may_rise_without_a_restart(void **state) {
    (void)state;
    tgr_tuner_facts callback = exact;
    callback.first_loss = NAN;
    assert_int_equal(
        decide(due_at_100(), &callback, (tgr_observation){.iteration = 7, .merit = 50}).action,
        TGR_KEEP);
}

static void it_gives_up_after_forty_restarts(void **state) {
    (void)state;
    tgr_decision decision = {.next = tgr_tuner_start(1)};
    for (int k = 0; k <= 40; k++) {
        decision =
            decide(decision.next, &exact, (tgr_observation){.iteration = k, .exploded = true});
        assert_int_equal(decision.action, k < 40 ? TGR_RESTART : TGR_GIVE_UP);
    }
    assert_near(decision.next.caution, 0x1p-40, 0);
}

static void a_stall_halves_the_step_four_times(void **state) {
    (void)state;
    tgr_observation stuck = {.iteration = 50, .merit = 0.5, .error = 1e-3, .stuck = true};
    tgr_decision decision = {.next = due_at_100()};
    for (int k = 0; k < 6; k++) {
        decision = decide(decision.next, &exact, stuck);
        assert_int_equal(decision.action, k < 4 ? TGR_SLOW_DOWN : TGR_KEEP);
    }
    assert_near(decision.next.caution, 1.0 / 16, 0);

    /* Neither an inexact method's bias nor rounding is the step's doing. */
    tgr_tuner_facts inexact = exact;
    inexact.exact = false;
    assert_int_equal(decide(due_at_100(), &inexact, stuck).action, TGR_KEEP);
    stuck.error = exact.rounding;
    assert_int_equal(decide(due_at_100(), &exact, stuck).action, TGR_KEEP);
}

static void a_refresh_comes_when_it_is_due_and_the_error_lags(void **state) {
    (void)state;
    tgr_tuner tuner = due_at_100();
    tuner.due_error = 1e-3;
    tuner.pace = 0.1;
    assert_int_equal(
        decide(tuner, &exact, (tgr_observation){.iteration = 99, .merit = 0.4, .error = 1}).action,
        TGR_KEEP);
    tgr_decision lagging =
        decide(tuner, &exact, (tgr_observation){.iteration = 100, .merit = 0.4, .error = 1e-2});
    assert_true(lagging.action == TGR_REFRESH && lagging.renews && lagging.next.refreshes == 1);
    assert_true(lagging.refresh.memory > 0 && lagging.refresh.memory < 1);
    tgr_decision ahead =
        decide(tuner, &exact, (tgr_observation){.iteration = 100, .merit = 0.4, .error = 1e-4});
    assert_true(ahead.action == TGR_KEEP && ahead.next.next_refresh == 200);
    assert_near(ahead.next.due_error, 1e-5, 1e-20);
}

static void under_bias_only_a_gain_is_followed(void **state) {
    (void)state;
    tgr_tuner_facts noisy = exact, inexact = exact;
    noisy.noisy = true;
    inexact.exact = false;
    const tgr_observation loss = {.iteration = 100, .merit = 0.51, .error = 1},
                          slight = {.iteration = 100, .merit = 0.49999, .error = 1};
    assert_int_equal(decide(due_at_100(), &exact, loss).action, TGR_REFRESH);
    assert_int_equal(decide(due_at_100(), &noisy, loss).action, TGR_REFRESH);
    assert_int_equal(decide(due_at_100(), &noisy, slight).action, TGR_REFRESH);
    assert_int_equal(decide(due_at_100(), &inexact, slight).action, TGR_KEEP);
    assert_int_equal(decide(due_at_100(), &inexact,
                            (tgr_observation){.iteration = 100, .merit = 0.4, .error = 1})
                         .action,
                     TGR_REFRESH);
}

static void refreshes_undo_a_restart_but_not_a_slowdown(void **state) {
    (void)state;
    tgr_tuner tuner =
        decide(due_at_100(), &exact, (tgr_observation){.iteration = 1, .exploded = true}).next;
    tuner = decide(tuner, &exact,
                   (tgr_observation){.iteration = 2, .merit = 0.5, .error = 1, .stuck = true})
                .next;
    assert_near(tuner.caution, 0.25, 0);
    for (int k = 0; k < 5; k++)
        tuner =
            decide(tuner, &exact, (tgr_observation){.iteration = 100 + k, .merit = 0.4, .error = 1})
                .next;
    assert_near(tuner.caution, 0.5, 0);
}

static void a_settled_rough_preconditioner_stays_while_the_error_falls(void **state) {
    (void)state;
    tgr_tuner tuner = tgr_tuner_start(1);
    tuner.bound_share = 0.001;
    tgr_renewal settled = {.iteration = 30, .error = 1e-4, .change = 1.01, .time_constant = 1},
                moving = settled;
    moving.change = 3;
    tgr_observation falling = {.iteration = 1000, .merit = 0.5, .error = 1e-6}, lagging = falling;
    lagging.error = 5e-5;
    assert_int_equal(decide(tgr_tuner_plan(tuner, &exact, &settled), &exact, falling).action,
                     TGR_KEEP);
    assert_int_equal(decide(tgr_tuner_plan(tuner, &exact, &settled), &exact, lagging).action,
                     TGR_REFRESH);
    assert_int_equal(decide(tgr_tuner_plan(tuner, &exact, &moving), &exact, falling).action,
                     TGR_REFRESH);
}

static void refreshes_thin_out_once_the_curvature_settles(void **state) {
    (void)state;
    tgr_renewal moving = {.iteration = 30, .change = 3, .time_constant = 1}, settled = moving;
    settled.change = 1.01;
    tgr_tuner tuner = tgr_tuner_start(1);
    for (int k = 0; k < 3; k++) {
        tuner = tgr_tuner_plan(tuner, &exact, &moving);
        assert_near(tuner.next_refresh, 30 + exact.refresh_cost, 0);
    }
    for (int k = 1; k <= 3; k++) {
        tuner = tgr_tuner_plan(tuner, &exact, &settled);
        assert_near(tuner.next_refresh, 30 + exact.refresh_cost * (1 << k), 0);
    }
    moving.time_constant = 1000;
    assert_true(tgr_tuner_plan(tuner, &exact, &moving).next_refresh > 1030);

    tgr_tuner_facts fixed = {.exact = true};
    assert_true(isinf(tgr_tuner_plan(tgr_tuner_start(1), &fixed, &moving).next_refresh));
    tuner.refreshes = 1000; /* so that a curvature that moves for ever cannot hide a stall */
    assert_false(tgr_curvature_moves(&tuner, 3));
}

static void a_new_step_is_watched_closely_under_noise(void **state) {
    (void)state;
    tgr_tuner tuner = due_at_100();
    tgr_tuner_facts noisy = exact;
    noisy.noisy = true;
    assert_near(tgr_tuner_deadline(&tuner, &exact, 0), 100, 0);
    assert_true(isinf(tgr_tuner_deadline(&tuner, &exact, 100)));
    assert_near(tgr_tuner_deadline(&tuner, &noisy, 0), 20, 0);
    assert_near(tgr_tuner_deadline(&tuner, &noisy, 500), 2000, 0);
}

/* Whatever it sees: the step never grows past the suggested one, the best merit never rises, and
 * the preconditioner stays a mixture of Hessians. */
static void any_observations_keep_it_in_bounds(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int run = 0; run < 200; run++) {
        tgr_tuner_facts facts = {.exact = run & 1,
                                 .noisy = run & 2,
                                 .first_loss = 1,
                                 .rounding = 1e-16,
                                 .refresh_cost = run & 4 ? 10 : 0};
        tgr_renewal renewal = {.error = 1, .change = INFINITY, .time_constant = 2, .whole = true};
        tgr_tuner tuner = tgr_tuner_plan(tgr_tuner_start(1), &facts, &renewal);
        for (int t = 10; t < 3000; t += 10) {
            tgr_observation seen = {.iteration = t,
                                    .merit = tuner.best_merit * (0.9 + 0.7 * erand48(seed))};
            seen.error = pow(1e-18, erand48(seed));
            seen.exploded = erand48(seed) < 0.03;
            seen.stuck = erand48(seed) < 0.03;
            tgr_decision decision = decide(tuner, &facts, seen);
            tgr_tuner next = decision.next;
            assert_true(next.caution > 0 && next.caution <= pow(0.5, next.slowdowns));
            assert_true(next.best_merit <= tuner.best_merit);
            assert_true(decision.action != TGR_KEEP || next.caution == tuner.caution);
            assert_true(!decision.renews ||
                        (facts.refresh_cost > 0 && decision.refresh.memory > 0));
            assert_true(decision.refresh.memory < 1 && decision.refresh.damping <= 1);
            renewal.iteration = t;
            renewal.error = seen.error;
            renewal.change = 1 + erand48(seed);
            tuner = decision.renews ? tgr_tuner_plan(next, &facts, &renewal) : next;
            assert_true(tgr_tuner_deadline(&tuner, &facts, t) > t);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_lower_merit_is_a_new_best),
        cmocka_unit_test(a_run_that_is_off_course_restarts_with_half_the_step),
        cmocka_unit_test(a_gradient_norm_may_rise_without_a_restart),
        cmocka_unit_test(it_gives_up_after_forty_restarts),
        cmocka_unit_test(a_stall_halves_the_step_four_times),
        cmocka_unit_test(a_refresh_comes_when_it_is_due_and_the_error_lags),
        cmocka_unit_test(under_bias_only_a_gain_is_followed),
        cmocka_unit_test(refreshes_undo_a_restart_but_not_a_slowdown),
        cmocka_unit_test(a_settled_rough_preconditioner_stays_while_the_error_falls),
        cmocka_unit_test(refreshes_thin_out_once_the_curvature_settles),
        cmocka_unit_test(a_new_step_is_watched_closely_under_noise),
        cmocka_unit_test(any_observations_keep_it_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
