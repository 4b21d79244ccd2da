/* Cross-entropy:  ℓ = log Σ_k exp(z_k) − z_y.  Its derivative is p − e_y, where p holds the
 * probabilities of the classes. */
#include <math.h>

#include "base/argmax.h"
#include "loss/entropy.h"
#include "loss/loss.h"

static double probability_of(const tgr_loss_point *at, size_t k) {
    return TGR_MAX(at->derivative[k] + ((double)k == at->target), 0);
}

static void curvature(const tgr_loss_point *at, double *h) {
    for (size_t k = 0; k < at->outputs; k++)
        h[k] = probability_of(at, k);
}

/* p + change must be probabilities. The changes add up to 0, so the gains shrink by as much as the
 * losses had to be cut. */
static double dual_gap(const tgr_loss_point *at, double *change) {
    double cut = 0, gains = 0, gap = 0;
    for (size_t k = 0; k < at->outputs; k++) {
        double allowed = TGR_MAX(change[k], -probability_of(at, k));
        cut += allowed - change[k];
        gains += TGR_MAX(allowed, 0);
        change[k] = allowed;
    }
    for (size_t k = 0; k < at->outputs; k++) {
        if (cut > 0 && change[k] > 0)
            change[k] *= TGR_MAX(1 - cut / gains, 0);
        gap += tgr_divergence_bound(probability_of(at, k), change[k]);
    }
    return gap;
}

static double setback(const tgr_loss_point *at, const double *move) {
    return move[tgr_argmax(move, at->outputs)] - move[(size_t)at->target];
}

static double predict(const double *score, size_t outputs) {
    return (double)tgr_argmax(score, outputs);
}

/* p_k = exp(z_k) / Σ exp(z_j), shifted by the largest z so that nothing overflows. */
static void probabilities(const double *score, size_t outputs, double *probability) {
    double top = score[tgr_argmax(score, outputs)], sum = 0;
    for (size_t k = 0; k < outputs; k++)
        sum += probability[k] = exp(score[k] - top);
    for (size_t k = 0; k < outputs; k++)
        probability[k] /= sum;
}

const tgr_loss tgr_softmax_loss = {.name = "softmax",
                                   .title = "Multinomial regression",
                                   .task = TGR_MULTICLASS,
                                   .kernel = TGR_KERNEL_SOFTMAX,
                                   .curvature = curvature,
                                   .curvature_bound = 0.5,
                                   .slope_bound = 1,
                                   .dual_gap = dual_gap,
                                   .setback = setback,
                                   .predict = predict,
                                   .probabilities = probabilities};
