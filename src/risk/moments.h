/* Means of powers of the features and the targets, over all rows. All calls are collective. */
#ifndef TGR_RISK_MOMENTS_H
#define TGR_RISK_MOMENTS_H

#include "risk/row_sums.h"

/* Writes a weight for each row of a chunk, which multiplies the row's own. */
typedef void tgr_row_weights(const void *context, const tgr_chunk *chunk, double *weights);

/* The features' scales. Each array has an entry per feature. */
typedef struct {
    double *mean, *variance; /* a variance that is only rounding is given as 0 */
    bool *gapless;           /* every row stores a value, as in a dense table */

    /* What sums of products take off a feature first, so that they do not cancel: its mean, if the
     * model absorbs shifts and the feature is gapless; otherwise 0. */
    double *centre;

    /* Set by the caller: do not centre a feature whose mean is within a standard deviation of 0.
     * One huge value moves the mean that far, and once its row saturates, that centre would blur
     * all the other rows. */
    bool wary;

    /* A value past this size is far outside its column, as a code for "missing" is. NULL until it
     * is asked for. */
    double *ceiling;
    double *exponents;   /* on the way there: the sums of two passes */
    int exponent_passes; /* that have been made */

    double target_mean, target_variance;
    double target_size; /* the geometric mean of those that are not 0, within a factor of 2 */
    bool tangled;       /* features with enormous values repeat each other, and were left so */
} tgr_scaling;

/* Replaces any earlier contents. Release it even after a failure. */
tgr_status tgr_scaling_measure(tgr_row_sums *sums, tgr_scaling *scaling, tgr_error *error);
void tgr_scaling_release(tgr_scaling *scaling);

/* Whether a feature repeats the intercept, so that its best weight is 0. */
static inline bool tgr_repeats_intercept(const tgr_risk *risk, const tgr_scaling *scaling,
                                         size_t j) {
    return tgr_shape_absorbs_shifts(&risk->spec.shape) && j < risk->table.columns &&
           scaling->variance[j] == 0 && scaling->mean[j] != 0;
}

/* Makes the next of the two passes for `ceiling`, if one is left. In a study its sum travels with
 * the next one. */
tgr_status tgr_scaling_prepare_ceilings(tgr_row_sums *sums, tgr_scaling *scaling, tgr_error *error);

/* Sets `ceiling`, unless it is known. */
tgr_status tgr_scaling_find_ceilings(tgr_row_sums *sums, tgr_scaling *scaling, tgr_error *error);

/* With u = a − centre: the means of weight × u_j^p, for p = 1 to `powers` in turn, and then the
 * mean weight. */
typedef struct {
    const double *centre;
    int powers;             /* 2 or 4 */
    tgr_row_weights *weigh; /* NULL for weights of 1 */
    const void *context;

    /* For the scaling: after the rest, the targets' own sums. */
    bool with_targets;
    double target_centre;
} tgr_moment_job;

tgr_status tgr_column_moments(tgr_row_sums *sums, const tgr_moment_job *job, double *moments,
                              tgr_error *error);

/* The same as a rider of another sum. */
tgr_row_job tgr_moment_rows(const tgr_risk *risk, const tgr_moment_job *job, double *moments);

#endif
