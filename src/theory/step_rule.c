/* The automatic step of gradient tracking. */
#include "theory/step_rule.h"

#include <math.h>

/* A measured μ is uncertain, and too much momentum costs more than too little. This one suits a
 * condition number of 10⁴. */
static const double MOST_MOMENTUM = 0.98;

/* The step that slow directions feel may pass the balanced one by this factor. If that is the
 * limit, the network sets the pace, and only a momentum of at least the second number gains
 * anything. Both were measured on rings, paths and stars. */
static const double BALANCE_SLACK = 4, LEAST_NETWORK_MOMENTUM = 0.7;

/* On quadratics, the method is stable while step × λmax(S k(W) S) < 1, where S = diag(√L_i). */
static double k(double lambda) {
    return lambda > 0 ? 2 * lambda / ((1 + lambda) * (1 + lambda))
                      : -lambda / (1 - lambda * lambda);
}

/* 70% of the largest stable step. k(W) is ½ along the mean and at most k* across it, so
 * k(W) ⪯ k* I + (½ − k*)₊ 11ᵀ/n. */
static double stable_step(const tgr_smoothness *smoothness, double nodes, double gap,
                          double lambda_n) {
    if (nodes == 1) /* gradient descent */
        return 1 / fmax((smoothness->L_max + smoothness->mu) / 2, smoothness->L_max / 1.4);
    double across = fmax(k(1 - gap), k(lambda_n));
    return 0.7 * (1 / (across * smoothness->L_max + fmax(0.5 - across, 0) * smoothness->L_mean));
}

/* Past the step  gap/(μ + √(λ₂ μ L)),  the nodes would come to agree more slowly than their mean
 * converges. */
static double balanced_step(const tgr_smoothness *smoothness, double nodes, double gap) {
    double lambda_2 = fmax(1 - gap, 0), mu = smoothness->mu;
    return nodes == 1 ? INFINITY : gap / (mu + sqrt(lambda_2 * mu * smoothness->L));
}

double tgr_tracking_step(const tgr_smoothness *smoothness, double nodes, double gap,
                         double lambda_n) {
    return fmin(stable_step(smoothness, nodes, gap, lambda_n),
                balanced_step(smoothness, nodes, gap));
}

/* A momentum near 1 overshoots in the stiffest directions, so it takes half the stable step. Slow
 * directions then feel the step  s/(1 − β).  Critical damping makes that ½ √(s/μ). */
double tgr_accelerated_step(const tgr_smoothness *smoothness, double nodes, double gap,
                            double lambda_n, double *momentum) {
    /* Only half of the momentum is mixed, as under (I + W)/2, whose gap is at most ½. */
    double step = stable_step(smoothness, nodes, fmin(gap, 0.5), lambda_n) / 2;
    double critical = sqrt(step / smoothness->mu) / 2;
    double felt = fmin(critical, BALANCE_SLACK * balanced_step(smoothness, nodes, gap));
    double plain = tgr_tracking_step(smoothness, nodes, gap, lambda_n), beta = 1 - step / felt;
    bool gains = felt > plain && beta > (felt < critical ? LEAST_NETWORK_MOMENTUM : 0);
    *momentum = gains ? fmin(beta, MOST_MOMENTUM) : 0;
    return gains ? step : plain;
}
