/* Least squares:  ℓ = ½ (z − y)². */
#include "loss/loss.h"

static void curvature(const tgr_loss_point *at, double *h) {
    (void)at;
    *h = 1;
}

static double dual_gap(const tgr_loss_point *at, double *change) {
    (void)at;
    return *change * *change / 2;
}

const tgr_loss tgr_squared_loss = {.name = "least-squares",
                                   .title = "Linear regression",
                                   .task = TGR_REGRESSION,
                                   .kernel = TGR_KERNEL_SQUARED,
                                   .curvature = curvature,
                                   .curvature_bound = 1,
                                   .bound_kind = TGR_BOUND_ATTAINED,
                                   .quadratic = true,
                                   .of_residual = true,
                                   .dual_gap = dual_gap};
