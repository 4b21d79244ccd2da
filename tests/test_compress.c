/* Compressors: what they keep, that they contract, and that the wire loses nothing. */
#include "check.h"

#include <float.h>

#include "base/memory.h"
#include "exchange/compress.h"

enum { MOST = 700 };

static double value_at(const void *row, size_t k, tgr_precision precision) {
    return precision == TGR_F32 ? ((const float *)row)[k] : ((const double *)row)[k];
}

/* Rounds `v` to the precision, sets q = Q(v), and checks the trip over the wire. Every buffer has
 * its exact size, so that a sanitizer sees an overrun. */
static tgr_compressor compress(const char *rule, tgr_precision precision, double *v, size_t d,
                               uint64_t seed, double *q) {
    tgr_compressor compressor;
    assert_ok(tgr_compressor_parse(rule, d, precision, &compressor, &error));
    size_t bytes = d * tgr_real_size(precision);
    void *row = malloc(bytes), *out = malloc(bytes), *back = malloc(bytes);
    void *scratch = tgr_zeros(compressor.scratch_bytes, 1), *wire = malloc(compressor.wire_bytes);
    for (size_t k = 0; k < d; k++) {
        if (precision == TGR_F32)
            ((float *)row)[k] = (float)v[k];
        else
            ((double *)row)[k] = v[k];
        v[k] = value_at(row, k, precision);
    }
    tgr_random random = tgr_random_stream(seed, TGR_RANDOM_COMPRESS, 0, 0, 0);
    tgr_compress(&compressor, row, &random, scratch, out);
    tgr_compress_encode(&compressor, out, wire);
    memset(back, 0x55, bytes);
    tgr_compress_decode(&compressor, wire, back);
    if (memcmp(out, back, bytes) != 0)
        fail_msg("%s, d = %zu, precision %d: the wire changed the row", rule, d, precision);
    for (size_t k = 0; k < d; k++)
        q[k] = value_at(out, k, precision);
    free(row), free(out), free(back), free(scratch), free(wire);
    return compressor;
}

/* ‖q − v‖² / ‖v‖² */
static double loss(const double *v, const double *q, size_t d) {
    long double lost = 0, all = 0;
    for (size_t k = 0; k < d; k++) {
        lost += ((long double)q[k] - v[k]) * ((long double)q[k] - v[k]);
        all += (long double)v[k] * v[k];
    }
    return all > 0 ? (double)(lost / all) : (double)lost;
}

static void expect(const char *rule, double *v, const double *expected, size_t d) {
    double q[MOST];
    for (tgr_precision precision = TGR_F64; precision <= TGR_F32; precision++) {
        compress(rule, precision, v, d, 0, q);
        for (size_t k = 0; k < d; k++)
            assert_near(q[k], expected[k], 1e-6);
    }
}

static void small_rows_by_hand(void **state) {
    (void)state;
    expect("top-k:2", (double[]){1, -5, 3, 0, -3}, (double[]){0, -5, 3, 0, 0}, 5);
    expect("top-k:9", (double[]){1, -5}, (double[]){1, -5}, 2);
    expect("quantize:3", (double[]){6, -2.9, 3.1, 0.9, -6}, (double[]){6, -2, 4, 0, -6}, 5);
    expect("quantize:1", (double[]){1, -5, 3}, (double[]){3, -3, 3}, 3);
}

static void rules_and_their_bytes(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        size_t amount, wire_bytes;
    } cases[] = {{"quantize:4", 4, 8 * 8 + 500}, {"top-k:10", 10, 80 + 13},
                 {"top-k:10%", 100, 800 + 125},  {"random-k:0.5", 500, 4000 + 125},
                 {"random-k:0.001%", 1, 8 + 2},  {"top-k:100%", 1000, 8000}};
    tgr_compressor compressor;
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        assert_ok(tgr_compressor_parse(cases[k].rule, 1000, TGR_F64, &compressor, &error));
        assert_int_equal(compressor.amount, cases[k].amount);
        assert_int_equal(compressor.wire_bytes, cases[k].wire_bytes);
    }
    const char *bad[] = {"quantize",  "quantize:0",  "quantize:17", "top-k:0",
                         "top-k:-1",  "top-k:",      "top-k:101%",  "top-k:2.5",
                         "top-k:nan", "random-k:3x", "zip",         "top-k:10%%"};
    for (size_t k = 0; k < TGR_LENGTH(bad); k++)
        assert_refused(tgr_compressor_parse(bad[k], 1000, TGR_F64, &compressor, &error), bad[k]);
}

static void draw_row(tgr_random *random, double scale, double *v, size_t d) {
    uint64_t shape = tgr_random_below(random, 5);
    for (size_t k = 0; k < d; k++) {
        double normal = tgr_random_normal(random);
        double shapes[] = {normal, round(normal), pow(normal, 9), k % 50 ? 0 : normal,
                           k % 128 ? 0.0714 : 1}; /* the last is the worst for four bits */
        v[k] = scale * shapes[shape];
    }
}

static void deterministic_rules_contract(void **state) {
    (void)state;
    const char *rules[] = {"quantize:1", "quantize:2", "quantize:4", "quantize:7", "quantize:16",
                           "top-k:1",    "top-k:3%",   "top-k:40%",  "top-k:99%"};
    tgr_random random = tgr_random_stream(1, TGR_RANDOM_PROBE, 0, 0, 0);
    double v[MOST], q[MOST];
    for (uint64_t trial = 0; trial < 3000; trial++) {
        size_t d = 1 + tgr_random_below(&random, trial % 7 ? MOST : 9);
        draw_row(&random, pow(10, (double)tgr_random_below(&random, 30) - 10), v, d);
        tgr_compressor compressor = compress(rules[trial % 9], trial % 2, v, d, trial, q);
        assert_true(compressor.kept > 0);
        double rounding = 2 * (trial % 2 ? FLT_EPSILON : DBL_EPSILON);
        assert_true(sqrt(loss(v, q, d)) <= sqrt(1 - compressor.kept) + rounding);
    }
}

static void top_k_keeps_the_largest(void **state) {
    (void)state;
    tgr_random random = tgr_random_stream(2, TGR_RANDOM_PROBE, 0, 0, 0);
    double v[MOST], q[MOST];
    for (uint64_t trial = 0; trial < 100; trial++) {
        size_t d = 1 + tgr_random_below(&random, 200);
        draw_row(&random, 1, v, d);
        size_t kept = compress("top-k:30%", trial % 2, v, d, trial, q).amount;
        for (size_t k = 0; k < d; k++) {
            size_t ahead = 0;
            for (size_t j = 0; j < d; j++)
                ahead += fabs(v[j]) > fabs(v[k]) || (fabs(v[j]) == fabs(v[k]) && j < k);
            assert_true(q[k] == (ahead < kept ? v[k] : 0));
        }
    }
}

static void random_k_is_fair(void **state) {
    (void)state;
    enum { D = 10, TRIALS = 20000 };
    double v[D] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, q[D], share[D] = {0}, mean_loss = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        compress("random-k:3", trial % 2, v, D, trial, q);
        int kept = 0;
        for (size_t k = 0; k < D; k++) {
            kept += q[k] == v[k];
            share[k] += q[k] / v[k] / TRIALS;
        }
        assert_int_equal(kept, 3);
        mean_loss += loss(v, q, D) / TRIALS;
    }
    for (size_t k = 0; k < D; k++)
        assert_near(share[k], 0.3, 0.015);
    assert_near(mean_loss, 0.7, 0.01);
}

static void extreme_values_survive_the_wire(void **state) {
    (void)state;
    const char *rules[] = {"quantize:1", "quantize:4", "quantize:16", "top-k:5", "top-k:50%"};
    const double scales[] = {0,     -0.0,  DBL_TRUE_MIN * 9, DBL_MIN, 1e-303,   1e-43,
                             1e-33, 1e-34, FLT_MAX,          DBL_MAX, INFINITY, NAN};
    double v[150], q[150];
    for (size_t trial = 0; trial < 2 * TGR_LENGTH(rules) * TGR_LENGTH(scales); trial++) {
        for (size_t k = 0; k < 150; k++)
            v[k] = k % 4 ? scales[trial / 10] * cos((double)k) : 0;
        compress(rules[trial % 5], trial % 2, v, 150, trial, q);
        bool finite_in = true, finite_out = true;
        for (size_t k = 0; k < 150; k++) {
            finite_in &= isfinite(v[k]) != 0;
            finite_out &= isfinite(q[k]) != 0;
        }
        assert_int_equal(finite_in, finite_out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_rows_by_hand),
        cmocka_unit_test(rules_and_their_bytes),
        cmocka_unit_test(deterministic_rules_contract),
        cmocka_unit_test(top_k_keeps_the_largest),
        cmocka_unit_test(random_k_is_fair),
        cmocka_unit_test(extreme_values_survive_the_wire),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
