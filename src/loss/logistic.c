/* Logistic regression:  ℓ = log(1 + exp(−b z)),  with b = 2y − 1. Its derivative is −b m, where m
 * is the probability that the model gives to the wrong class. */
#include <math.h>

#include "loss/entropy.h"
#include "loss/loss.h"

static double sign_of(const tgr_loss_point *at) {
    return 2 * at->target - 1;
}

static double wrong_probability(const tgr_loss_point *at) {
    return TGR_MIN(fabs(*at->derivative), 1);
}

static void curvature(const tgr_loss_point *at, double *h) {
    double m = wrong_probability(at);
    *h = m * (1 - m);
}

static double dual_gap(const tgr_loss_point *at, double *change) {
    double m = wrong_probability(at), rise = -sign_of(at) * *change;
    rise = TGR_MIN(TGR_MAX(rise, -m), 1 - m); /* m + rise must be a probability */
    *change = -sign_of(at) * rise;
    return tgr_divergence_bound(m, rise) + tgr_divergence_bound(1 - m, -rise);
}

static double setback(const tgr_loss_point *at, const double *move) {
    return TGR_MAX(-sign_of(at) * *move, 0);
}

static double predict(const double *score, size_t outputs) {
    (void)outputs;
    return *score > 0;
}

static void probabilities(const double *score, size_t outputs, double *probability) {
    (void)outputs;
    tgr_softmax_loss.probabilities((double[]){0, *score}, 2, probability);
}

const tgr_loss tgr_logistic_loss = {.name = "logistic",
                                    .title = "Logistic regression",
                                    .task = TGR_BINARY,
                                    .ratio = "odds ratio",
                                    .kernel = TGR_KERNEL_LOGISTIC,
                                    .curvature = curvature,
                                    .curvature_bound = 0.25,
                                    .slope_bound = 1,
                                    .bound_kind = TGR_BOUND_ATTAINED,
                                    .dual_gap = dual_gap,
                                    .setback = setback,
                                    .predict = predict,
                                    .probabilities = probabilities};
