/* Poisson regression, for a count y with the mean μ = exp(z):  ℓ = y log(y/μ) − y + μ,  which is
 * half the deviance. A count over an exposure t has t times the loss of the rate y/t, so a model
 * takes that rate as the target and t as a weight. */
#include <math.h>

#include "loss/entropy.h"
#include "loss/loss.h"

/* y + ℓ′ loses its digits if μ is far below y. */
static double mean_of(const tgr_loss_point *at) {
    double mean = at->target + *at->derivative;
    return mean > at->target / 16 || at->target == 0 ? mean : exp(*at->score);
}

static void curvature(const tgr_loss_point *at, double *h) {
    *h = mean_of(at);
}

/* α + y must not be negative, and the gap is its divergence from μ. */
static double dual_gap(const tgr_loss_point *at, double *change) {
    double mean = mean_of(at);
    *change = TGR_MAX(*change, -mean);
    return tgr_divergence_bound(mean, *change);
}

static double setback(const tgr_loss_point *at, const double *move) {
    return at->target > 0 ? fabs(*move) : TGR_MAX(*move, 0);
}

static double predict(const double *score, size_t outputs) {
    (void)outputs;
    return exp(*score);
}

const tgr_loss tgr_poisson_loss = {.name = "poisson",
                                   .title = "Poisson regression",
                                   .task = TGR_REGRESSION,
                                   .counts_events = true,
                                   .takes_exposure = true,
                                   .variance_is_mean = true,
                                   .ratio = "rate ratio",
                                   .kernel = TGR_KERNEL_POISSON,
                                   .curvature = curvature,
                                   .curvature_bound = 1,
                                   .bound_kind = TGR_BOUND_TYPICAL,
                                   .dual_gap = dual_gap,
                                   .setback = setback,
                                   .predict = predict};
