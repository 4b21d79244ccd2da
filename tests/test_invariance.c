/* What the trials find that a method bears. */
#include "check.h"

#include "method/invariance.h"
#include "method/method.h"
#include "trackgrad/method.h"

static const tgr_setting ring = {.nodes = 16,
                                 .gap = 0.05,
                                 .lambda_n = -0.25,
                                 .p = 0.0975,
                                 .c = 0.9375,
                                 .symmetric = true,
                                 .doubly_stochastic = true,
                                 .epoch = 5,
                                 .kept = 0.5,
                                 .unchecked = true};

static void expect(const char *spec, tgr_setting setting, tgr_invariance expected) {
    tgr_method *method = NULL;
    tgr_plan *plan = NULL;
    tgr_invariance found = {0};
    assert_ok(tgr_method_load(spec, &method, &error));
    assert_ok(tgr_method_plan(method, &setting, &plan, &error));
    assert_ok(tgr_find_invariance(plan, &found, &error));
    tgr_plan_free(plan);
    tgr_method_free(method);
    if (found.linear != expected.linear || found.starts_anywhere != expected.starts_anywhere ||
        found.bears_changes != expected.bears_changes)
        fail_msg("%s: linear %d, starts anywhere %d, bears changes %d", spec, found.linear,
                 found.starts_anywhere, found.bears_changes);
}

static const tgr_invariance everything = {
    .linear = true, .starts_anywhere = true, .bears_changes = true};

static void built_in_linear_methods_bear_everything(void **state) {
    (void)state;
    tgr_setting faulty = ring, directed = ring, slow = ring;
    faulty.changing = faulty.faulty = faulty.absences = true;
    directed.symmetric = directed.doubly_stochastic = false;
    slow.gap = 1e-6;
    slow.epoch = 1e4;
    for (size_t k = 0; tgr_method_name_at(k); k++) {
        tgr_invariance expected = everything;
        expected.linear = strcmp(tgr_method_name_at(k), "d-adam") != 0;
        expect(tgr_method_name_at(k), ring, expected);
        expect(tgr_method_name_at(k), faulty, expected);
        expect(tgr_method_name_at(k), directed, expected);
        expect(tgr_method_name_at(k), slow, expected);
    }
}

static void a_stored_gradient_is_fine_unless_it_balances_a_move(void **state) {
    (void)state;
    expect("start\n g = grad(x); y = g\n"
           "iterate\n x = W(x - step*y); h = grad(x); y = W(y) + h - g; g = h\n",
           ring, everything);
    expect("start\n old = x\niterate\n z = x + 0.9*(x - old); old = x; x = W(z - step*grad(z))\n",
           ring, everything);
    expect("start\n old = x; g = 0\n"
           "iterate\n h = grad(x); z = 2*x - old - step*(h - g); old = x; g = h; x = W(z)\n",
           ring, (tgr_invariance){.linear = true, .starts_anywhere = true});
}

static void a_previous_x_of_0_ties_a_method_to_its_start(void **state) {
    (void)state;
    expect("start\n old = 0\niterate\n z = x + 0.5*(x - old); old = x; x = W(z - step*grad(z))\n",
           ring, (tgr_invariance){.linear = true, .bears_changes = true});
    expect("start\n old = 0; g = 0\n"
           "iterate\n h = grad(x); z = 2*x - old - step*(h - g); old = x; g = h; x = W(z)\n",
           ring, (tgr_invariance){.linear = true});
}

static void terms_of_its_own_make_a_method_not_linear(void **state) {
    (void)state;
    expect("iterate\n x = W(x - step*(grad(x) + 0.01*x))\n", ring, (tgr_invariance){0});
    expect("iterate\n x = W(x - step*(grad(x) + x/(1 + x*x)))\n", ring, (tgr_invariance){0});
    expect("iterate\n x = W(x - step*(grad(x) + 0.01))\n", ring,
           (tgr_invariance){.starts_anywhere = true});
    expect("iterate\n x = W(x - step*grad(x))\n every 1000\n  x = 0.99*x\n", ring,
           (tgr_invariance){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_linear_methods_bear_everything),
        cmocka_unit_test(a_stored_gradient_is_fine_unless_it_balances_a_move),
        cmocka_unit_test(a_previous_x_of_0_ties_a_method_to_its_start),
        cmocka_unit_test(terms_of_its_own_make_a_method_not_linear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
