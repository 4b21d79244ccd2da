/* The objective of a model on data that is not convex: a multilayer perceptron, or a linear model
 * under the non-convex penalty. */
#ifndef TGR_RISK_MLP_H
#define TGR_RISK_MLP_H

#include "risk/risk.h"

/* The arguments are those of tgr_risk_init. Free it as an objective, even after a failure. */
tgr_status tgr_mlp_new(const tgr_host *host, const tgr_risk_spec *spec, tgr_data *data,
                       const tgr_shards *shards, tgr_risk **risk, tgr_error *error);

#endif
