/* The typed table of coefficients, and Student's distribution, against closed forms. */
#include "check.h"

#include "base/memory.h"
#include "model/student.h"
#include "trackgrad/trackgrad.h"

static void students_distribution_has_its_closed_forms(void **state) {
    (void)state;
    for (int k = -12; k <= 20; k++) {
        double t = pow(2, k), root = sqrt(2 + t * t);
        assert_near(tgr_two_sided_p(t, 1) / (2 * atan(1 / t) / M_PI), 1, 1e-13);
        assert_near(tgr_two_sided_p(-t, 2) * root * (root + t) / 2, 1, 1e-13);
    }
    assert_near(tgr_two_sided_p(0, 5), 1, 0);
    assert_near(tgr_critical_value(0.05, 1), tan(0.475 * M_PI), 1e-12);

    /* Fisher's expansion of the quantile, whose next term is below 10⁻⁹ here. */
    double z = tgr_critical_value(0.05, INFINITY);
    assert_near(erfc(z / M_SQRT2), 0.05, 1e-15);
    for (int k = 11; k < 36; k += 3) {
        double n = pow(2, k), z3 = pow(z, 3);
        double t = z + (z3 + z) / (4 * n) + (5 * pow(z, 5) + 16 * z3 + 3 * z) / (96 * n * n);
        assert_near(tgr_critical_value(0.05, n), t, 1e-9 + 1e-16 * n);
    }
}

/* Two groups' rates: the log of their ratio has the variance 1/a + 1/b, for a and b events. */
static void a_rate_ratio_has_its_closed_form(void **state) {
    (void)state;
    const double rows[] = {0, 0, 0, 0, 0, 0,
                           1, 2, 1, 2, 1, 2}; /* the second column repeats the first */
    const double counts[] = {4, 0, 7, 12, 9, 3}, years[] = {10, 2, 8, 5, 6, 1};
    tgr_arrays part = {
        .rows = 6, .columns = 2, .values = rows, .labels.numbers = counts, .exposures = years};
    tgr_options *options = NULL;
    tgr_data *data = NULL;
    tgr_run *run = NULL;
    assert_int_equal(tgr_options_new(&options, &error), TGR_OK);
    assert_int_equal(tgr_options_set(options, "model", "poisson", &error), TGR_OK);
    assert_int_equal(tgr_options_set(options, "inference", "true", &error), TGR_OK);
    assert_int_equal(tgr_data_from_arrays(&part, 1, options, NULL, &data, &error), TGR_OK);
    assert_int_equal(tgr_run_new(&(tgr_problem){.data = data}, options, &run, &error), TGR_OK);
    assert_null(tgr_run_inference(run));
    assert_int_equal(tgr_run_advance(run, 0, 0, &error), TGR_OK);

    const tgr_inference *table = tgr_run_inference(run);
    assert_int_equal(table->count, 3);
    assert_string_equal(table->ratio, "rate ratio");
    const tgr_coefficient *base = &table->coefficients[0], *ratio = base + 1, *copy = base + 2;
    assert_string_equal(base->term, "(intercept)");
    assert_near(base->estimate, log(11.0 / 20), 1e-10);
    assert_near(ratio->estimate, log(24.0 / 12 / (11.0 / 20)), 1e-10);
    assert_near(ratio->std_error, sqrt(1.0 / 11 + 1.0 / 24), 1e-7);
    assert_near(ratio->upper, ratio->estimate + 1.959963984540054 * ratio->std_error, 1e-14);
    assert_string_equal(copy->term, "x2");
    assert_true(copy->status == TGR_TERM_ALIASED && isnan(copy->estimate) && isnan(copy->p_value));
    tgr_run_free(run);
    tgr_data_free(data);
    tgr_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_distribution_has_its_closed_forms),
        cmocka_unit_test(a_rate_ratio_has_its_closed_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
