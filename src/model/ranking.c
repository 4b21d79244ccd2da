/* Rows in the order of their scores. */
#include "model/ranking.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sort.h"

/* So many bands of each class place a pooled AUC to about 1e-5. A calibration needs fewer. */
enum { MOST_CLASS_BANDS = 256, MOST_VALUE_BANDS = 4 * TGR_CALIBRATION_BINS };

/* A band falls into one bin whole, so a bin of few bands would show their edges and not the model.
 */
enum { LEAST_BANDS_IN_BIN = 10 };

bool tgr_sort_bands(tgr_band *bands, size_t count) {
    size_t *order = tgr_sorted_order(&bands->score, count, sizeof *bands / sizeof(double));
    tgr_band *sorted = order ? tgr_aligned(count, sizeof *sorted) : NULL;
    for (size_t i = 0; sorted && i < count; i++)
        sorted[i] = bands[order[i]];
    bool done = sorted != NULL;
    if (done)
        memcpy(bands, sorted, count * sizeof *bands);
    free(order);
    free(sorted);
    return done;
}

static void add_band(tgr_band *sum, const tgr_band *band) {
    sum->rows += band->rows;
    sum->weight += band->weight;
    sum->predicted += band->predicted;
    sum->observed += band->observed;
}

/* The sum of the bands from `*at` on that have the same score. Moves `*at` past them. */
static tgr_band take_ties(const tgr_band *bands, size_t count, size_t *at) {
    tgr_band sum = bands[(*at)++];
    while (*at < count && bands[*at].score == sum.score)
        add_band(&sum, &bands[(*at)++]);
    return sum;
}

static tgr_band total_of(const tgr_band *bands, size_t count) {
    tgr_band total = {0};
    for (size_t i = 0; i < count; i++)
        add_band(&total, &bands[i]);
    return total;
}

tgr_pairs tgr_class_pairs(const tgr_band *bands, size_t count) {
    double positives = 0, negatives = 0, concordant = 0;
    for (size_t at = 0; at < count;) {
        tgr_band tied = take_ties(bands, count, &at);
        concordant += tied.observed * (negatives + (tied.weight - tied.observed) / 2);
        positives += tied.observed;
        negatives += tied.weight - tied.observed;
    }
    return (tgr_pairs){positives * negatives, concordant};
}

/* The curve runs from (1, 1) to (0, 0) as the threshold rises, and the two rates fall by 2 in all.
 * A point is kept once they have fallen by a further stride. */
size_t tgr_roc_curve(const tgr_band *bands, size_t count, tgr_roc_point *points) {
    const double stride = 2.0 / (TGR_MOST_ROC_POINTS - 3);
    tgr_band total = total_of(bands, count), below = {0};
    tgr_roc_point last = points[0] = (tgr_roc_point){1, 1};
    size_t kept = 1;
    for (size_t at = 0;;) {
        tgr_band tied = take_ties(bands, count, &at);
        if (at == count)
            break;
        add_band(&below, &tied);
        tgr_roc_point next = {
            fmax(1 - (below.weight - below.observed) / (total.weight - total.observed), 0),
            fmax(1 - below.observed / total.observed, 0)};
        if (last.false_positive_rate + last.true_positive_rate - stride >=
            next.false_positive_rate + next.true_positive_rate)
            points[kept++] = last = next;
    }
    points[kept++] = (tgr_roc_point){0, 0};
    return kept;
}

static void close_bin(tgr_band *sum, tgr_scores *scores) {
    if (sum->rows > 0)
        scores->calibration[scores->calibration_count++] = (tgr_calibration_bin){
            (size_t)sum->rows, sum->predicted / sum->weight, sum->observed / sum->weight};
    *sum = (tgr_band){0};
}

/* Bin b of B ends at the quantile b/B, which is at row b (rows − 1)/B, counting from 0. */
void tgr_calibrate(const tgr_band *bands, size_t count, size_t min_count, tgr_scores *scores) {
    size_t rows = (size_t)total_of(bands, count).rows, bin = 1;
    size_t bins = TGR_MAX(TGR_MIN(rows / min_count / LEAST_BANDS_IN_BIN, TGR_CALIBRATION_BINS), 1);
    tgr_band sum = {0};
    scores->calibration_count = 0;
    for (size_t at = 0, before = 0; at < count;) {
        tgr_band tied = take_ties(bands, count, &at);
        for (; before * bins > bin * (rows - 1); bin++)
            close_bin(&sum, scores);
        add_band(&sum, &tied);
        before += (size_t)tied.rows;
    }
    close_bin(&sum, scores);
}

typedef enum { NEGATIVES, POSITIVES, ALL_ROWS } selection;

static bool is_selected(const tgr_band *row, selection which) {
    return which == ALL_ROWS || (row->observed > 0) == (which == POSITIVES);
}

/* Rows with equal scores stay together, so that a tie with another site's rows stays a tie. */
static size_t merge_selected(const tgr_band *rows, size_t count, size_t min_count, selection which,
                             tgr_band *merged) {
    size_t left = 0, made = 0;
    for (size_t i = 0; i < count; i++)
        left += is_selected(&rows[i], which);
    size_t size =
        TGR_MAX(min_count, left / (which == ALL_ROWS ? MOST_VALUE_BANDS : MOST_CLASS_BANDS));
    double last_score = NAN;
    for (const tgr_band *row = rows; row < rows + count; row++) {
        if (!is_selected(row, which))
            continue;
        if (made == 0 || (merged[made - 1].rows >= (double)size && row->score != last_score &&
                          left >= min_count))
            merged[made++] = (tgr_band){.score = row->score};
        tgr_band *band = &merged[made - 1];
        add_band(band, row);
        band->score += (row->score - band->score) * row->weight / band->weight; /* a running mean */
        last_score = row->score;
        left--;
    }
    return made;
}

size_t tgr_merge_bands(const tgr_band *rows, size_t count, size_t min_count, bool by_class,
                       tgr_band *merged) {
    if (!by_class)
        return merge_selected(rows, count, min_count, ALL_ROWS, merged);
    size_t made = merge_selected(rows, count, min_count, NEGATIVES, merged);
    return made + merge_selected(rows, count, min_count, POSITIVES, merged + made);
}
