/* The base-(k+1) graphs reach the exact mean within their cycle, with at most k neighbours. */
#include "network_check.h"

#include <math.h>

#include "network/mixing_details.h"

enum { MOST = 300 };

/* Mixes from iteration 1 for one cycle, and returns its length. */
static int check_cycle(int32_t n, int32_t k) {
    char spec[32];
    snprintf(spec, sizeof spec, "base:%d,%d", n, k);
    tgr_mixing *mixing = mixing_of(spec, "");
    int rounds = (int)fmax(mixing->details->network->frames.count, 1);
    double x[MOST] = {0}, next[MOST] = {0}, mean = 0;
    for (int32_t i = 0; i < n; i++) {
        x[i] = sin(i * i + 1.0);
        mean += x[i] / n;
    }
    for (int t = 1; t <= rounds; t++) {
        const double *weights = tgr_mixing_at(mixing, t)->pull;
        for (int32_t i = 0; i < n; i++) {
            int32_t degree = 0;
            double given = 0;
            next[i] = x[i];
            for (size_t link = mixing->first[i]; link < mixing->first[i + 1]; link++) {
                next[i] += weights[link] * (x[mixing->neighbour[link]] - x[i]);
                degree += weights[link] != 0;
                given += weights[link];
            }
            assert_true(degree <= k && given < 1);
        }
        memcpy(x, next, sizeof x);
    }
    for (int32_t i = 0; i < n; i++)
        assert_near(x[i], mean, 1e-14);
    assert_true(mixing->symmetric && mixing->doubly_stochastic);
    tgr_mixing_free(mixing);
    return rounds;
}

static void every_size_reaches_its_mean_within_the_papers_bound(void **state) {
    (void)state;
    for (int32_t k = 1; k <= 6; k++)
        for (int32_t n = 1; n <= MOST; n += n < 50 ? 1 : 47)
            assert_true(check_cycle(n, k) <= 2 * log(n) / log(k + 1) + 2);
}

/* A power of the base is a hypercube. 5 = 4 + 1 takes 2 rounds, a trade and 2 more; 6 takes the 3
 * rounds of three nodes and one across the two halves. */
static void cycles_are_as_short_as_the_papers(void **state) {
    (void)state;
    static const int32_t cases[][3] = {{16, 1, 4}, {27, 2, 3}, {5, 1, 5}, {6, 1, 4},
                                       {12, 2, 3}, {7, 2, 4},  {9, 50, 1}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_int_equal(check_cycle(cases[c][0], cases[c][1]), cases[c][2]);
}

static void bad_sizes_are_refused(void **state) {
    (void)state;
    assert_untrainable("base:8,0", "", "K is the most");
    assert_untrainable("base:8,1.5", "", "K is the most");
    assert_untrainable("base:8", "", "base:N,K");
    assert_untrainable("base:9999991,1e9", "", "edges");
    assert_untrainable("base:8,1", "weights=metropolis", "fixed, undirected");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_reaches_its_mean_within_the_papers_bound),
        cmocka_unit_test(cycles_are_as_short_as_the_papers),
        cmocka_unit_test(bad_sizes_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
