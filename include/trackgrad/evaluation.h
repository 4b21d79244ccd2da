/* How well a model predicts rows with labels, and what a run finds out about its model.
 * docs/evaluation.md defines each score. */
#ifndef TRACKGRAD_EVALUATION_H
#define TRACKGRAD_EVALUATION_H

#include "trackgrad/model.h"
#include "trackgrad/train.h"

enum { TGR_CALIBRATION_BINS = 10 };

/* Rows with similar predictions: their mean prediction, and their mean label. */
typedef struct {
    size_t rows;
    double predicted, observed;
} tgr_calibration_bin;

/* A score is NaN if it does not apply to the model, if the rows leave it undefined, or if the
 * option `min-count` withholds it. Means are weighted by the rows' weights. */
typedef struct {
    const char *site; /* NULL for all rows */
    size_t rows;
    double filled_cells;
    double events; /* the rows of the second class or with an event, or the sum of the counts */
    double accuracy, auc, log_loss, brier, rmse, deviance, concordance;
    double predicted, observed; /* the means */
    size_t calibration_count;
    tgr_calibration_bin calibration[TGR_CALIBRATION_BINS];
} tgr_scores;

typedef struct {
    double false_positive_rate, true_positive_rate;
} tgr_roc_point;

/* Later versions add fields only at the end. */
typedef struct {
    tgr_scores overall;
    const tgr_scores *sites; /* of all ranks, in order; rows without sites are one site */
    size_t site_count;
    const tgr_roc_point *roc; /* of two classes, thinned to a few hundred points */
    size_t roc_count;
    const char *const *notes;
    size_t note_count;
} tgr_evaluation;

/* Scores a model on `count` data sets, each of which is a site or holds several. Make them under
 * the model's encoding, with tgr_data_read_test or tgr_data_from_arrays_like, and give the group
 * that they were made with. Every rank gets the same result. Uses the option `threads`; `options`
 * and `group` may be NULL. Collective. */
TGR_API tgr_status tgr_model_evaluate(const tgr_model *model, tgr_data *const *data, size_t count,
                                      const tgr_options *options, struct tgr_group *group,
                                      tgr_evaluation **evaluation, tgr_error *error);

/* NULL is fine. */
TGR_API void tgr_evaluation_free(tgr_evaluation *evaluation);

/* What `trackgrad evaluate --json` prints, for tgr_text_free. */
TGR_API tgr_status tgr_evaluation_to_json(const tgr_evaluation *evaluation, char **json,
                                          tgr_error *error);

/* What the three calls below return is valid as long as the run is. */

/* The scores on the test set. NULL without one, before the run has ended, or if it diverged. */
TGR_API const tgr_evaluation *tgr_run_test_scores(const tgr_run *run);

typedef struct {
    double penalty;
    double loss, std_error; /* the mean over the held-out rows, and its error from fold to fold */
} tgr_path_point;

typedef struct {
    const char *option;         /* "l2" or "l1" */
    size_t folds;               /* that held rows */
    const tgr_path_point *path; /* from the largest penalty down */
    size_t count, chosen;
} tgr_cross_validation;

/* How the option `l2` or `l1` was chosen; NULL unless one of them is "cv". */
TGR_API const tgr_cross_validation *tgr_run_cross_validation(const tgr_run *run);

typedef struct {
    const char *term;
    const char *label; /* the class whose score it moves, if there are more than two; else NULL */
    double estimate;
    double deviation; /* the feature's standard deviation; NaN if the run did not measure it */
} tgr_ranked_term;

enum { TGR_MOST_RANKED_TERMS = 20 };

/* The coefficients of a linear model that are not 0, by falling |estimate| × deviation. There are
 * none before the run has ended, or if it diverged. */
TGR_API const tgr_ranked_term *tgr_run_largest_terms(const tgr_run *run, size_t *count);

#endif
