/* Means of powers of the features and the targets. */
#include "risk/moments.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/exponent.h"
#include "base/memory.h"

/* A spread of this many units in the last place of the mean, or less, is rounding. */
static const double ROUNDING_UNITS = 4;

/* Incomes and counts stay within a million times their geometric mean. */
enum { ORDINARY_BITS = 20 };

/* The targets' sums: two powers, and the exponents and the weight of those that are not 0. */
enum { TARGET_SUMS = 4 };

static void add_target(double target, double centre, double weight, double *sum) {
    double u = target - centre;
    int exponent = tgr_exponent_of(target);
    double counted = exponent == TGR_NO_EXPONENT ? 0 : weight;
    sum[0] += weight * u;
    sum[1] += weight * u * u;
    sum[2] += counted * exponent;
    sum[3] += counted;
}

static void add_dense_row(const double *restrict a, const double *restrict centre, size_t d,
                          double weight, int powers, double *restrict sum) {
    for (size_t j = 0; j < d; j++) {
        double u = a[j] - centre[j];
        sum[j] += weight * u;
        sum[d + j] += weight * u * u;
    }
    for (size_t j = 0; powers == 4 && j < d; j++) {
        double u = a[j] - centre[j];
        sum[2 * d + j] += weight * u * u * u;
        sum[3 * d + j] += weight * (u * u) * (u * u);
    }
}

static void add_moments(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_moment_job *job = context;
    const tgr_rows *rows = &chunk->model.rows;
    const double *values = rows->values, *target = chunk->model.target;
    size_t d = rows->columns;
    double weights[TGR_LAYER_ROWS], *rest = sum + job->powers * d;
    if (job->weigh)
        job->weigh(job->context, chunk, weights);
    for (size_t r = 0; r < rows->count; r++) {
        double weight = tgr_row_weight(chunk, r) * (job->weigh ? weights[r] : 1);
        if (!rows->first)
            add_dense_row(values + r * d, job->centre, d, weight, job->powers, sum);
        for (int64_t e = rows->first ? rows->first[r] : 0; rows->first && e < rows->first[r + 1];
             e++) {
            size_t j = (size_t)rows->column[e];
            double u = values[e] - job->centre[j], first = weight * u, second = first * u;
            sum[j] += first;
            sum[d + j] += second;
            if (job->powers == 4) {
                sum[2 * d + j] += second * u;
                sum[3 * d + j] += second * u * u;
            }
        }
        rest[0] += weight;
        if (job->with_targets)
            add_target(target[r], job->target_centre, weight, rest + 1);
    }
}

tgr_row_job tgr_moment_rows(const tgr_risk *risk, const tgr_moment_job *job, double *moments) {
    size_t d = risk->table.columns;
    size_t length = job->powers * d + 1 + (job->with_targets ? TARGET_SUMS : 0);
    return (tgr_row_job){.length = length,
                         .by_feature = {job->powers, 1, d},
                         .context = job,
                         .add = add_moments,
                         .total = moments};
}

tgr_status tgr_column_moments(tgr_row_sums *sums, const tgr_moment_job *job, double *moments,
                              tgr_error *error) {
    tgr_row_job rows = tgr_moment_rows(sums->risk, job, moments);
    return tgr_sum_rows(sums, &rows, moments, error);
}

/* In whole numbers, which the compiler turns into vectors. `space` has room for 3 per feature. */
static void add_dense_exponents(const double *highest, const tgr_rows *rows, int32_t *space,
                                double *sum) {
    size_t d = rows->columns;
    int32_t *restrict total = space, *restrict count = space + d, *restrict most = space + 2 * d;
    for (size_t j = 0; j < d; j++) {
        total[j] = count[j] = 0;
        most[j] = highest ? (int32_t)highest[j] : INT32_MAX;
        most[j] -= highest && most[j] > highest[j]; /* rounds down */
    }
    for (size_t r = 0; r < rows->count; r++) {
        const double *restrict a = (const double *)rows->values + r * d;
        for (size_t j = 0; j < d; j++) {
            int32_t exponent = tgr_exponent_of(a[j]);
            int32_t counts = (exponent != TGR_NO_EXPONENT) & (exponent <= most[j]);
            total[j] += exponent & -counts;
            count[j] += counts;
        }
    }
    for (size_t j = 0; j < 2 * d; j++)
        sum[j] += space[j];
}

/* The sum is each feature's exponents, and then their count, over the entries that are not 0. The
 * context, unless NULL, is each feature's highest exponent that counts. */
static void add_exponents(const void *context, const tgr_chunk *chunk, double *sum) {
    const double *highest = context;
    const tgr_rows *rows = &chunk->model.rows;
    if (!rows->first) {
        add_dense_exponents(highest, rows, (int32_t *)chunk->worker->scratch, sum);
        return;
    }
    for (int64_t e = rows->first[0]; e < rows->first[rows->count]; e++) {
        size_t j = (size_t)rows->column[e];
        int exponent = tgr_exponent_of(((const double *)rows->values)[e]);
        bool counts = exponent != TGR_NO_EXPONENT && (!highest || exponent <= highest[j]);
        sum[j] += counts ? exponent : 0;
        sum[rows->columns + j] += counts;
    }
}

/* Replaces the first half of a pass's sum by each feature's mean exponent. */
static void take_means(double *found, size_t d) {
    for (size_t j = 0; j < d; j++)
        found[j] /= fmax(found[d + j], 1);
}

/* Many fill values raise the mean exponent, so the second pass takes it again over the entries
 * below it. */
tgr_status tgr_scaling_prepare_ceilings(tgr_row_sums *sums, tgr_scaling *scaling,
                                        tgr_error *error) {
    tgr_group *group = sums->risk->base.host.group;
    size_t d = sums->risk->table.columns;
    int pass = scaling->exponent_passes;
    if (pass == 2)
        return TGR_OK;
    if (pass == 0) {
        scaling->exponents = tgr_aligned(3 * d, sizeof(double));
        TGR_TRY(tgr_group_allocated(group, scaling->exponents, error));
    } else {
        TGR_TRY(tgr_group_finish_sums(group, error));
        take_means(scaling->exponents, d);
    }
    tgr_row_job job = {.length = 2 * d,
                       .by_feature = {2, 1, d},
                       .scratch = sums->risk->table.first ? 0 : 2 * d,
                       .context = pass == 0 ? NULL : scaling->exponents,
                       .add = add_exponents,
                       .later = true};
    scaling->exponent_passes++;
    return tgr_sum_rows(sums, &job, scaling->exponents + pass * d, error);
}

tgr_status tgr_scaling_find_ceilings(tgr_row_sums *sums, tgr_scaling *scaling, tgr_error *error) {
    if (scaling->ceiling)
        return TGR_OK;
    while (scaling->exponent_passes < 2)
        TGR_TRY(tgr_scaling_prepare_ceilings(sums, scaling, error));
    TGR_TRY(tgr_group_finish_sums(sums->risk->base.host.group, error));
    size_t d = sums->risk->table.columns;
    double *all = scaling->ceiling = scaling->exponents, *lower = all + d;
    take_means(lower, d);
    /* The entries below the mean may be mere rounding, so they lower it no further than to 2⁰. */
    for (size_t j = 0; j < d; j++)
        all[j] = ldexp(1, (int)fmin(all[j], fmax(lower[j], 0)) + ORDINARY_BITS);
    return TGR_OK;
}

void tgr_scaling_release(tgr_scaling *scaling) {
    free(scaling->mean); /* and with it the other doubles */
    free(scaling->gapless);
    free(scaling->exponents); /* which became `ceiling` */
    *scaling = (tgr_scaling){.wary = scaling->wary};
}

/* From the first two moments about a centre. Returns whether most digits of the variance cancelled,
 * so that it must be measured again about the mean. */
static bool resolve(double centre, double first, double second, double *mean, double *variance) {
    const double least_share = 1e-6; /* of the second moment, which leaves the variance 10 digits */
    *mean = centre + first;
    *variance = second - first * first;
    bool cancelled = *variance < least_share * second;
    if (*variance <= pow(ROUNDING_UNITS * DBL_EPSILON * *mean, 2))
        *variance = 0;
    return cancelled;
}

/* Only whether a rank has a gap leaves it, since a count could describe one row. */
static tgr_status find_gapless(const tgr_risk *risk, tgr_scaling *scaling, double *counts,
                               tgr_error *error) {
    const tgr_table *table = &risk->table;
    size_t d = table->columns, rows = tgr_risk_local_rows(risk), words = (d + 63) / 64;
    uint64_t *gaps = tgr_zeros(words, sizeof *gaps);
    if (!gaps)
        return tgr_no_memory(error);
    tgr_status status = TGR_OK;
    if (table->first) {
        memset(counts, 0, d * sizeof(double));
        for (size_t r = 0; r < rows; r++) {
            size_t row = risk->index ? risk->index[r] : r;
            for (int64_t e = table->first[row]; e < table->first[row + 1]; e++)
                counts[table->column[e]]++;
        }
        for (size_t j = 0; j < d; j++)
            gaps[j / 64] |= (uint64_t)(counts[j] < (double)rows) << j % 64;
        tgr_count_sums(&risk->base.host, 1, (double)words);
        tgr_study_subject(risk->base.host.group, "Which features are 0 in some row");
        status = tgr_group_union(risk->base.host.group, gaps, d, error);
    }
    for (size_t j = 0; j < d; j++)
        scaling->gapless[j] = !(gaps[j / 64] >> j % 64 & 1);
    free(gaps);
    return status;
}

static tgr_status measure(tgr_row_sums *sums, tgr_scaling *scaling, double *moments,
                          tgr_error *error) {
    const tgr_risk *risk = sums->risk;
    size_t d = risk->table.columns;
    double *centre = scaling->centre, *rest = moments + 2 * d;
    tgr_moment_job job = {.centre = centre, .powers = 2, .with_targets = true};
    TGR_TRY(find_gapless(risk, scaling, moments, error));
    bool again = true;
    for (int pass = 0; again && pass < 2; pass++) {
        TGR_TRY(tgr_column_moments(sums, &job, moments, error));
        again = resolve(job.target_centre, rest[1] / rest[0], rest[2] / rest[0],
                        &scaling->target_mean, &scaling->target_variance);
        job.target_centre = scaling->target_mean;
        for (size_t j = 0; j < d; j++) {
            if (!isfinite(moments[d + j]))
                return tgr_fail(error, TGR_INVALID, "feature %zu is too large to square", j + 1);
            again |= resolve(centre[j], moments[j] / rest[0], moments[d + j] / rest[0],
                             &scaling->mean[j], &scaling->variance[j]);
            centre[j] = scaling->gapless[j] ? scaling->mean[j] : 0;
        }
    }
    scaling->target_size = rest[4] > 0 ? exp2(rest[3] / rest[4]) : 0;
    for (size_t j = 0; j < d; j++)
        if (!tgr_shape_absorbs_shifts(&risk->spec.shape) ||
            (scaling->wary && centre[j] * centre[j] <= scaling->variance[j]))
            centre[j] = 0;
    return TGR_OK;
}

tgr_status tgr_scaling_measure(tgr_row_sums *sums, tgr_scaling *scaling, tgr_error *error) {
    size_t d = sums->risk->table.columns;
    tgr_scaling_release(scaling);
    scaling->mean = tgr_zeros(3 * d, sizeof(double));
    scaling->gapless = tgr_zeros(d, sizeof(bool));
    double *moments = tgr_aligned(2 * d + 1 + TARGET_SUMS, sizeof(double));
    tgr_status status = tgr_group_allocated(sums->risk->base.host.group,
                                            scaling->mean && scaling->gapless && moments, error);
    if (status == TGR_OK) {
        scaling->variance = scaling->mean + d;
        scaling->centre = scaling->mean + 2 * d;
        status = measure(sums, scaling, moments, error);
    }
    free(moments);
    return status;
}
