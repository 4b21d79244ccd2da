/* The objective of a linear model on data, which is convex. */
#ifndef TGR_CONVEX_LINEAR_H
#define TGR_CONVEX_LINEAR_H

#include "convex/estimates.h"

/* The arguments are those of tgr_risk_init. Free it as an objective, even after a failure. */
tgr_status tgr_linear_model_new(const tgr_host *host, const tgr_risk_spec *spec, tgr_data *data,
                                const tgr_shards *shards, tgr_risk **risk, tgr_error *error);

/* One feature over all rows, in the user's units. */
typedef struct {
    double mean, variance;
    bool gapless; /* every row stores a value */
} tgr_spread;

/* Those of the features that a prepared risk has kept. NULL if it is no linear model, or if its run
 * had no use for them. */
const tgr_spread *tgr_linear_spreads(const tgr_risk *risk);

/* For a risk that has spreads: a diagonal entry of the Hessian as it was last summed, with the l2
 * penalty. */
double tgr_linear_curvature(const tgr_risk *risk, size_t parameter);

/* Changes the penalties of a risk that was prepared for Newton's method, and keeps all that it has
 * summed. Neither may change from 0 or to 0. Collective. */
tgr_status tgr_linear_set_penalties(tgr_risk *risk, double l2, double l1, tgr_error *error);

/* For a risk that has spreads, one output and no penalty: its estimates, from an x near the optimum
 * if there is one. Release them even after a failure. Collective. */
tgr_status tgr_linear_estimate(tgr_risk *risk, const double *x, bool robust, tgr_estimates *result,
                               tgr_error *error);

#endif
