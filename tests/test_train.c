/* Runs through the C API: callbacks, outcomes, and what must not change a result. */
#include "check.h"

#include "base/memory.h"
#include "trackgrad/data.h"
#include "trackgrad/train.h"

/* f_i = Σ_j (j + 1)/2 × scale × (x_j − i)², so that x* is the mean of the nodes' numbers. */
typedef struct {
    double scale;
    int calls, measuring_calls, fail_at;
} bowl;

enum { BOWL_DIMENSION = 3 };

static int bowl_gradient(void *context, const tgr_request *request) {
    bowl *self = context;
    self->measuring_calls += request->measuring;
    for (size_t i = 0; i < request->count; i++)
        for (size_t j = 0; j < BOWL_DIMENSION; j++) {
            size_t at = i * BOWL_DIMENSION + j;
            ((double *)request->gradient)[at] =
                (double)(j + 1) * self->scale *
                (((const double *)request->x)[at] - request->nodes[i]);
        }
    return ++self->calls == self->fail_at;
}

static tgr_status train_bowl(bowl *self, bool unmeasured, const char *words, tgr_run **run) {
    tgr_options *options = options_from(words);
    tgr_oracle oracle = {.dimension = BOWL_DIMENSION,
                         .unmeasured = unmeasured,
                         .gradient = bowl_gradient,
                         .context = self};
    tgr_status status = tgr_train(&(tgr_problem){.oracle = &oracle}, options, run, &error);
    tgr_options_free(options);
    return status;
}

static void a_callback_needs_no_step_at_any_scale(void **state) {
    (void)state;
    const double scales[] = {1e-9, 1, 1e9};
    for (size_t k = 0; k < TGR_LENGTH(scales); k++) {
        tgr_run *run = NULL;
        double x[BOWL_DIMENSION];
        assert_ok(train_bowl(&(bowl){.scale = scales[k]}, false, "network=path:7", &run));
        assert_int_equal(tgr_run_outcome(run), TGR_CONVERGED);
        assert_ok(tgr_run_mean(run, x, &error));
        for (int j = 0; j < BOWL_DIMENSION; j++)
            assert_near(x[j], 3, 1e-6);
        tgr_run_free(run);
    }
}

static void a_callback_may_start_at_its_optimum(void **state) {
    (void)state;
    tgr_options *options = options_from("network=path:7");
    tgr_oracle oracle = {.dimension = BOWL_DIMENSION,
                         .start = (double[]){3, 3 + 1e-15, 3},
                         .gradient = bowl_gradient,
                         .context = &(bowl){.scale = 0.3}};
    tgr_run *run = NULL;
    assert_ok(tgr_train(&(tgr_problem){.oracle = &oracle}, options, &run, &error));
    assert_int_equal(tgr_run_outcome(run), TGR_CONVERGED);
    tgr_run_free(run);
    tgr_options_free(options);
}

typedef struct {
    void *array;
    int loans;
} lender;

/* Frees the last array as soon as the rule allows, so that the sanitizer sees a later use. */
static int lend_bowl_gradient(void *context, const tgr_request *request) {
    lender *self = context;
    free(self->array);
    self->array = NULL;
    self->loans += request->lent != NULL;
    tgr_request own = *request;
    if (request->lent)
        *request->lent = own.gradient = self->array =
            tgr_zeros(request->count * BOWL_DIMENSION, sizeof(double));
    return bowl_gradient(&(bowl){.scale = 1}, &own);
}

static void a_callback_may_lend_its_own_array(void **state) {
    (void)state;
    const char *words = "network=ring:6 step=0.1 iterations=20";
    lender self = {0};
    tgr_oracle oracle = {.dimension = BOWL_DIMENSION,
                         .unmeasured = true,
                         .gradient = lend_bowl_gradient,
                         .context = &self};
    tgr_options *options = options_from(words);
    tgr_run *runs[2] = {NULL};
    double x[2][BOWL_DIMENSION];
    assert_ok(tgr_train(&(tgr_problem){.oracle = &oracle}, options, &runs[0], &error));
    assert_ok(train_bowl(&(bowl){.scale = 1}, true, words, &runs[1]));
    for (int k = 0; k < 2; k++) {
        assert_ok(tgr_run_mean(runs[k], x[k], &error));
        tgr_run_free(runs[k]);
    }
    assert_memory_equal(x[0], x[1], sizeof x[0]);
    assert_true(self.loans > 10);
    free(self.array);
    tgr_options_free(options);
}

static void a_callback_is_called_once_an_iteration(void **state) {
    (void)state;
    bowl self = {.scale = 1};
    tgr_run *run = NULL;
    assert_ok(train_bowl(&self, true, "network=ring:5000 step=0.01 iterations=70", &run));
    assert_int_equal(tgr_run_outcome(run), TGR_FINISHED);
    assert_int_equal(self.calls, 71);
    assert_int_equal(self.measuring_calls, 0);
    tgr_run_free(run);
}

static void a_callback_can_fail_at_any_call(void **state) {
    (void)state;
    for (int call = 1; call < 60; call++) {
        bowl self = {.scale = 1, .fail_at = call};
        tgr_run *run = NULL;
        assert_int_equal(train_bowl(&self, false, "network=ring:5", &run), TGR_CALLBACK);
        assert_int_equal(self.calls, call);
        assert_null(run);
    }
}

static tgr_run *set_up(const char *problem, const char *words) {
    char all[512];
    snprintf(all, sizeof all, "%s %s", problem, words);
    tgr_options *options = options_from(all);
    tgr_run *run = NULL;
    assert_ok(tgr_run_new(NULL, options, &run, &error));
    tgr_options_free(options);
    return run;
}

/* Every node's last x, after advancing `piece` iterations at a time. */
static double *final_nodes(const char *problem, const char *words, int64_t piece, size_t *count) {
    tgr_run *run = set_up(problem, words);
    double metrics[TGR_METRIC_COUNT];
    while (tgr_run_outcome(run) == TGR_RUNNING) {
        assert_ok(tgr_run_advance(run, piece, 0, &error));
        assert_ok(tgr_run_measure(run, metrics, &error));
    }
    *count = tgr_run_node_count(run) * tgr_run_dimension(run);
    double *nodes = tgr_zeros(*count, sizeof(double));
    assert_ok(tgr_run_nodes(run, nodes, &error));
    tgr_run_free(run);
    return nodes;
}

static void threads_logging_and_pieces_change_no_bit(void **state) {
    (void)state;
    static const char *const problems[] = {
        "problem=quadratic:dim=7,sigma=1,zeta=2,L=5 network=torus:41x37 iterations=40",
        "problem=quadratic:dim=33,zeta=1,L=3 network=regular:700,4 iterations=40 drop=0.2",
        "problem=quadratic:dim=9001,sigma=1,zeta=1 network=star:9 iterations=20 precision=f32",
        "problem=quadratic:dim=5003,sigma=1,zeta=1 network=complete:11 iterations=20",
        "problem=quadratic:dim=3,sigma=1,zeta=1 network=complete:3001 iterations=20 method=d2",
        "problem=quadratic:dim=40,zeta=1,L=30 network=hypercube:256"};
    static const char *const ways[] = {"threads=2", "threads=5 log-every=3"};
    for (size_t k = 0; k < TGR_LENGTH(problems); k++) {
        size_t count = 0;
        double *expected = final_nodes(problems[k], "threads=1", 0, &count);
        for (int way = 0; way < 2; way++) {
            double *actual = final_nodes(problems[k], ways[way], way * 7, &count);
            assert_memory_equal(actual, expected, count * sizeof(double));
            free(actual);
        }
        free(expected);
    }
}

static void assert_ends(const char *words, tgr_outcome outcome, int64_t least, int64_t most) {
    tgr_run *run = set_up("problem=quadratic:dim=5,zeta=1,L=4", words);
    assert_ok(tgr_run_advance(run, 0, 0, &error));
    assert_string_equal(tgr_outcome_name(tgr_run_outcome(run)), tgr_outcome_name(outcome));
    assert_in_range(tgr_run_iteration(run), least, most);
    tgr_run_free(run);
}

static void outcomes_are_honest(void **state) {
    (void)state;
    assert_ends("", TGR_CONVERGED, 20, 1000);
    assert_ends("problem=quadratic:dim=5,zeta=1,distance=0 step=1e-3", TGR_CONVERGED, 20, 100000);
    assert_ends("iterations=0", TGR_NOT_CONVERGED, 0, 0);
    assert_ends("iterations=10", TGR_NOT_CONVERGED, 10, 10);
    assert_ends("iterations=2000 tolerance=0", TGR_FINISHED, 2000, 2000);
    assert_ends("step=1 iterations=1e9 tolerance=0", TGR_DIVERGED, 1, 300);
    assert_ends("tolerance=1e-60", TGR_NOT_CONVERGED, 100, 20000);
    /* With equal Hessians the mean converges; only the nodes' disagreement tells. */
    assert_ends("method=dsgd", TGR_NOT_CONVERGED, 100, 20000);
    assert_ends("method=d2 weights=self:0.2 step=0.01 unchecked", TGR_DIVERGED, 1, 300);
}

static void an_interrupt_ends_the_run(void **state) {
    (void)state;
    tgr_run *run = set_up("problem=quadratic:dim=5,sigma=1", "iterations=1e9");
    assert_ok(tgr_run_advance(run, 12, 0, &error));
    tgr_run_interrupt(run);
    assert_ok(tgr_run_advance(run, 0, 0, &error));
    assert_int_equal(tgr_run_outcome(run), TGR_INTERRUPTED);
    size_t rows = 0;
    const double *history = tgr_run_history(run, &rows);
    assert_near(history[(rows - 1) * TGR_METRIC_COUNT + TGR_METRIC_ITERATION], 12, 0);
    tgr_run_free(run);
}

/* On f = ½(x − x*)², x − x* shrinks by 1 − step_t each iteration. */
static void steps_decay_as_stated(void **state) {
    (void)state;
    static const char *const rules[] = {"decay=inverse:4", "decay=sqrt:4"};
    for (int k = 0; k < 2; k++) {
        tgr_run *run = set_up(
            "problem=quadratic:dim=1 network=ring:1 step=0.3 iterations=30 tolerance=0", rules[k]);
        double metrics[TGR_METRIC_COUNT], distance = 1;
        assert_ok(tgr_run_advance(run, 0, 0, &error));
        assert_ok(tgr_run_measure(run, metrics, &error));
        for (int t = 0; t < 30; t++)
            distance *= 1 - 0.3 / pow(1 + t / 4.0, k == 0 ? 1 : 0.5);
        assert_near(sqrt(metrics[TGR_METRIC_DISTANCE]), distance, 1e-14);
        tgr_run_free(run);
    }
}

/* One step of dsgd from x* leaves x_i = x* − step Σ_j w_ij z_j, and lazy weights on a complete
 * graph halve z. */
static void the_quadratic_has_the_heterogeneity_asked_for(void **state) {
    (void)state;
    tgr_run *run = set_up("problem=quadratic:dim=9,zeta=3,distance=0,L=7",
                          "network=complete:13 weights=lazy method=dsgd step=0.1 iterations=1");
    double metrics[TGR_METRIC_COUNT];
    assert_ok(tgr_run_advance(run, 0, 0, &error));
    assert_ok(tgr_run_measure(run, metrics, &error));
    assert_near(metrics[TGR_METRIC_CONSENSUS_ERROR], pow(0.1 * 3 / 2, 2), 1e-15);
    assert_near(metrics[TGR_METRIC_DISTANCE], 0, 1e-30);
    assert_near(metrics[TGR_METRIC_BYTES_SENT], 13 * 12 * 9 * 8, 0);
    tgr_run_free(run);
}

/* With a = ±1, b = 1 + 3a and l2 = ½, the optimum is w = 2 with f = ½ + 1. */
static void the_result_describes_a_run_on_data(void **state) {
    (void)state;
    tgr_options *options = options_from("model=least-squares l2=0.5 network=ring:4 split=sorted");
    tgr_arrays arrays = {.rows = 6,
                         .columns = 1,
                         .values = (double[]){1, -1, 1, -1, 1, -1},
                         .labels.numbers = (double[]){4, -2, 4, -2, 4, -2}};
    tgr_problem problem = {0};
    tgr_run *run = NULL;
    assert_ok(tgr_data_from_arrays(&arrays, 1, options, NULL, &problem.data, &error));
    assert_ok(tgr_run_new(&problem, options, &run, &error));
    tgr_data_free(problem.data);
    tgr_options_free(options);
    tgr_result first = tgr_run_result(run);
    assert_true(first.outcome == TGR_RUNNING && first.metrics[TGR_METRIC_ITERATION] == 0);
    assert_true(first.step > 0 && first.step == first.first_step && first.step_changes == 0);

    assert_ok(tgr_run_advance(run, 0, 0, &error));
    tgr_result result = tgr_run_result(run);
    assert_true(result.outcome == TGR_CONVERGED && !result.advice);
    assert_near(result.metrics[TGR_METRIC_OBJECTIVE], 1.5, 1e-11);
    assert_near(result.metrics[TGR_METRIC_ITERATION], (double)tgr_run_iteration(run), 0);
    assert_true(result.metrics[TGR_METRIC_RELATIVE_ERROR] <= result.tolerance);
    assert_string_equal(result.model, "least-squares");
    assert_string_equal(result.method, "gt");
    assert_string_equal(result.network, "ring:4");
    assert_string_equal(result.weights, "metropolis");
    assert_string_equal(result.split, "sorted");
    assert_string_equal(result.precondition, "full");
    assert_true(result.nodes == 4 && result.rows == 6 && result.batch == 0);
    assert_true(result.features == 1 && result.dimension == 2);
    assert_true(result.l2 == 0.5 && result.l1 == 0 && result.first_step == first.step);
    assert_near(result.p, 8.0 / 9, 1e-12); /* the eigenvalues are 1, ⅓, ⅓ and −⅓ */
    assert_true(result.train_seconds >= result.loop_seconds && result.loop_seconds > 0);
    tgr_run_free(run);
}

static void the_result_has_the_restarts_notes_and_advice(void **state) {
    (void)state;
    tgr_options *options = options_from("problem=quadratic:dim=3,zeta=1 network=ring:1");
    assert_ok(tgr_options_set(options, "method",
                              "is exact\nauto_step = 100/L\niterate\n x = x - step*grad(x)\n",
                              &error));
    tgr_run *run = NULL;
    assert_ok(tgr_train(NULL, options, &run, &error));
    tgr_result result = tgr_run_result(run);
    assert_true(result.outcome == TGR_CONVERGED && result.step < 2);
    assert_true(result.restarts > 0 && result.step_changes >= result.restarts);
    assert_near(ldexp(result.step, (int)result.step_changes), result.first_step, 0);
    assert_true(result.rows == 0 && result.features == 3 && !result.split);
    assert_true(result.note_count == 1 && strstr(result.notes[0], "single node"));
    tgr_run_free(run);

    assert_ok(tgr_options_set(options, "step", "3", &error));
    assert_ok(tgr_train(NULL, options, &run, &error));
    result = tgr_run_result(run);
    assert_true(result.outcome == TGR_DIVERGED && strstr(result.advice, "smaller --step"));
    assert_true(result.step == 3 && result.restarts == 0);
    tgr_run_free(run);
    tgr_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_needs_no_step_at_any_scale),
        cmocka_unit_test(a_callback_may_start_at_its_optimum),
        cmocka_unit_test(a_callback_is_called_once_an_iteration),
        cmocka_unit_test(a_callback_may_lend_its_own_array),
        cmocka_unit_test(a_callback_can_fail_at_any_call),
        cmocka_unit_test(threads_logging_and_pieces_change_no_bit),
        cmocka_unit_test(outcomes_are_honest),
        cmocka_unit_test(an_interrupt_ends_the_run),
        cmocka_unit_test(steps_decay_as_stated),
        cmocka_unit_test(the_quadratic_has_the_heterogeneity_asked_for),
        cmocka_unit_test(the_result_describes_a_run_on_data),
        cmocka_unit_test(the_result_has_the_restarts_notes_and_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
