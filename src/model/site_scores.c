/* One site's sums and bands. */
#include "model/site_scores.h"

#include <math.h>
#include <string.h>

#include "base/argmax.h"
#include "base/memory.h"
#include "model/concordance.h"

tgr_score_kind tgr_score_kind_of(const tgr_shape *shape, size_t classes) {
    if (classes > 0)
        return classes == 2 ? TGR_SCORE_TWO_CLASSES : TGR_SCORE_MANY_CLASSES;
    if (shape->loss->stratified)
        return TGR_SCORE_SURVIVAL;
    return shape->loss->counts_events ? TGR_SCORE_COUNTS : TGR_SCORE_VALUES;
}

static double weight_of(const tgr_site_rows *site, size_t row) {
    return site->data->weight ? site->data->weight[row] : 1;
}

static bool is_rare(const tgr_site_rows *site, size_t rows) {
    return rows > 0 && rows < site->data->min_count;
}

static size_t count_label(const tgr_site_rows *site, double label) {
    size_t count = 0;
    for (size_t i = 0; i < site->count; i++)
        count += site->data->target[site->rows[i]] == label;
    return count;
}

/* Whether so few rows are of that class, or not of it, that nothing may be said of them apart. A
 * sum of counts or values describes only the rows in which they are not 0. */
static bool sets_few_apart(const tgr_site_rows *site, size_t class) {
    if (site->data->min_count <= 1)
        return false;
    if (site->data->classes == 0)
        return is_rare(site, site->count - count_label(site, 0));
    size_t count = count_label(site, (double)class);
    return is_rare(site, count) || is_rare(site, site->count - count);
}

static double log_mean_count(const tgr_site_rows *site, size_t row) {
    return site->scores[row] + (site->data->exposure ? log(site->data->exposure[row]) : 0);
}

/* The expected label, or the probability of a class. */
static double prediction_of(const tgr_site_rows *site, size_t row, size_t class) {
    if (site->probabilities)
        return site->probabilities[row * site->data->classes + class];
    return site->kind == TGR_SCORE_COUNTS ? exp(log_mean_count(site, row)) : site->scores[row];
}

/* −log p_y = z_top − z_y − log p_top, which holds its digits where p_y underflows. */
static void add_class(const tgr_site_rows *site, size_t row, tgr_site_sums *sums) {
    const double *own = site->scores + row * site->outputs, margin[] = {0, *own};
    const double *z = site->outputs == 1 ? margin : own;
    size_t label = (size_t)site->data->target[row], top = tgr_argmax(z, TGR_MAX(site->outputs, 2));
    double weight = weight_of(site, row);
    sums->correct += weight * (top == label);
    sums->log_loss += weight * (z[top] - z[label] - log(prediction_of(site, row, top)));
}

static void add_value(const tgr_site_rows *site, size_t row, tgr_site_sums *sums) {
    double weight = weight_of(site, row), y = site->data->target[row];
    double mean = prediction_of(site, row, 1);
    sums->events += y;
    sums->squared_error += weight * (y - mean) * (y - mean);
    sums->predicted += weight * mean;
    sums->observed += weight * y;
    if (site->kind == TGR_SCORE_COUNTS) /* 2 (y log(y/μ) − y + μ) */
        sums->deviance +=
            2 * weight * ((y > 0 ? y * (log(y) - log_mean_count(site, row)) : 0) - y + mean);
}

static bool add_survival(const tgr_site_rows *site, tgr_site_sums *sums) {
    size_t events = count_label(site, 1);
    if (is_rare(site, events))
        return true;
    sums->events = (double)events;
    tgr_survival_row *rows = tgr_aligned(site->count, sizeof *rows);
    for (size_t i = 0; rows && i < site->count; i++) {
        size_t row = site->rows[i];
        rows[i] = (tgr_survival_row){site->scores[row], site->data->time[row],
                                     site->data->target[row], weight_of(site, row)};
    }
    bool done = rows && tgr_survival_pairs(rows, site->count, &sums->pairs);
    free(rows);
    return done;
}

bool tgr_sum_site(const tgr_site_rows *site, tgr_site_sums *sums) {
    bool classes = site->data->classes > 0;
    bool values = site->kind != TGR_SCORE_MANY_CLASSES && site->kind != TGR_SCORE_SURVIVAL;
    *sums = (tgr_site_sums){.rows = (double)site->count, .filled_cells = site->facts->filled_cells};
    for (size_t i = 0; i < site->count; i++) {
        sums->weight += weight_of(site, site->rows[i]);
        if (classes)
            add_class(site, site->rows[i], sums);
        if (values)
            add_value(site, site->rows[i], sums);
    }
    if (!classes)
        sums->correct = sums->log_loss = NAN;
    if (!values)
        sums->events = sums->squared_error = sums->predicted = sums->observed = NAN;
    if (site->kind != TGR_SCORE_COUNTS)
        sums->deviance = NAN;
    if (site->kind == TGR_SCORE_VALUES)
        sums->events = NAN;
    if (values && sets_few_apart(site, 1))
        sums->events = sums->observed = NAN;
    return site->kind != TGR_SCORE_SURVIVAL || add_survival(site, sums);
}

/* Two classes are ranked by the score itself, which keeps apart rows whose probabilities round
 * to 1. */
static tgr_band band_of(const tgr_site_rows *site, size_t row, size_t class) {
    double weight = weight_of(site, row), prediction = prediction_of(site, row, class);
    double label = site->data->target[row];
    bool margin = site->probabilities && site->outputs == 1;
    return (tgr_band){.score = margin ? site->scores[row] : prediction,
                      .rows = 1,
                      .weight = weight,
                      .predicted = weight * prediction,
                      .observed = weight * (site->probabilities ? label == (double)class : label)};
}

static bool hide_rows(const tgr_site_rows *site, tgr_band *bands, tgr_site_ranking *ranking) {
    tgr_band *merged = tgr_aligned(site->count, sizeof *merged);
    if (!merged)
        return false;
    bool by_class = site->probabilities != NULL;
    ranking->band_count =
        tgr_merge_bands(bands, site->count, site->data->min_count, by_class, merged);
    memcpy(bands, merged, ranking->band_count * sizeof *bands);
    free(merged);
    if (!tgr_sort_bands(bands, ranking->band_count))
        return false;
    if (by_class)
        ranking->lost =
            ranking->pairs.concordant - tgr_class_pairs(bands, ranking->band_count).concordant;
    return true;
}

bool tgr_rank_site(const tgr_site_rows *site, size_t class, tgr_band *bands,
                   tgr_site_ranking *ranking) {
    memset(ranking, 0, sizeof *ranking); /* its padding is sent too */
    /* If one class is rare, the other's bands are withheld too. Subtracted from the site's sums,
     * they would reveal the rare rows. */
    ranking->withheld = sets_few_apart(site, class);
    if (ranking->withheld)
        return true;
    for (size_t i = 0; i < site->count; i++)
        bands[i] = band_of(site, site->rows[i], class);
    ranking->band_count = site->count;
    if (!tgr_sort_bands(bands, site->count))
        return false;
    if (site->probabilities)
        ranking->pairs = tgr_class_pairs(bands, site->count);
    return site->data->min_count <= 1 || hide_rows(site, bands, ranking);
}
