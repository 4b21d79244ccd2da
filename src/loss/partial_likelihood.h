/* Cox's partial likelihood of one stratum, with Efron's rule for ties, as a function of its scores.
 *
 * Let row i have the risk r_i = w_i exp(z_i). At a time with d events, let those have the weight W
 * and the risk T, and let the other rows that are still at risk have the risk R. That time adds
 *
 *     (W/d) Σ_{k=1..d} log(1 + R d/(k T))  +  W log(T/W) − Σ_events w_i z_i
 *
 * to the loss. This is minus the log of the partial likelihood, less a constant that makes its
 * infimum 0: half the deviance.
 *
 * Going back in time, rows only join the risk set. So it is built by merges, one for each row: tied
 * events merge one by one into a group, and a group or a censored row merges into the set. A
 * merge's contrast of a vector v is the mean of v over the part that joins, less that over the part
 * that is joined, both weighted by risk. The Hessian in z is then exactly Cᵀ diag(h) C, where C
 * makes the contrasts. That form takes linear time, and subtracts no large sums from each other. */
#ifndef TGR_LOSS_PARTIAL_LIKELIHOOD_H
#define TGR_LOSS_PARTIAL_LIKELIHOOD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TGR_CENSORED,
    TGR_EVENT,     /* the first at its time */
    TGR_TIED_EVENT /* at the time of the row before */
} tgr_fate;

/* Rows go from the latest time to the earliest, and at one time the censored ones come first. A row
 * with a weight of 0 counts as censored. */
typedef struct {
    size_t rows;
    const uint8_t *fate;
    const double *weight; /* NULL for weights of 1 */
} tgr_stratum;

/* Puts `count` row numbers into that order, and writes their fates. `time`, `event` and `weight`,
 * which may be NULL, are by row number. Returns false if memory is short. */
bool tgr_order_stratum(size_t *rows, size_t count, const double *time, const double *event,
                       const double *weight, uint8_t *fate);

/* In a group of rows, the merge at a row's position takes in the next row, and the one at its last
 * position joins the group to the set. A censored row is a group of one. */
typedef struct {
    double share, rest; /* of the merged risk: that of the part that joins, and of the other */
    double curvature;   /* h */
    double outflow;     /* of a group's events: the weight that is expected of rows outside it */
} tgr_merge;

/* From the heavier part's side, so that equal means stay exactly equal, and a huge one that has no
 * share leaves no rounding behind. */
static inline double tgr_merged_mean(const tgr_merge *merge, double joined, double joining) {
    double contrast = joining - joined;
    return merge->share < 0.5 ? joined + merge->share * contrast : joining - merge->rest * contrast;
}

/* The position after the group that starts at `first`. */
static inline size_t tgr_tie_end(const tgr_stratum *stratum, size_t first) {
    while (++first < stratum->rows && stratum->fate[first] == TGR_TIED_EVENT) {
    }
    return first;
}

/* Turns the scores into the loss's derivatives, and writes a merge per row. Adds the loss to
 * `*loss`, unless that is NULL. */
void tgr_partial_likelihood(const tgr_stratum *stratum, double *scores, tgr_merge *merges,
                            double *loss);

/* v = C v;  v = Cᵀ v;  and v = the Hessian × v. */
void tgr_contrast(const tgr_stratum *stratum, const tgr_merge *merges, double *v);
void tgr_contrast_transposed(const tgr_stratum *stratum, const tgr_merge *merges, double *v);
void tgr_stratum_hessian_times(const tgr_stratum *stratum, const tgr_merge *merges, double *v);

/* Turns a move of the scores into a change of the derivatives that stays in the domain of the
 * conjugate, and is the Hessian times the move if that is small. Returns a bound on the duality gap
 * there, as tgr_loss's `dual_gap` does. */
double tgr_stratum_dual_gap(const tgr_stratum *stratum, const tgr_merge *merges, double *move);

/* Whether the loss rises in the end along a move, because a row at risk gains on an event by more
 * than the `error` of the two. Each entry of the move becomes the most by which that row falls
 * behind an event. */
bool tgr_stratum_sets_back(const tgr_stratum *stratum, double *move, const double *error);

/* Writes each row's score residual for a feature: its weighted share of the log likelihood's
 * derivative in that feature's coefficient. */
void tgr_score_residuals(const tgr_stratum *stratum, const tgr_merge *merges, const double *feature,
                         double *residuals);

#endif
