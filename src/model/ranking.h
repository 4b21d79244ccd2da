/* Rows in the order of their scores, and the curves that follow from that order. */
#ifndef TGR_MODEL_RANKING_H
#define TGR_MODEL_RANKING_H

#include "trackgrad/evaluation.h"

/* One row, or several that stand in for it at their mean score. */
typedef struct {
    double score, rows, weight;
    double predicted, observed; /* sums of weight × the prediction, and of weight × the label */
} tgr_band;

/* Sorts by score, and keeps the order of equal ones. Returns false if memory is short. */
bool tgr_sort_bands(tgr_band *bands, size_t count);

/* The bands in all calls below are sorted. */

/* Weighted pairs of rows, and those of them that the scores put in the right order. A tie of scores
 * counts as half. */
typedef struct {
    double all, concordant;
} tgr_pairs;

/* For labels of 0 and 1: the pairs that have one of each. */
tgr_pairs tgr_class_pairs(const tgr_band *bands, size_t count);

/* For those labels, if both occur: writes at most TGR_MOST_ROC_POINTS, and returns how many. */
enum { TGR_MOST_ROC_POINTS = 402 };
size_t tgr_roc_curve(const tgr_band *bands, size_t count, tgr_roc_point *points);

/* Fills in the calibration, with bins of about equal size that do not part equal scores. */
void tgr_calibrate(const tgr_band *bands, size_t count, size_t min_count, tgr_scores *scores);

/* Merges single rows into bands of at least `min_count`, and returns how many are left. With
 * `by_class`, no band mixes the labels 0 and 1, and each label must have no rows or enough. The
 * result is not sorted. `merged` has room for `count`. */
size_t tgr_merge_bands(const tgr_band *rows, size_t count, size_t min_count, bool by_class,
                       tgr_band *merged);

#endif
