/* Sorting, pairs, bands and folds, against plain definitions on random rows. */
#include "check.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/folds.h"
#include "model/concordance.h"

enum { TRIALS = 60, MOST_ROWS = 400 };

static tgr_random stream(int trial) {
    return tgr_random_stream(15, TGR_RANDOM_PROBLEM, 0, (uint64_t)trial, 0);
}

static double below(tgr_random *random, size_t bound) {
    return (double)tgr_random_below(random, bound);
}

/* Every other trial has many ties. */
static double draw_score(tgr_random *random, int trial) {
    return trial % 2 ? tgr_random_normal(random) : below(random, 7) - 3;
}

static void sorting_is_stable_over_all_magnitudes(void **state) {
    (void)state;
    static double keys[5000];
    for (int trial = 0; trial < TRIALS; trial++) {
        tgr_random random = stream(trial);
        size_t count = tgr_random_below(&random, TGR_LENGTH(keys)), total = 0;
        for (size_t i = 0; i < count; i++) /* with infinities, and zeros of both signs */
            keys[i] =
                ldexp(draw_score(&random, trial), trial % 3 ? 0 : (int)below(&random, 2200) - 1100);
        size_t *order = tgr_sorted_order(keys, count, 1);
        for (size_t i = 0; i < count; total += order[i++] + 1)
            assert_true(i == 0 || keys[order[i - 1]] < keys[order[i]] ||
                        (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
        assert_int_equal(total, count * (count + 1) / 2);
        free(order);
    }
}

static void survival_pairs_are_those_of_the_definition(void **state) {
    (void)state;
    tgr_survival_row rows[MOST_ROWS];
    for (int trial = 0; trial < TRIALS; trial++) {
        tgr_random random = stream(trial);
        size_t count = 1 + tgr_random_below(&random, MOST_ROWS);
        for (size_t i = 0; i < count; i++)
            rows[i] = (tgr_survival_row){draw_score(&random, trial), below(&random, 30),
                                         below(&random, 2), 1 + below(&random, 3)};
        tgr_pairs found, plain = {0};
        for (const tgr_survival_row *a = rows; a < rows + count; a++) {
            for (const tgr_survival_row *b = rows; b < rows + count; b++) {
                bool at_risk = b->time > a->time || (b->time == a->time && b->event == 0);
                double weight = a->event * at_risk * a->weight * b->weight;
                plain.all += weight;
                plain.concordant += weight * ((a->score > b->score) + 0.5 * (a->score == b->score));
            }
        }
        assert_true(tgr_survival_pairs(rows, count, &found));
        assert_near(found.all, plain.all, 0);
        assert_near(found.concordant, plain.concordant, 0);
    }
}

static void every_band_has_enough_rows_of_one_class(void **state) {
    (void)state;
    tgr_band rows[MOST_ROWS], merged[MOST_ROWS];
    for (int trial = 0; trial < TRIALS; trial++) {
        tgr_random random = stream(trial);
        size_t least = 2 + tgr_random_below(&random, 9);
        size_t count = 2 * least + tgr_random_below(&random, MOST_ROWS - 2 * least);
        for (size_t i = 0; i < count; i++)
            rows[i] = (tgr_band){draw_score(&random, trial), 1, 1, 0.5,
                                 i < 2 * least ? (double)(i % 2) : below(&random, 9) == 0};
        assert_true(tgr_sort_bands(rows, count));
        size_t bands = tgr_merge_bands(rows, count, least, true, merged);
        double total = 0;
        for (const tgr_band *band = merged; band < merged + bands; band++) {
            total += band->rows;
            assert_true(band->rows >= (double)least);
            assert_true(band->observed == 0 || band->observed == band->rows);
        }
        assert_near(total, (double)count, 0);
        assert_true(tgr_sort_bands(merged, bands));
        assert_near(tgr_class_pairs(merged, bands).all, tgr_class_pairs(rows, count).all, 0);
    }
}

enum { FEATURES = 4, FOLDS = 5, LEAST = 5 };

/* One quantity, and indicators that are scarce, common and nearly constant. */
static tgr_data draw_site(tgr_random *random, size_t rows, double *values, double *target) {
    const double chance[FEATURES] = {0, 0.06, 0.5, 0.9};
    for (size_t r = 0; r < rows; r++) {
        target[r] = tgr_random_uniform(random) < 0.3;
        for (size_t j = 0; j < FEATURES; j++)
            values[r * FEATURES + j] =
                j == 0 ? tgr_random_normal(random) : tgr_random_uniform(random) < chance[j];
    }
    return (tgr_data){.table = {.rows = rows, .columns = FEATURES, .values = values},
                      .target = target,
                      .classes = 2,
                      .min_count = 1};
}

/* Column 0 stands for the label. A fold of −1 is all rows. */
static size_t count_rows(const tgr_data *data, const int32_t *folds, int32_t fold, size_t column,
                         double value) {
    size_t count = 0;
    for (size_t r = 0; r < data->table.rows; r++)
        count += (fold < 0 || folds[r] == fold) &&
                 (column ? tgr_table_get(&data->table, r * FEATURES + column) : data->target[r]) ==
                     value;
    return count;
}

static void folds_are_even_or_else_private(void **state) {
    (void)state;
    static double values[MOST_ROWS * FEATURES], target[MOST_ROWS];
    int32_t folds[MOST_ROWS];
    size_t used = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        tgr_random random = stream(trial);
        tgr_data data =
            draw_site(&random, 20 + tgr_random_below(&random, MOST_ROWS - 20), values, target);
        tgr_fold_rule rule = {FOLDS, (uint64_t)trial, (size_t)trial, 2};
        bool gathered = true;
        assert_ok(tgr_deal_folds(&data, &rule, folds, &gathered, &error));
        assert_false(gathered);
        for (int32_t fold = 0; fold < FOLDS; fold++)
            for (int label = 0; label < 2; label++)
                assert_near((double)count_rows(&data, folds, fold, 0, label),
                            (double)count_rows(&data, folds, -1, 0, label) / FOLDS, 0.99);
        data.min_count = LEAST;
        assert_ok(tgr_deal_folds(&data, &rule, folds, &gathered, &error));
        for (int32_t fold = 0; fold < FOLDS; fold++) {
            used += count_rows(&data, folds, fold, 0, 0) > 0;
            for (size_t k = 0; k < 2 * (size_t)FEATURES; k++) {
                size_t count = count_rows(&data, folds, fold, k / 2, (double)(k % 2));
                assert_true(count == 0 || count >= LEAST ||
                            count_rows(&data, folds, -1, k / 2, (double)(k % 2)) < LEAST);
            }
        }
    }
    assert_true(used > 3 * (size_t)TRIALS); /* privacy is not bought by giving up the folds */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorting_is_stable_over_all_magnitudes),
                                       cmocka_unit_test(survival_pairs_are_those_of_the_definition),
                                       cmocka_unit_test(every_band_has_enough_rows_of_one_class),
                                       cmocka_unit_test(folds_are_even_or_else_private)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
