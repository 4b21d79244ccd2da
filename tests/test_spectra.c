/* Generators, weight rules and spectra, against closed forms and dense algebra. */
#include "network_check.h"

#include "base/memory.h"
#include "linalg/blas.h"

static void generators_have_the_right_size(void **state) {
    (void)state;
    const struct {
        const char *spec;
        int nodes, edges;
    } cases[] = {
        {"ring:1", 1, 0},           {"ring:2", 2, 1},          {"ring:1e2", 100, 100},
        {"path:5", 5, 4},           {"star:6", 6, 5},          {"complete:7", 7, 21},
        {"grid:3x4", 12, 17},       {"torus:2x2", 4, 4},       {"torus:2x3", 6, 9},
        {"torus:5x1", 5, 5},        {"torus:4x5", 20, 40},     {"hypercube:16", 16, 32},
        {"exponential:8", 8, 20},   {"regular:30,5", 30, 75},  {"erdos-renyi:9,1", 9, 36},
        {"geometric:9,1.5", 9, 36}, {"directed-ring:5", 5, 5}, {"directed-exponential:8", 8, 24},
        {"one-peer:8", 8, 24},      {"matching:6", 6, 15},     {"matching:ring:6", 6, 6},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        assert_near(fact(cases[k].spec, "", "nodes"), cases[k].nodes, 0);
        assert_near(fact(cases[k].spec, "", "edges"), cases[k].edges, 0);
    }
    assert_near(fact("regular:30,5", "", "min_degree"), 5, 0);
    assert_near(fact("regular:30,5", "", "max_degree"), 5, 0);
    assert_near(fact("erdos-renyi:400,0.1", "", "edges"), 7980, 350); /* four deviations */
    double r = 0.1, near = M_PI * r * r - 8 * r * r * r / 3 + r * r * r * r / 2; /* in a square */
    assert_near(fact("geometric:2000,0.1", "", "edges") / (1999000 * near), 1, 0.03);
}

static void bad_generators_are_refused(void **state) {
    (void)state;
    assert_untrainable("ring", "", "write ring:N");
    assert_untrainable("ring:0", "", "write ring:N");
    assert_untrainable("ring:4.5", "", "whole number");
    assert_untrainable("torus:4", "", "write torus:RxC");
    assert_untrainable("rign:4", "", "neither a file nor one of ring:N");
    assert_untrainable("hypercube:12", "", "power of two");
    assert_untrainable("regular:5,3", "", "even");
    assert_untrainable("erdos-renyi:50,0.03", "", "none of 200 random draws was connected");
    assert_untrainable("ring:1e12", "", "limit of 10000000 nodes");
    assert_untrainable("erdos-renyi:1e6,0.5", "", "limit of 50000000 edges");
    assert_untrainable("complete:1000000", "drop=0.1", "limit of 50000000 edges");
    assert_untrainable("ring:4", "weights=metro", "neither a file nor one of auto");
    assert_untrainable("ring:4", "weights=self:1", "RHO");
}

static void the_seed_governs_the_graph(void **state) {
    (void)state;
    const char *specs[] = {"regular:40,3", "erdos-renyi:30,0.3", "geometric:30,0.5",
                           "directed-random:30,2"};
    for (size_t k = 0; k < TGR_LENGTH(specs); k++) {
        assert_true(fact(specs[k], "seed=1", "p") == fact(specs[k], "seed=1", "p"));
        assert_true(fact(specs[k], "seed=1", "p") != fact(specs[k], "seed=2", "p"));
    }
}

static void known_values(void **state) {
    (void)state;
    const struct {
        const char *spec, *words;
        double p, c;
    } cases[] = {
        {"ring:16", "", 0.0989187008, 8.0 / 9},
        {"torus:4x4", "", 0.64, 0.64},
        {"star:16", "", 0.12109375, 1},
        {"ring:1", "weights=lazy", 1, 1},
        {"complete:1", "drop=0.5", 1, 1},
        {"ring:2", "", 1, 1},
        {"torus:2x2", "", 8.0 / 9, 8.0 / 9},
        {"complete:1000000", "", 1, 1},
        {"complete:9", "weights=lazy", 0.75, 1},
        {"ring:4", "weights=self:0.1", 0.36, 0.36},
        {"interpolated:4,0.5", "", 35.0 / 36, 35.0 / 36},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        assert_near(fact(cases[k].spec, cases[k].words, "p"), cases[k].p, 1e-10);
        assert_near(fact(cases[k].spec, cases[k].words, "c"), cases[k].c, 1e-10);
    }
    assert_near(fact("ring:16", "", "tau"), 151, 0);
    assert_near(fact("ring:16", "", "tau_exact"), 103, 0);
    assert_near(fact("torus:4x4", "", "tau"), 15, 0);
    assert_near(fact("torus:4x4", "", "tau_exact"), 5, 0);
    assert_near(fact("star:16", "", "least_self_weight"), 1.0 / 16, 1e-15);
    assert_near(fact("grid:3x5", "weights=self:0.3", "least_self_weight"), 0.3, 1e-15);
    assert_near(fact("ring:16", "", "c_bound"), 8.0 / 9, 1e-15); /* an even ring attains it */
}

/* Below 300 nodes this tests the closed forms, and above, the iterations too. */
static void extremes_match_all_eigenvalues(void **state) {
    (void)state;
    const char *specs[] = {"ring:7",
                           "path:2",
                           "path:9",
                           "star:2",
                           "star:9",
                           "grid:2x2",
                           "grid:4x7",
                           "torus:2x5",
                           "torus:3x6",
                           "hypercube:32",
                           "exponential:21",
                           "complete:6",
                           "ring:401",
                           "path:400",
                           "star:350",
                           "grid:17x23",
                           "hypercube:512",
                           "regular:400,3",
                           "geometric:400,0.1",
                           "erdos-renyi:350,0.5"};
    const char *rules[] = {"weights=metropolis", "weights=max-degree"};
    static double values[512];
    for (size_t k = 0; k < 2 * TGR_LENGTH(specs); k++) {
        const char *spec = specs[k / 2], *rule = rules[k % 2];
        tgr_network *copy = plain_copy(spec);
        tgr_options *options = options_from(rule);
        assert_ok(tgr_network_eigenvalues(copy, options, values, &error));
        double gap = 1 - values[1], least = values[tgr_network_nodes(copy) - 1];
        json_t *both[] = {analyse(copy, rule), analysis_of(spec, rule)};
        for (int way = 0; way < 2; way++) {
            assert_near(number(both[way], "gap"), gap, 1e-9 * gap);
            assert_near(number(both[way], "lambda_n"), least, 1e-9);
            assert_true(json_is_false(json_object_get(both[way], "approximate")));
            assert_true(number(both[way], "c") >= number(both[way], "c_bound") - 1e-12);
            json_decref(both[way]);
        }
        tgr_options_free(options);
    }
}

static void slow_graphs_keep_their_digits(void **state) {
    (void)state;
    json_t *ring = analyse(plain_copy("ring:20000"), "");
    assert_near(number(ring, "gap") / (4 * pow(sin(M_PI / 20000), 2) / 3), 1, 1e-9);
    assert_near(number(ring, "lambda_n"), -1.0 / 3, 1e-9);
    json_decref(ring);
}

static void an_estimate_says_so(void **state) {
    (void)state;
    json_t *grid = analysis_of("grid:400x400", "");
    assert_true(json_is_true(json_object_get(grid, "approximate")));
    assert_true(mentions(json_object_get(grid, "notes"), "estimates"));
    /* To first order, the heavier links of the border raise the gap of equal weights by 1/(2·400).
     */
    double equal = fact("grid:400x400", "weights=max-degree", "gap");
    assert_near(number(grid, "gap") / equal, 1 + 1.0 / 800, 1e-5);
    json_decref(grid);
}

static void contraction_matches_a_dense_svd(void **state) {
    (void)state;
    enum { N = 6, SIZE = 2 * N, MOST = N * N };
    tgr_network *network = network_of("grid:2x3", "");
    int32_t rows[MOST], columns[MOST];
    double values[MOST], w[N][N] = {{0}}, j[SIZE][SIZE] = {{0}}, power[SIZE][SIZE] = {{0}};
    size_t count = 0;
    assert_ok(tgr_network_weights(network, NULL, MOST, rows, columns, values, &count, &error));
    tgr_network_free(network);
    for (size_t k = 0; k < count; k++)
        w[rows[k]][columns[k]] = values[k];
    for (int a = 0; a < N; a++) {
        power[a][a] = power[N + a][N + a] = 1;
        for (int b = 0; b < N; b++) {
            j[a][b] = j[N + a][N + b] = w[a][b] - 1.0 / N;
            j[N + a][b] = -j[a][b];
        }
    }
    double p = fact("grid:2x3", "", "p");
    for (int t = 1; t <= tgr_tau(p); t++) {
        double next[SIZE][SIZE], singular[SIZE], spare[SIZE];
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE, 1, *power, SIZE,
                    *j, SIZE, 0, *next, SIZE);
        memcpy(power, next, sizeof next);
        LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'N', 'N', SIZE, SIZE, *next, SIZE, singular, NULL, 1, NULL,
                       1, spare);
        assert_near(tgr_contraction_norm(p, t) / singular[0], 1, 1e-11);
        assert_int_equal(singular[0] <= 0.5, t >= tgr_tau_exact(p));
    }
    assert_true(isinf(tgr_tau(0)) && isinf(tgr_tau_exact(0)) && tgr_tau_exact(1) == 1);
}

static double merit(tgr_network *network, const char *words, bool with_c) {
    json_t *analysis = analyse(network, words);
    double value = number(analysis, "p") * (with_c ? number(analysis, "c") : 1);
    json_decref(analysis);
    return value;
}

static void designed_weights_reach_known_optima(void **state) {
    (void)state;
    /* The optimiser on bare edges, and the formula for symmetric graphs, must agree. */
    const char *specs[] = {"ring:16", "torus:4x4", "hypercube:16", "star:9"};
    for (size_t k = 0; k < 2 * TGR_LENGTH(specs); k++) {
        const char *rule = k % 2 ? "weights=best" : "weights=fastest";
        assert_near(merit(plain_copy(specs[k / 2]), rule, k % 2),
                    merit(network_of(specs[k / 2], ""), rule, k % 2), 1e-5);
    }
    assert_near(merit(plain_copy("torus:4x4"), "weights=best", true), 0.4955, 1e-4);
    assert_near(merit(plain_copy("ring:16"), "weights=fastest", true), 0.01996, 1e-5);
    /* Boyd, Diaconis, Sun and Xiao: the fastest chain on a path has λ₂ = cos(π/n). */
    assert_near(fact("path:20", "weights=fastest", "lambda_2"), cos(M_PI / 20), 1e-6);

    const char *files[] = {"data/graphs/Abilene.gml", "data/graphs/karate.mtx",
                           "data/graphs/Geant2012.gml"};
    const double optima[] = {0.18843, 0.08531, 0.05911};
    for (size_t k = 0; k < TGR_LENGTH(files); k++)
        assert_near(merit(network_of(reference_path(files[k]), ""), "weights=best", true),
                    optima[k], 2e-5);
}

static void designed_weights_are_valid_and_beat_the_rules(void **state) {
    (void)state;
    const char *specs[] = {
        "path:2",           "path:3",         "grid:3x7", "regular:40,3", "complete:5",
        "geometric:60,0.3", "exponential:12", "ring:9",   "torus:3x8",    "erdos-renyi:30,0.2"};
    const char *rules[] = {"weights=metropolis", "weights=max-degree", "weights=lazy",
                           "weights=fastest", "weights=best"};
    for (size_t k = 0; k < TGR_LENGTH(specs); k++) {
        tgr_mixing *best = mixing_of(specs[k], "weights=best");
        tgr_mixing *fastest = mixing_of(specs[k], "weights=fastest");
        for (size_t r = 0; r < TGR_LENGTH(rules); r++) {
            tgr_mixing *other = mixing_of(specs[k], rules[r]);
            double slack = r == 0 ? 1 : 1 + 1e-4;
            assert_true(slack * best->p * best->c >= other->p * other->c);
            assert_true(slack * fastest->p >= other->p);
            if (r == 4)
                assert_true(tgr_mixing_fingerprint(other) == tgr_mixing_fingerprint(best));
            for (int32_t i = 0; other->first && i < other->nodes; i++) {
                double given = 0;
                for (size_t link = other->first[i]; link < other->first[i + 1]; link++) {
                    assert_true(other->weights.pull[link] >= 0);
                    given += other->weights.pull[link];
                }
                assert_true(given <= 1 + 1e-14);
            }
            tgr_mixing_free(other);
        }
        tgr_mixing_free(best);
        tgr_mixing_free(fastest);
    }
}

static void weights_that_were_only_rescaled_say_so(void **state) {
    (void)state;
    json_t *large = analysis_of("grid:40x40", "weights=best");
    assert_true(mentions(json_object_get(large, "notes"), "too large to optimise"));
    assert_true(number(large, "p") * number(large, "c") >
                1.1 * merit(network_of("grid:40x40", ""), "", true));
    json_decref(large);
}

static void advice_is_given_only_where_it_helps(void **state) {
    (void)state;
    const char *cases[][3] = {{"torus:4x4", "", "0.496"},
                              {"ring:16", "weights=fastest", "0.0879"},
                              {"ring:16", "", NULL},
                              {"torus:4x4", "weights=best", NULL},
                              {"one-peer:8", "", NULL}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        json_t *analysis = analysis_of(cases[k][0], cases[k][1]);
        const char *advice = json_string_value(json_object_get(analysis, "advice"));
        assert_true(cases[k][2] ? advice && strstr(advice, cases[k][2]) : !advice);
        json_decref(analysis);
    }
}

static void threads_share_a_network(void **state) {
    (void)state;
    tgr_network *network = network_of("geometric:50,0.3", "");
    tgr_options *options = options_from("weights=best");
    uint64_t prints[8] = {0};
#pragma omp parallel for num_threads(4)
    for (int k = 0; k < 8; k++) {
        tgr_mixing *mixing = NULL;
        if (tgr_mixing_new(network, options, -1, NULL, &mixing, NULL) == TGR_OK)
            prints[k] = tgr_mixing_fingerprint(mixing);
        tgr_mixing_free(mixing);
    }
    tgr_mixing *alone = mixing_of("geometric:50,0.3", "weights=best");
    for (int k = 0; k < 8; k++)
        assert_true(prints[k] == tgr_mixing_fingerprint(alone));
    tgr_mixing_free(alone);
    tgr_options_free(options);
    tgr_network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generators_have_the_right_size),
        cmocka_unit_test(bad_generators_are_refused),
        cmocka_unit_test(the_seed_governs_the_graph),
        cmocka_unit_test(known_values),
        cmocka_unit_test(extremes_match_all_eigenvalues),
        cmocka_unit_test(slow_graphs_keep_their_digits),
        cmocka_unit_test(an_estimate_says_so),
        cmocka_unit_test(contraction_matches_a_dense_svd),
        cmocka_unit_test(designed_weights_reach_known_optima),
        cmocka_unit_test(designed_weights_are_valid_and_beat_the_rules),
        cmocka_unit_test(weights_that_were_only_rescaled_say_so),
        cmocka_unit_test(advice_is_given_only_where_it_helps),
        cmocka_unit_test(threads_share_a_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
