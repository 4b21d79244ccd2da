/* Masked sums, and the rounds of a study that carry them. */
#include "study_check.h"

#include <float.h>

#include "comm/fixed_point.h"

static double random_double(unsigned short seed[3], int exponents) {
    return ldexp(2 * erand48(seed) - 1, (int)(nrand48(seed) % (2 * exponents)) - exponents);
}

static double fixed_sum(tgr_fixed_format format, const double *terms, size_t count) {
    uint64_t sum[34] = {0}, term[34];
    for (size_t k = 0; k < count; k++) {
        assert_true(tgr_fixed_encode(format, &terms[k], 1, term));
        tgr_fixed_add(sum, term, format.words, format.words, false);
    }
    double value = 0;
    tgr_fixed_decode(format, sum, 1, &value);
    return value;
}

/* The processor's sum of two doubles is the exact one, rounded once. */
static void sums_are_exact(void **state) {
    (void)state;
    unsigned short seed[3] = {1};
    for (int trial = 0; trial < 20000; trial++) {
        int exponents = trial % 2 ? 60 : 1074 - trial % 1000;
        double a = random_double(seed, exponents), b = random_double(seed, exponents);
        tgr_fixed_format format = trial % 2 ? TGR_FIXED_USUAL : TGR_FIXED_ANY;
        if (!isfinite(a) || !isfinite(b))
            continue;
        assert_true(fixed_sum(format, (double[]){a, b}, 2) == a + b);
        assert_true(fixed_sum(format, (double[]){a, b, -a}, 3) == b);
    }
    assert_true(fixed_sum(TGR_FIXED_ANY, (double[]){1, 0x1p-53, 0x1p-900}, 3) == 1 + 0x1p-52);
    assert_true(fixed_sum(TGR_FIXED_ANY, (double[]){DBL_MAX, DBL_MAX, -DBL_MAX}, 3) == DBL_MAX);
    assert_true(fixed_sum(TGR_FIXED_ANY, (double[]){INFINITY, -DBL_MAX}, 2) == INFINITY);
    assert_true(isnan(fixed_sum(TGR_FIXED_ANY, (double[]){NAN, -DBL_MAX}, 2)));
    assert_true(isnan(fixed_sum(TGR_FIXED_ANY, (double[]){INFINITY, -INFINITY}, 2)));
    assert_true(fixed_sum(TGR_FIXED_WHOLE, (double[]){-0x1p53 + 1, 7}, 2) == -0x1p53 + 8);
    uint64_t room[4];
    assert_false(tgr_fixed_encode(TGR_FIXED_WHOLE, &(double){0.5}, 1, room));
    assert_false(tgr_fixed_encode(TGR_FIXED_USUAL, &(double){1e24}, 1, room));
    assert_false(tgr_fixed_encode(TGR_FIXED_USUAL, &(double){1e-40}, 1, room));
    assert_false(tgr_fixed_encode(TGR_FIXED_USUAL, &(double){NAN}, 1, room));
}

enum { COUNT = 700 };

static tgr_status expect(bool holds, tgr_error *why) {
    return holds ? TGR_OK : tgr_fail(why, TGR_SYSTEM, "a call gave a wrong answer");
}

static tgr_status make_every_call(site *own, tgr_error *why) {
    tgr_group *group = &own->group;
    int rank = own->rank, size = group->size;
    for (int pass = 0; pass < 2; pass++) { /* in the second, one site's share does not fit */
        double values[COUNT];
        for (int k = 0; k < COUNT; k++)
            values[k] = (k - 300) * (rank + 1) / 8.0;
        values[0] = rank == 1 && pass == 1 ? 1e-300 : 0;
        TGR_TRY(tgr_group_sum(group, values, COUNT, why));
        TGR_TRY(expect(values[0] == pass * 1e-300, why));
        for (int k = 1; k < COUNT; k++)
            TGR_TRY(expect(values[k] == (k - 300) * size * (size + 1) / 16.0, why));
    }
    uint64_t bits[2] = {UINT64_C(1) << rank, 2};
    TGR_TRY(tgr_group_union(group, bits, 67, why));
    double ends[] = {-rank, rank}, word = rank + 5;
    TGR_TRY(tgr_group_max(group, ends, 2, why));
    TGR_TRY(tgr_group_broadcast(group, &word, sizeof word, why));
    char *all = NULL;
    size_t *offsets = NULL;
    TGR_TRY(tgr_group_allgather(group, "abcdefghijklmnopqrst", (size_t)rank, &all, &offsets, why));
    bool gathered = offsets[size] == (size_t)size * (size - 1) / 2 && memcmp(all, "aab", 3) == 0;
    free(all), free(offsets);
    TGR_TRY(expect(gathered && bits[0] == (UINT64_C(1) << size) - 1 && bits[1] == 2 &&
                       ends[0] == 0 && ends[1] == size - 1 && word == 5,
                   why));
    TGR_TRY(tgr_group_confirm(group, TGR_OK, why));
    if (rank == 0)
        *(tgr_study_cost *)own->study->context = tgr_study_cost_of(group);
    return TGR_OK;
}

static void calls_are_right_and_their_cost_is_what_the_links_carry(void **state) {
    (void)state;
    const struct {
        int size, chain, hops;
    } cases[] = {{3, false, 1}, {20, false, 1}, {3, true, 2}, {7, true, 6}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        tgr_study_cost cost = {0};
        study s = {.size = cases[k].size,
                   .chain = cases[k].chain,
                   .work = make_every_call,
                   .context = &cost};
        run_study(&s);
        assert_all_succeeded(&s);
        assert_true(cost.hops == 9 * cases[k].hops);
        assert_true(s.sites[0].hops == cost.hops + cases[k].hops); /* with the harness's round */
        double bytes = 0;
        for (int i = 0; i < s.size; i++)
            for (const message *m = s.sites[i].inbox; m; m = m->next)
                bytes += m->hops <= cost.hops ? (double)m->bytes : 0;
        assert_true(bytes == cost.bytes);
        release_study(&s);
    }
}

static tgr_status sum_zeros_twice(site *own, tgr_error *why) {
    double zeros[COUNT] = {0};
    TGR_TRY(tgr_group_sum(&own->group, zeros, COUNT, why));
    return tgr_group_sum(&own->group, zeros, COUNT, why);
}

static int ascending(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint64_t));
}

/* A share of zeros leaves the bare masks on the links. */
static void no_mask_comes_twice_even_after_a_restart(void **state) {
    (void)state;
    enum { WORDS = 4 * (COUNT + 1), FRAMES = 2 * 2 * 2 };
    study first = {.size = 3, .work = sum_zeros_twice}, second = first;
    run_study(&first);
    for (int i = 0; i < 3; i++)
        EVP_PKEY_up_ref(second.keys[i] = first.keys[i]);
    run_study(&second);
    static uint64_t words[FRAMES * WORDS];
    size_t count = 0, ones = 0;
    for (int run = 0; run < 2; run++)
        for (const message *m = (run ? &second : &first)->sites[0].inbox; m; m = m->next)
            if (m->bytes >= sizeof(uint64_t[WORDS]))
                memcpy(words + WORDS * count++, m->data, sizeof(uint64_t[WORDS]));
    assert_int_equal(count, FRAMES);
    qsort(words, TGR_LENGTH(words), sizeof *words, ascending);
    for (size_t k = 1; k < TGR_LENGTH(words); k++) {
        assert_true(words[k] != words[k - 1]);
        ones += (size_t)__builtin_popcountll(words[k]);
    }
    assert_near((double)ones / (64.0 * FRAMES * WORDS), 0.5, 0.005); /* 12 standard deviations */
    release_study(&first);
    release_study(&second);
}

static void change_key_of_east(message *sent, int to) {
    if (to == 0 && sent->bytes == 3 * (TGR_PART_HEADER_BYTES + sizeof(tgr_key_card)))
        sent->data[sent->bytes - sizeof(tgr_key_card)] ^= 1;
}

static void a_relayed_key_needs_its_signature(void **state) {
    (void)state;
    study s = {.size = 3, .chain = true, .work = sum_zeros_twice, .tamper = change_key_of_east};
    run_study(&s);
    assert_non_null(strstr(s.sites[0].error.message, "in the name of east lacks"));
    assert_null(strstr(s.sites[0].log, "masked:"));
    assert_non_null(strstr(s.sites[2].error.message, "the site north stopped"));
    release_study(&s);
}

static tgr_status fail_in_the_east(site *own, tgr_error *why) {
    tgr_status status = own->rank == 2 ? tgr_fail(why, TGR_INVALID, "line 7: Smith") : TGR_OK;
    TGR_TRY(sum_zeros_twice(own, own->rank == 2 ? NULL : why));
    TGR_TRY(tgr_group_agree(&own->group, status, why));
    return sum_zeros_twice(own, why);
}

static void a_failure_reaches_all_without_its_words(void **state) {
    (void)state;
    for (int chain = 0; chain < 2; chain++) {
        study s = {.size = 4, .chain = chain, .work = fail_in_the_east};
        run_study(&s);
        for (int i = 0; i < s.size; i++) {
            assert_int_equal(s.sites[i].status, TGR_INVALID);
            assert_non_null(strstr(s.sites[i].error.message, i == 2 ? "Smith" : "the site east"));
            assert_false(has_received(&s.sites[i], "line 7", 6));
        }
        release_study(&s);
    }
}

static tgr_status expect_own_name(site *own, tgr_error *why) {
    tgr_study_expect(&own->group, own->rank == 3 ? "this" : "that");
    return sum_zeros_twice(own, why);
}

static void sites_that_differ_or_are_two_are_refused(void **state) {
    (void)state;
    study s = {.size = 4, .chain = true, .work = expect_own_name}, pair = {.size = 2};
    run_study(&s);
    for (int i = 0; i < s.size; i++)
        assert_non_null(strstr(s.sites[i].error.message, "west is out of step"));
    run_study(&pair);
    assert_non_null(strstr(pair.sites[0].error.message, "accept_two_sites"));
    assert_null(pair.sites[1].inbox);
    assert_ok(tgr_check_site_count(2, true, &error));
    release_study(&s);
    release_study(&pair);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_exact),
        cmocka_unit_test(calls_are_right_and_their_cost_is_what_the_links_carry),
        cmocka_unit_test(no_mask_comes_twice_even_after_a_restart),
        cmocka_unit_test(a_relayed_key_needs_its_signature),
        cmocka_unit_test(a_failure_reaches_all_without_its_words),
        cmocka_unit_test(sites_that_differ_or_are_two_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
