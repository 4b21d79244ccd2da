/* Every kernel, on every instruction set and in both precisions, against plain loops. */
#include "check.h"

#include "base/memory.h"
#include "kernel/binned.h"
#include "kernel/kernel.h"
#include "kernel/sum.h"

enum { ROOM = 8192, TRIALS = 60 };

static const tgr_kernels *kernels;
static tgr_random dice;

/* Random numbers, as doubles and in the kernels' precision. */
typedef struct {
    double plain[ROOM], real[ROOM];
} numbers;

static numbers a, b, c, out;

static size_t roll(size_t least, size_t most) {
    return least + tgr_random_below(&dice, most - least + 1);
}

static void randomise(numbers *array) {
    for (size_t j = 0; j < ROOM; j++)
        array->plain[j] = (double)tgr_random_word(&dice) * 0x1p-31 - 1;
    kernels->narrow(array->real, array->plain, ROOM);
    kernels->widen(array->plain, array->real, ROOM);
}

static double tolerance(void) {
    return kernels->precision == TGR_F32 ? 1e-4 : 1e-12;
}

/* `out` must hold what the test computed in out.plain, and be untouched elsewhere. */
static void assert_out(void) {
    static double actual[ROOM];
    kernels->widen(actual, out.real, ROOM);
    for (size_t j = 0; j < ROOM; j++)
        assert_near(actual[j], out.plain[j], tolerance());
}

static void on_every_variant(void **state) {
    static const char *const isas[] = {"baseline", "avx2", "avx512"};
    void (**trial)(void) = *state;
    for (size_t k = 0; k < 2 * TGR_LENGTH(isas); k++) {
        if (tgr_choose_kernels(isas[k / 2], k % 2, &kernels, NULL) != TGR_OK)
            continue;
        dice = tgr_random_stream(k, TGR_RANDOM_PROBE, 0, 0, 0);
        randomise(&a);
        randomise(&b);
        randomise(&c);
        for (int count = 0; count < TRIALS; count++) {
            randomise(&out);
            (*trial)();
            assert_out();
        }
    }
}

static void combine(void) {
    size_t length = roll(1, 150);
    int count = (int)roll(1, 4);
    const numbers *terms[] = {&a, &b, &c, &a};
    const double factor[] = {0.5, -2, 1, 0.25};
    kernels->combine(out.real, (const void *[]){a.real, b.real, c.real, a.real}, factor, count,
                     length);
    for (size_t j = 0; j < length; j++) {
        out.plain[j] = 0;
        for (int k = 0; k < count; k++)
            out.plain[j] += factor[k] * terms[k]->plain[j];
    }
}

static void shrink_and_gate(void) {
    size_t length = roll(1, 150);
    void *second = tgr_real_at(kernels, out.real, length);
    kernels->multiply(out.real, b.real, b.real, length);
    kernels->shrink(out.real, a.real, out.real, 0.5, length);
    kernels->gate(second, a.real, b.real, length);
    for (size_t j = 0; j < length; j++) {
        out.plain[j] =
            copysign(fmax(fabs(a.plain[j]) - b.plain[j] * b.plain[j] / 2, 0), a.plain[j]);
        out.plain[length + j] = b.plain[j] > 0 ? a.plain[j] : 0;
    }
}

static void reductions(void) {
    size_t length = roll(1, 150);
    double dot = 0, largest = 0, plain = 0, weighted = 0, got[2];
    for (size_t j = 0; j < length; j++) {
        dot += a.plain[j] * b.plain[j];
        largest = fmax(largest, fabs(a.plain[j]));
        plain += pow(a.plain[j] - b.plain[j], 2);
        weighted += pow(a.plain[j] - b.plain[j], 2) * c.plain[j];
    }
    kernels->distances(a.real, 1, length, b.real, c.real, &got[0], &got[1]);
    assert_near(kernels->dot(a.real, b.real, length), dot, tolerance());
    assert_near(kernels->largest(a.real, length), largest, 0);
    assert_near(got[0], plain, tolerance());
    assert_near(got[1], weighted, tolerance());
}

static void product(void) {
    size_t m = roll(1, 20), n = roll(1, 140), k = roll(0, 30), start_row = roll(0, 1) * n;
    bool transposed = roll(0, 1);
    tgr_product job = {
        m,         n,   k,        a.real, transposed ? 1 : k, transposed ? m : 1, b.real, n, c.real,
        start_row, 0.5, out.real, n + 3};
    kernels->product(&job);
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++) {
            double sum = 0.5 * c.plain[i * start_row + j];
            for (size_t l = 0; l < k; l++)
                sum += a.plain[i * job.a_row + l * job.a_column] * b.plain[l * n + j];
            out.plain[i * job.c_row + j] = sum;
        }
}

static void mix(void) {
    size_t d = roll(1, 150), begin = roll(0, d - 1), length = roll(1, d - begin);
    char *pages[] = {(char *)a.real, tgr_real_at(kernels, a.real, 2 * d)};
    const size_t first[] = {0, 0, 3, 5, 9};
    const int32_t neighbour[] = {0, 2, 3, 1, 3, 0, 1, 2, 0};
    const double weight[] = {0.25, 0.125, 0.5, 0.375, 0.25, 0.125, 0.25, 0.375, 0.5},
                 self[] = {0, 1, 1.5, 0};
    tgr_mix job = {pages, 1,    d * kernels->size, first,      neighbour, weight, self,
                   0,     NULL, roll(0, 1) * 4096, roll(0, 2), 8};
    size_t area = 3 * length;
    bool kept = roll(0, 1);
    tgr_mix_results results = {
        .addend = b.real, .out = kept ? out.real : NULL, .sum_count = (int)roll(0, 2)};
    for (int n = 0; n < results.sum_count; n++)
        results.sums[n] =
            (tgr_mix_sum){0.5 + n, -0.25, c.real, tgr_real_at(kernels, out.real, (n + 1) * area)};
    kernels->mix(&job, &(tgr_tile){1, 3, begin, length}, &results);
    for (size_t i = 1; i <= 3; i++)
        for (size_t j = 0; j < length; j++) {
            double own = a.plain[i * d + begin + j],
                   sum = self[i] * own + b.plain[(i - 1) * length + j];
            for (size_t link = first[i]; link < first[i + 1]; link++)
                sum += weight[link] * (a.plain[neighbour[link] * d + begin + j] - own);
            size_t at = (i - 1) * length + j;
            if (kept)
                out.plain[at] = sum;
            for (int n = 0; n < results.sum_count; n++)
                out.plain[(n + 1) * area + at] = (0.5 + n) * c.plain[at] - 0.25 * sum;
        }
}

/* Normal number `position`, from Random123's Philox and the C library's functions. */
static double plain_normal(tgr_random stream, uint64_t position) {
    uint64_t counter = position / 128 * 32 + position % 64 / 2;
    stream.counter[0] = (uint32_t)counter;
    stream.counter[1] = (uint32_t)(counter >> 32);
    float uniform[4];
    for (int k = 0; k < 4; k++)
        uniform[k] = ((float)(tgr_random_word(&stream) >> 1) + 0.5F) * 0x1p-31F;
    double radius = sqrt(-2 * log((double)uniform[position % 2]));
    double angle = 2 * M_PI * uniform[2 + position % 2];
    return radius * (position % 128 < 64 ? cos(angle) : sin(angle));
}

static void noise(void) {
    size_t length = roll(1, 400);
    uint64_t position = tgr_random_below(&dice, 1ULL << 40);
    tgr_random stream = tgr_random_stream(roll(0, 1ULL << 50), TGR_RANDOM_NOISE, 0, roll(0, 99), 3);
    double before[400];
    memcpy(before, out.plain, sizeof before);
    kernels->add_noise(out.real, length, 2, &stream, position);
    kernels->widen(out.plain, out.real, length);
    for (size_t j = 0; j < length; j++)
        assert_near(out.plain[j], before[j] + 2 * plain_normal(stream, position + j), 1e-5);
}

static void sums_ignore_order(void) {
    size_t count = roll(2, ROOM);
    double rounder[2], forward[2] = {0}, backward[2] = {0};
    long double exact = 0;
    tgr_sum_rounders(kernels->largest(a.real, count), (double)count, rounder);
    kernels->accumulate(&forward[0], &forward[1], a.real, count, 1, 1, rounder);
    for (size_t i = count; i-- > 0;) {
        kernels->accumulate(&backward[0], &backward[1], tgr_real_at(kernels, a.real, i), 1, 1, 1,
                            rounder);
        exact += a.plain[i];
    }
    assert_memory_equal(forward, backward, sizeof forward);
    assert_near(forward[0] + forward[1], (double)exact, 1e-14);
}

static void logistic_derivatives_keep_their_digits(void) {
    enum { COUNT = 37 };
    double scores[COUNT], target[COUNT], plain[COUNT], derivatives[COUNT];
    double reach = kernels->precision == TGR_F32 ? 39 : (double)roll(1, 299);
    tgr_linear model = {
        .rows.count = COUNT, .target = target, .loss = TGR_KERNEL_LOGISTIC, .weight = 1};
    kernels->fill(target, 0, COUNT);
    tgr_scale(kernels, scores, reach, tgr_real_at(kernels, a.real, roll(0, 999)), COUNT);
    kernels->widen(plain, scores, COUNT);
    kernels->derivatives(&model, scores, NULL);
    kernels->widen(derivatives, scores, COUNT);
    for (size_t k = 0; k < COUNT; k++)
        assert_near(derivatives[k] * (1 + exp(-plain[k])), 1,
                    kernels->precision == TGR_F32 ? 5e-7 : 1e-15);
}

static void linear(void) {
    size_t columns = roll(0, 1) ? roll(1, 4) : roll(5, 50), index[150];
    tgr_linear model = {.rows = {.values = a.real,
                                 .columns = columns,
                                 .index = roll(0, 1) ? index : NULL,
                                 .begin = 3,
                                 .count = roll(1, 147)},
                        .target = b.real,
                        .intercept = roll(0, 1),
                        .loss = TGR_KERNEL_SQUARED,
                        .weight = 0.01};
    for (size_t r = 0; r < TGR_LENGTH(index); r++)
        index[r] = roll(0, 149);
    tgr_summation sum = {.x = c.real, .gradient = out.real, .fresh = roll(0, 1), .l2 = 0.5};
    if (sum.fresh && roll(0, 1)) {
        void *panels = tgr_aligned(kernels->make_panels(&model.rows, NULL), kernels->size);
        kernels->make_panels(&model.rows, panels);
        kernels->panel_linear(&model, panels, &sum);
        free(panels);
    } else {
        kernels->linear(&model, &sum);
    }
    for (size_t j = 0; sum.fresh && j < columns + model.intercept; j++)
        out.plain[j] = j < columns ? 0.5 * c.plain[j] : 0;
    for (size_t r = 0; r < model.rows.count; r++) {
        size_t row = tgr_row_number(&model.rows, r);
        double residual = (model.intercept ? c.plain[columns] : 0) - b.plain[row];
        for (size_t j = 0; j < columns; j++)
            residual += a.plain[row * columns + j] * c.plain[j];
        for (size_t j = 0; j < columns + model.intercept; j++)
            out.plain[j] += 0.01 * residual * (j < columns ? a.plain[row * columns + j] : 1);
    }
}

enum { TABLE_ROWS = 150, MOST_COLUMNS = 50 };

/* Some rows of a dense or sparse table with the values of `a`. `dense` gets the whole table. */
static tgr_rows some_rows(double dense[TABLE_ROWS][MOST_COLUMNS]) {
    static size_t index[TABLE_ROWS];
    static int64_t first[TABLE_ROWS + 1];
    static int32_t column[ROOM];
    bool sparse = roll(0, 1);
    tgr_rows rows = {.values = a.real, .first = sparse ? first : NULL, .begin = 3};
    rows.column = sparse ? column : NULL;
    rows.columns = roll(0, 1) ? roll(1, 4) : roll(5, MOST_COLUMNS);
    rows.index = roll(0, 1) ? index : NULL;
    rows.count = roll(1, TABLE_ROWS - rows.begin);
    for (size_t r = 0, used = 0; r < TABLE_ROWS; r++) {
        index[r] = roll(0, TABLE_ROWS - 1);
        for (size_t j = 0; j < rows.columns; j++) {
            column[used] = (int32_t)j;
            dense[r][j] = !sparse || roll(0, 1) ? a.plain[used++] : 0;
        }
        first[r + 1] = (int64_t)used;
    }
    return rows;
}

static void row_dots(void) {
    static double dense[TABLE_ROWS][MOST_COLUMNS];
    tgr_rows rows = some_rows(dense);
    kernels->row_dots(&rows, b.real, 0.25, out.real);
    for (size_t r = 0; r < rows.count; r++) {
        out.plain[r] = 0.25;
        for (size_t j = 0; j < rows.columns; j++)
            out.plain[r] += dense[tgr_row_number(&rows, r)][j] * b.plain[j];
    }
}

static void add_rows(void) {
    static double dense[TABLE_ROWS][MOST_COLUMNS];
    double coefficients[TABLE_ROWS + 1];
    tgr_rows rows = some_rows(dense);
    kernels->fill(coefficients, NAN, TABLE_ROWS + 1);
    kernels->narrow(coefficients, b.plain, rows.count);
    kernels->add_rows(&rows, coefficients, out.real);
    for (size_t r = 0; r < rows.count; r++)
        for (size_t j = 0; j < rows.columns; j++)
            out.plain[j] += dense[tgr_row_number(&rows, r)][j] * b.plain[r];
}

enum { TERMS = 64, ENTRIES = 19 };

/* Deposits every `stride`-th vector, going round until all are in. `stride` is odd. */
/* Takes the terms `stride` apart, in batches of random sizes. */
static void binned_sum(double terms[TERMS][ENTRIES], size_t stride, double total[ENTRIES]) {
    double batch[TERMS][ENTRIES];
    tgr_binned sum[ENTRIES];
    for (size_t k = 0; k < TERMS; k++)
        memcpy(batch[k], terms[k * stride % TERMS], sizeof batch[k]);
    for (size_t done = 0, count = 0; done < TERMS; done += count) {
        count = roll(0, 1) ? TERMS - done : roll(1, TERMS - done);
        kernels->deposit(&(tgr_deposit){.terms = batch[done],
                                        .count = count,
                                        .stride = ENTRIES,
                                        .length = ENTRIES,
                                        .before = done ? sum : NULL,
                                        .after = done + count < TERMS ? sum : NULL,
                                        .values = total});
    }
    assert_memory_equal(batch, (double[TERMS][ENTRIES]){{0}}, sizeof batch);
}

static void binned_sums_ignore_order_and_grouping(void) {
    double terms[TERMS][ENTRIES], total[ENTRIES], other[ENTRIES];
    tgr_binned halves[2][ENTRIES] = {0};
    int centre = (int)roll(0, 1700) - 900, spread = (int)roll(0, 150);
    for (size_t k = 0; k < TERMS; k++) {
        for (size_t j = 0; j < ENTRIES; j++)
            terms[k][j] = ldexp(tgr_random_normal(&dice), centre + (int)roll(0, spread));
        tgr_binned *half = halves[roll(0, 1)];
        kernels->deposit(&(tgr_deposit){.terms = memcpy(other, terms[k], sizeof other),
                                        .count = 1,
                                        .length = ENTRIES,
                                        .before = half,
                                        .after = half});
    }
    binned_sum(terms, 1, total);
    binned_sum(terms, 2 * roll(1, TERMS / 2 - 1) + 1, other);
    assert_memory_equal(total, other, sizeof total);
    for (size_t j = 0; j < ENTRIES; j++) /* as ranks merge theirs */
        other[j] = tgr_binned_value(tgr_binned_add(halves[0][j], halves[1][j]));
    assert_memory_equal(total, other, sizeof total);
}

/* Whole numbers below 2⁵⁷ that cancel in pairs, but for a few units. Plain addition loses those. */
static void binned_sums_keep_what_cancellation_leaves(void) {
    double terms[TERMS][ENTRIES], total[ENTRIES], left[ENTRIES] = {0};
    double unit = ldexp(1, (int)roll(0, 1600) - 800);
    for (size_t j = 0; j < ENTRIES; j++)
        for (size_t k = 0; k < TERMS; k += 4) {
            terms[k][j] = unit * (double)roll(0, UINT64_C(1) << 57);
            terms[k + 2][j] = -terms[k][j];
            left[j] += terms[k + 1][j] = unit * (double)roll(0, 9);
            left[j] += terms[k + 3][j] = -unit * (double)roll(0, 9);
        }
    binned_sum(terms, 1, total);
    for (size_t j = 0; j < ENTRIES; j++)
        assert_near(total[j], left[j], 0);
}

static void huge_margins_stay_finite(void) {
    double scores[4], target[2], loss = 0;
    _Alignas(TGR_CACHE_LINE) char scratch[2 * TGR_CACHE_LINE];
    tgr_linear model = {
        .rows.count = 2, .target = target, .loss = TGR_KERNEL_LOGISTIC, .weight = 1};
    kernels->narrow(target, (double[]){0, 0}, 2);
    kernels->narrow(scores, (double[]){1000, -1000}, 2);
    kernels->derivatives(&model, scores, &loss);
    assert_near(loss, 1000, 0);
    memcpy(out.real, scores, 2 * kernels->size);
    kernels->narrow(scores, (double[]){-1000, 1000, 1000, -1000}, 4);
    kernels->softmax_derivatives(&model, 2, scores, scratch, &loss);
    assert_near(loss, 3000, 1e-9);
    memcpy(tgr_real_at(kernels, out.real, 2), scores, 4 * kernels->size);
    memcpy(out.plain, (double[]){1, 0, -1, 1, 0, 0}, 6 * sizeof(double));
}

#define TRIAL(function)                                                                            \
    {                                                                                              \
        .name = #function, .test_func = on_every_variant, .initial_state = &(void (*)(void)) {     \
            function                                                                               \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(combine),
        TRIAL(shrink_and_gate),
        TRIAL(reductions),
        TRIAL(product),
        TRIAL(mix),
        TRIAL(linear),
        TRIAL(row_dots),
        TRIAL(add_rows),
        TRIAL(noise),
        TRIAL(sums_ignore_order),
        TRIAL(binned_sums_ignore_order_and_grouping),
        TRIAL(binned_sums_keep_what_cancellation_leaves),
        TRIAL(logistic_derivatives_keep_their_digits),
        TRIAL(huge_margins_stay_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
