/* The matrices that the engine gets, on fixed, directed, changing and failing networks. */
#include "network_check.h"

#include "base/memory.h"

enum { MOST = 12 };
typedef struct {
    double at[MOST][MOST];
} dense;

/* The matrix that mixes as  s_i v_i + Σ_j w_ij (v_j − v_i). */
static dense expand(const tgr_mixing *mixing, const double *weights, const double *sums) {
    dense matrix = {{{0}}};
    for (int32_t i = 0; i < mixing->nodes; i++) {
        matrix.at[i][i] = sums ? sums[i] : 1;
        for (size_t k = mixing->first[i]; k < mixing->first[i + 1]; k++) {
            matrix.at[i][mixing->neighbour[k]] = weights[k];
            matrix.at[i][i] -= weights[k];
        }
    }
    return matrix;
}

static dense push_matrix(const tgr_mixing *mixing, const tgr_link_weights *weights) {
    return expand(mixing, weights->push ? weights->push : weights->pull, weights->push_sum);
}

static void check_iteration(const tgr_mixing *mixing, const dense *pull, const dense *push,
                            int64_t iteration) {
    for (int32_t i = 0; i < mixing->nodes; i++) {
        double pull_column = 0, push_column = 0;
        for (int32_t j = 0; j < mixing->nodes; j++) {
            assert_true(pull->at[i][j] >= -1e-15 && push->at[i][j] >= -1e-15);
            assert_true(!mixing->symmetric || pull->at[i][j] == pull->at[j][i]);
            assert_int_equal(pull->at[i][j] > 0, push->at[i][j] > 0);
            if (i != j && tgr_mixing_absent(mixing, i, iteration))
                assert_true(pull->at[i][j] == 0 && pull->at[j][i] == 0);
            pull_column += pull->at[j][i];
            push_column += push->at[j][i];
        }
        assert_near(push_column, 1, 1e-14);
        if (mixing->doubly_stochastic)
            assert_near(pull_column, 1, 1e-14);
    }
}

/* Every iteration is stochastic as the flags say, and on average they give the stated mean. */
static void check_schedule(const char *spec, const char *words) {
    enum { ITERATIONS = 1200 };
    tgr_mixing *mixing = mixing_of(spec, words);
    if (mixing->first) {
        dense mean[2] = {expand(mixing, mixing->weights.pull, NULL),
                         push_matrix(mixing, &mixing->weights)};
        for (int64_t t = 0; t < ITERATIONS; t++) {
            const tgr_link_weights *now = tgr_mixing_at(mixing, t);
            dense pull = expand(mixing, now->pull, NULL), push = push_matrix(mixing, now);
            check_iteration(mixing, &pull, &push, t);
            for (int k = 0; k < MOST * MOST; k++) {
                mean[0].at[k / MOST][k % MOST] -= pull.at[k / MOST][k % MOST] / ITERATIONS;
                mean[1].at[k / MOST][k % MOST] -= push.at[k / MOST][k % MOST] / ITERATIONS;
            }
        }
        for (int k = 0; k < 2 * MOST * MOST; k++)
            assert_near(mean[k % 2].at[k / 2 / MOST][k / 2 % MOST], 0, 0.035);
    }
    assert_true(mixing->p > 0 && mixing->p <= mixing->c && mixing->c <= 1);
    tgr_mixing_free(mixing);
}

static const char *sequence_of(const char *first, const char *second) {
    static char spec[1100];
    snprintf(spec, sizeof spec, "sequence:%s,%s", scratch_file("1.txt", first),
             scratch_file("2.txt", second));
    return spec;
}

static void every_network_stays_stochastic(void **state) {
    (void)state;
    const char *specs[] = {"grid:2x3",
                           "complete:5",
                           "interpolated:6,0.3",
                           "directed-ring:5",
                           "one-peer:6",
                           "directed-random:9,2",
                           "matching:5",
                           "matching:6",
                           "matching:grid:2x4",
                           "matching:star:4",
                           "directed-exponential:7",
                           sequence_of("a b\nb c\n", "c d\nd a\nd b\n")};
    const char *faults[] = {"", "drop=0.3", "absent=0.2", "drop=0.2 absent=0.1 weights=lazy"};
    for (size_t k = 0; k < TGR_LENGTH(specs); k++)
        for (size_t f = 0; f < TGR_LENGTH(faults); f++)
            check_schedule(specs[k], faults[f]);
    check_schedule(sequence_of("0 1\n1 2\n0 2\n", "2 0\n"), "directed drop=0.2");
}

static void flags_are_truthful(void **state) {
    (void)state;
    const struct {
        const char *spec, *words;
        bool symmetric, doubly_stochastic, changing;
    } cases[] = {
        {"ring:5", "", true, true, false},
        {"ring:5", "drop=0.1", true, true, true},
        {"exponential:8", "", true, true, false},
        {"matching:6", "absent=0.1", true, true, true},
        {"directed-ring:2", "", true, true, false},
        {"directed-ring:5", "", false, true, false},
        {"directed-ring:5", "drop=0.1", false, false, true},
        {"directed-random:9,2", "", false, false, false},
        {"one-peer:8", "", false, true, true},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        tgr_mixing *mixing = mixing_of(cases[k].spec, cases[k].words);
        assert_int_equal(mixing->symmetric, cases[k].symmetric);
        assert_int_equal(mixing->doubly_stochastic, cases[k].doubly_stochastic);
        assert_int_equal(mixing->changing, cases[k].changing);
        assert_int_equal(mixing->faulty, *cases[k].words != '\0');
        assert_int_equal(mixing->weights.push == NULL, cases[k].doubly_stochastic);
        tgr_mixing_free(mixing);
    }
}

static void one_peer_averages_exactly_in_log_n_steps(void **state) {
    (void)state;
    tgr_mixing *mixing = mixing_of("one-peer:8", "");
    double x[8] = {8};
    for (int64_t t = 4; t < 7; t++) {
        dense w = expand(mixing, tgr_mixing_at(mixing, t)->pull, NULL);
        double next[8] = {0};
        for (int k = 0; k < 64; k++)
            next[k / 8] += w.at[k / 8][k % 8] * x[k % 8];
        memcpy(x, next, sizeof x);
    }
    for (int i = 0; i < 8; i++)
        assert_near(x[i], 1, 0);
    tgr_mixing_free(mixing);
}

static void an_iteration_depends_only_on_its_number_and_the_seed(void **state) {
    (void)state;
    const char *specs[] = {"torus:3x4", "matching:12", "matching:torus:3x4", "one-peer:12"};
    for (size_t k = 0; k < TGR_LENGTH(specs); k++) {
        tgr_mixing *used = mixing_of(specs[k], "drop=0.4"),
                   *fresh = mixing_of(specs[k], "drop=0.4");
        tgr_mixing *other = mixing_of(specs[k], "drop=0.4 seed=1");
        size_t size = used->first[12] * sizeof(double);
        for (int64_t t = 0; t < 9; t++)
            tgr_mixing_at(used, t);
        assert_memory_equal(tgr_mixing_at(used, 5)->pull, tgr_mixing_at(fresh, 5)->pull, size);
        assert_memory_not_equal(tgr_mixing_at(used, 5)->pull, tgr_mixing_at(other, 5)->pull, size);
        assert_true(tgr_mixing_fingerprint(used) == tgr_mixing_fingerprint(fresh));
        assert_true(tgr_mixing_fingerprint(used) != tgr_mixing_fingerprint(other));
        tgr_mixing_free(used);
        tgr_mixing_free(fresh);
        tgr_mixing_free(other);
    }
}

static void a_directed_ring_has_its_closed_form(void **state) {
    (void)state;
    assert_near(fact("directed-ring:12", "", "lambda_2"), cos(M_PI / 12), 1e-13);
    assert_near(fact("directed-ring:2000", "", "gap") / (1 - cos(M_PI / 2000)), 1, 1e-5);
    tgr_mixing *mixing = mixing_of("directed-ring:4", "");
    dense w = expand(mixing, mixing->weights.pull, NULL);
    assert_true(w.at[1][0] == 0.5 && w.at[0][1] == 0); /* 0 sends to 1 */
    tgr_mixing_free(mixing);
}

static void a_complete_graph_needs_no_lists(void **state) {
    (void)state;
    tgr_mixing *mixing = mixing_of("complete:1000000", "weights=lazy");
    assert_true(mixing->uniform == 0.5 && !mixing->first);
    tgr_mixing_free(mixing);
    double w[] = {0.8, 0.1, 0.1, 0.1, 0.8, 0.1, 0.1, 0.1, 0.8};
    tgr_network *network = NULL;
    assert_ok(tgr_network_from_dense(3, w, &network, &error));
    assert_ok(tgr_mixing_new(network, NULL, -1, NULL, &mixing, &error));
    assert_near(mixing->uniform, 0.3, 1e-15);
    tgr_mixing_free(mixing);
    tgr_network_free(network);
}

static void what_cannot_mix_is_refused(void **state) {
    (void)state;
    assert_untrainable(scratch_file("g", "0 1\n2 3\n4 5\n"), "", "3 components");
    assert_untrainable("ring:8", "weights=self:0", "self-weights are needed");
    assert_untrainable("directed-ring:5", "weights=self:0", "self-weights are needed");
    assert_untrainable(scratch_file("g", "0 1\n1 2\n2 0\n2 3\n"), "directed",
                       "not strongly connected: it has 2 components");
    assert_untrainable(sequence_of("0 1\n", "2 3\n"), "", "2 components");
    assert_untrainable("directed-ring:5", "weights=best", "fixed, undirected");
    assert_untrainable("matching:one-peer:4", "", "fixed, undirected");
    assert_untrainable("sequence:", "", "is written sequence:");
    assert_near(fact(scratch_file("g", "0 1\n2 3\n"), "weights=best", "p"), 0, 0);
}

static void auto_weights_turn_lazy_for_the_method(void **state) {
    (void)state;
    const char *cases[][3] = {{"torus:4x4", "step=0.1", "lazy"},
                              {"star:5", "", "metropolis"},
                              {"ring:16", "", "lazy"}, /* λₙ is −⅓ exactly */
                              {"ring:16", "step=0.1", "metropolis"},
                              {"ring:16", "weights=metropolis", "metropolis"}};
    tgr_mixing *mixing = NULL;
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        tgr_notes *notes = tgr_notes_new();
        assert_ok(try_mixing(cases[k][0], cases[k][1], -1.0 / 3, notes, &mixing));
        assert_string_equal(tgr_mixing_rule(mixing), cases[k][2]);
        assert_int_equal(notes->count > 0 && strstr(notes->items[0], "lazy"),
                         strcmp(cases[k][2], "lazy") == 0);
        tgr_mixing_free(mixing);
        tgr_notes_free(notes);
    }
    assert_refused(try_mixing("torus:4x4", "weights=metropolis", -1.0 / 3, NULL, &mixing),
                   "--weights lazy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_network_stays_stochastic),
        cmocka_unit_test(flags_are_truthful),
        cmocka_unit_test(one_peer_averages_exactly_in_log_n_steps),
        cmocka_unit_test(an_iteration_depends_only_on_its_number_and_the_seed),
        cmocka_unit_test(a_directed_ring_has_its_closed_form),
        cmocka_unit_test(a_complete_graph_needs_no_lists),
        cmocka_unit_test(what_cannot_mix_is_refused),
        cmocka_unit_test(auto_weights_turn_lazy_for_the_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
