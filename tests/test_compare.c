/* Comparisons and tuning through the C API. tests/cli/test_compare.py covers the rest. */
#include "check.h"

#include <pthread.h>

#include "compare/curve.h"
#include "compare/step_search.h"
#include "trackgrad/compare.h"
#include "trackgrad/trackgrad.h"

enum { NODES = 4 };

/* f_i(x) = (x − i)²/2. The context is the only thread that may call it. */
static int gradient(void *context, const tgr_request *request) {
    for (size_t i = 0; i < request->count; i++)
        ((double *)request->gradient)[i] = ((const double *)request->x)[i] - request->nodes[i];
    return !pthread_equal(pthread_self(), *(pthread_t *)context);
}

static json_t *summary_of(const tgr_comparison *comparison) {
    char *text = NULL;
    assert_ok(tgr_comparison_summary(comparison, &text, &error));
    json_t *summary = json_loads(text, 0, NULL);
    tgr_text_free(text);
    assert_non_null(summary);
    return summary;
}

static const char *text_at(const json_t *summary, const char *list, size_t index, const char *key) {
    return json_string_value(
        json_object_get(json_array_get(json_object_get(summary, list), index), key));
}

static void takes_an_oracle_networks_and_equations(void **state) {
    (void)state;
    pthread_t caller = pthread_self();
    tgr_oracle oracle = {.dimension = 1, .gradient = gradient, .context = &caller};
    tgr_options *options = options_from("threads=4 iterations=2000");
    tgr_comparison *comparison = NULL;
    assert_ok(
        tgr_comparison_new(&(tgr_problem){.oracle = &oracle}, options, 1, &comparison, &error));
    tgr_options_free(options);
    for (size_t edges = 3; edges <= 4; edges++) {
        tgr_network *network = NULL;
        assert_ok(tgr_network_from_edges(NODES, edges, (int32_t[]){0, 1, 1, 2, 2, 3, 3, 0}, false,
                                         NULL, &network, &error));
        assert_ok(tgr_comparison_add_network(comparison, network, NULL, &error));
        tgr_network_free(network);
    }
    assert_ok(tgr_comparison_add(comparison, "method", "gt", NULL, &error));
    assert_ok(tgr_comparison_add(comparison, "method", "iterate\n x = W(x - step*grad(x))\n",
                                 "mine\xff", &error));
    assert_ok(tgr_comparison_add(comparison, "step", "tune", NULL, &error));
    assert_refused(tgr_comparison_add(comparison, "label", "1", NULL, &error), "cannot vary");
    assert_ok(tgr_comparison_run(comparison, NULL, NULL, &error));
    assert_refused(tgr_comparison_run(comparison, NULL, NULL, &error), "already run");

    json_t *summary = summary_of(comparison);
    assert_string_equal(text_at(summary, "settings", 3, "label"), "mine\uFFFD, edges (2)");
    assert_string_equal(text_at(summary, "runs", 2, "status"), "converged");
    assert_string_equal(text_at(summary, "runs", 3, "status"), "not_converged");
    size_t rows = 0;
    const double *history = tgr_comparison_history(comparison, 2, &rows);
    assert_near(history[TGR_METRIC_GRADIENT_NORM], 1.5, 1e-15);
    assert_near(history[(rows - 1) * TGR_METRIC_COUNT + TGR_METRIC_GRADIENT_NORM], 0, 1e-7);
    assert_null(tgr_comparison_history(comparison, 4, &rows));
    assert_ok(tgr_comparison_save(comparison, scratch_path("oracle"), NULL, &error));
    json_decref(summary);
    tgr_comparison_free(comparison);
}

static int stop_after_a_run(void *context, size_t done, size_t total) {
    return done > 0 || total != 2 || !pthread_equal(pthread_self(), *(pthread_t *)context);
}

/* Whichever thread has the endless run, the caller's is asked, and stops it. */
static void progress_can_stop_it(void **state) {
    (void)state;
    pthread_t caller = pthread_self();
    tgr_options *options =
        options_from("problem=quadratic:dim=2 method=gt tolerance=0 iterations=1e12 threads=2");
    tgr_comparison *comparison = NULL;
    assert_ok(tgr_comparison_new(NULL, options, 1, &comparison, &error));
    assert_ok(tgr_comparison_add(comparison, "step", "50", NULL, &error));
    assert_ok(tgr_comparison_add(comparison, "step", "0.01", NULL, &error));
    assert_refused(tgr_comparison_save(comparison, scratch_path("early"), NULL, &error), "not run");
    assert_int_equal(tgr_comparison_run(comparison, stop_after_a_run, &caller, &error),
                     TGR_CALLBACK);
    json_t *summary = summary_of(comparison);
    assert_string_equal(text_at(summary, "runs", 0, "status"), "diverged");
    assert_ok(tgr_comparison_save(comparison, scratch_path("stopped"), "a command", &error));
    json_decref(summary);
    tgr_comparison_free(comparison);
    tgr_options_free(options);
}

/* Gradient descent on curvatures 1 and 400 is fastest at 2/401, where the gap falls by a factor
 * of (399/401)² an iteration from any start. */
static void tuning_recovers_from_any_first_guess(void **state) {
    (void)state;
    const char *const guesses[] = {"auto", "1e-7", "0.0002", "0.0049", "4", "1e6"};
    const double enough = log(1e-10) / (2 * log(399.0 / 401));
    tgr_options *options =
        options_from("problem=quadratic:dim=2,L=400 method=central tolerance=1e-10");
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        tgr_tuned tuned;
        assert_ok(tgr_options_set(options, "step", guesses[i], &error));
        assert_ok(tgr_find_best_step(NULL, options, NULL, &tuned, &error));
        assert_int_equal(tgr_run_outcome(tuned.run), TGR_CONVERGED);
        assert_near(tuned.step, 2.0 / 401, 0.0003);
        assert_true((double)tgr_run_iteration(tuned.run) <= enough);
        assert_true(tuned.cost < 25 * enough);
        tgr_run_free(tuned.run);
    }
    tgr_options_free(options);
}

static void a_band_spans_seeds_of_unequal_length(void **state) {
    (void)state;
    double rows[7][TGR_METRIC_COUNT] = {{0, 1},     {10, 1e-2}, {20, 1e-4}, {0, 1},
                                        {20, 1e-2}, {0, 1},     {5, 1e-6}};
    tgr_record seeds[] = {{.history = rows[0], .rows = 3},
                          {.history = rows[3], .rows = 2},
                          {.history = rows[5], .rows = 2}};
    tgr_view view = {TGR_METRIC_ITERATION, TGR_METRIC_OBJECTIVE, true};
    tgr_series curve;
    double *storage = NULL;
    assert_ok(tgr_curve_over_seeds(seeds, 3, false, view, &curve, &storage, &error));
    assert_int_equal(curve.count, 3);
    assert_near(curve.x[curve.stride], 10, 0);
    assert_near(curve.y[curve.stride], 1e-2, 0);
    assert_near(curve.high[curve.stride], 1e-1, 1e-15); /* halfway on a log axis */
    assert_near(curve.low[curve.stride], 1e-6, 0);      /* held after its end */
    free(storage);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(takes_an_oracle_networks_and_equations),
                                       cmocka_unit_test(progress_can_stop_it),
                                       cmocka_unit_test(tuning_recovers_from_any_first_guess),
                                       cmocka_unit_test(a_band_spans_seeds_of_unequal_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
