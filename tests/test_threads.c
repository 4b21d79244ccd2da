/* Every path on which threads share work, with the same bits as on one thread. `make races` runs
 * this under ThreadSanitizer. */
#include <jansson.h>

#include "check.h"

#include "base/memory.h"
#include "trackgrad/trackgrad.h"

enum { THREADS = 4, ROWS = 6000, COLUMNS = 40 };

static int threads_used(const tgr_run *run) {
    char *text = NULL;
    assert_ok(tgr_run_summary(run, &text, &error));
    json_t *summary = json_loads(text, 0, NULL);
    int threads = (int)json_integer_value(json_object_get(summary, "threads"));
    json_decref(summary);
    tgr_text_free(text);
    return threads;
}

static double *final_nodes(tgr_data *data, const char *words, int threads, size_t *count) {
    char all[256];
    snprintf(all, sizeof all, "iterations=12 tolerance=0 log-every=5 %s threads=%d", words,
             threads);
    tgr_options *options = options_from(all);
    tgr_run *run = NULL;
    assert_ok(tgr_train(&(tgr_problem){.data = data}, options, &run, &error));
    if (threads_used(run) != threads || tgr_run_outcome(run) != TGR_FINISHED)
        fail_msg("%s: %s on %d threads", all, tgr_outcome_name(tgr_run_outcome(run)),
                 threads_used(run));
    *count = tgr_run_node_count(run) * tgr_run_dimension(run);
    double *nodes = tgr_zeros(*count, sizeof(double));
    assert_ok(tgr_run_nodes(run, nodes, &error));
    tgr_run_free(run);
    tgr_options_free(options);
    return nodes;
}

static void assert_same_bits(tgr_data *data, const char *words) {
    size_t count = 0;
    double *alone = final_nodes(data, words, 1, &count);
    double *shared = final_nodes(data, words, THREADS, &count);
    if (memcmp((char *)alone, (char *)shared, count * sizeof(double)) != 0)
        fail_msg("%s: threads changed the result", words);
    free(alone);
    free(shared);
}

static void every_method(void **state) {
    (void)state;
    for (size_t k = 0; tgr_method_name_at(k); k++) {
        if (strcmp(tgr_method_name_at(k), "newton") == 0) /* it does not run on the engine */
            continue;
        char words[128];
        snprintf(words, sizeof words,
                 "problem=quadratic:dim=200,sigma=1,zeta=1,L=3 network=torus:9x9 step=1e-3 "
                 "unchecked method=%s",
                 tgr_method_name_at(k));
        assert_same_bits(NULL, words);
    }
}

static void every_layout_of_pages_and_links(void **state) {
    (void)state;
    static const char *const cases[] = {
        "problem=quadratic:dim=3,zeta=1 network=torus:41x37 step=0.1",        /* narrow rows */
        "problem=quadratic:dim=40000,zeta=1 network=star:5 step=0.01",        /* reused pages */
        "problem=quadratic:dim=5003,zeta=1 network=complete:11",              /* means by column */
        "problem=quadratic:dim=60,zeta=1 network=complete:301 precision=f32", /* means by node */
        "problem=quadratic:dim=200,zeta=1 network=regular:90,4 drop=0.2 absent=0.1",
        "problem=quadratic:dim=200,zeta=1 network=one-peer:128 step=0.01",
        "problem=quadratic:dim=200,zeta=1 network=directed-ring:128 method=push-pull step=1e-3"};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++)
        assert_same_bits(NULL, cases[k]);
}

/* Made-up rows whose labels follow their first column, with noise. With `stamps`, the last two
 * columns are time stamps that nearly repeat each other, which the automatic step replaces. */
static tgr_data *make_data(int classes, bool stamps) {
    static double values[ROWS * COLUMNS], labels[ROWS];
    unsigned short seed[3] = {1, 2, 3};
    for (size_t k = 0; k < TGR_LENGTH(values); k++)
        values[k] = erand48(seed);
    for (size_t row = 0; row < ROWS; row++)
        labels[row] = floor(classes * (values[row * COLUMNS] + erand48(seed)) / 2);
    for (size_t end = COLUMNS; stamps && end <= TGR_LENGTH(values); end += COLUMNS) {
        values[end - 2] = 1e12 + 1e7 * values[end - 2];
        values[end - 1] += values[end - 2];
    }
    tgr_arrays arrays = {
        .rows = ROWS, .columns = COLUMNS, .values = values, .labels.numbers = labels};
    tgr_options *options = options_from("task=classification");
    tgr_data *data = NULL;
    assert_ok(tgr_data_from_arrays(&arrays, 1, options, NULL, &data, &error));
    tgr_options_free(options);
    return data;
}

static void every_model(void **state) {
    (void)state;
    tgr_data *data = make_data(2, false);
    assert_same_bits(data, "network=ring:16");
    assert_same_bits(data, "network=ring:16 l1=0.01");
    tgr_data_free(data);
    data = make_data(3, false);
    assert_same_bits(data, "network=ring:8");
    assert_same_bits(data, "network=ring:8 model=mlp:32");
    assert_same_bits(data, "network=ring:2 model=mlp:32 batch=full step=0.1"); /* rows shared out */
    tgr_data_free(data);
}

static void changed_variables(void **state) {
    (void)state;
    tgr_data *data = make_data(2, true);
    assert_same_bits(data, "network=ring:16 iterations=80");
    assert_same_bits(data, "network=ring:16 iterations=80 l1=0.01");
    tgr_data_free(data);
}

static void runs_side_by_side_share_data_and_networks(void **state) {
    (void)state;
    tgr_data *data = make_data(2, false);
    tgr_options *options = options_from("network=grid:3x3 weights=best iterations=10 threads=4");
    tgr_comparison *comparison = NULL;
    assert_ok(tgr_comparison_new(&(tgr_problem){.data = data}, options, 2, &comparison, &error));
    assert_ok(tgr_comparison_run(comparison, NULL, NULL, &error));
    for (size_t run = 0, rows = 0; run < 8; run++) {
        tgr_comparison_history(comparison, run, &rows);
        assert_true(rows > 1);
    }
    tgr_comparison_free(comparison);
    tgr_options_free(options);
    tgr_data_free(data);
}

static void threads_fill_one_networks_cache(void **state) {
    (void)state;
    tgr_network *network = NULL;
    assert_ok(tgr_network_open("grid:3x4", NULL, &network, &error));
    tgr_options *options = options_from("weights=fastest");
    double values[THREADS][12] = {0};
#pragma omp parallel for num_threads(THREADS)
    for (int k = 0; k < THREADS; k++)
        tgr_network_eigenvalues(network, options, values[k], NULL);
    for (int k = 0; k < THREADS; k++)
        assert_true(values[k][0] == 1 && values[k][1] == values[0][1]);
    tgr_options_free(options);
    tgr_network_free(network);
}

/* For scripts/races, to show that the sanitizer is at work. */
static int race_on_purpose(void) {
    static volatile int unguarded;
#pragma omp parallel num_threads(THREADS)
    for (int k = 0; k < 1000; k++)
        unguarded++;
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "race") == 0)
        return race_on_purpose();
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_method),
                                       cmocka_unit_test(every_layout_of_pages_and_links),
                                       cmocka_unit_test(every_model),
                                       cmocka_unit_test(changed_variables),
                                       cmocka_unit_test(threads_fill_one_networks_cache),
                                       cmocka_unit_test(runs_side_by_side_share_data_and_networks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
