/* Huber regression, which outliers in the targets sway less than least squares. With r = z − y and
 * the threshold δ:  ℓ = ½ r² if |r| ≤ δ, and δ (|r| − δ/2) otherwise. */
#include <math.h>

#include "loss/loss.h"

static double clip(double value, double threshold) {
    return fmax(-threshold, fmin(value, threshold));
}

static double evaluate(double score, double target, double threshold, double *derivative) {
    double r = score - target;
    *derivative = clip(r, threshold);
    return *derivative * (r - *derivative / 2);
}

static void curvature(const tgr_loss_point *at, double *h) {
    *h = fabs(*at->derivative) < at->parameter;
}

/* ℓ*(α) = ½ α² + α y for |α| ≤ δ, so the gap is ½ change² − change × (r − ℓ′). */
static double dual_gap(const tgr_loss_point *at, double *change) {
    double alpha = *at->derivative + *change;
    if (fabs(alpha) > at->parameter)
        *change = clip(alpha, at->parameter) - *at->derivative;
    return *change * (*change / 2 - (*at->score - at->target - *at->derivative));
}

const tgr_loss tgr_huber_loss = {.name = "huber",
                                 .title = "Huber regression",
                                 .task = TGR_REGRESSION,
                                 .parameter = 1,
                                 .evaluate = evaluate,
                                 .curvature = curvature,
                                 .curvature_bound = 1,
                                 .linear_tails = true,
                                 .of_residual = true,
                                 .dual_gap = dual_gap};
