/* The objective of a linear model on data, which is convex. */
#ifndef TGR_CONVEX_LINEAR_H
#define TGR_CONVEX_LINEAR_H

#include "risk/risk.h"

/* The arguments are those of tgr_risk_init. Free it as an objective, even after a failure. */
tgr_status tgr_linear_model_new(const tgr_host *host, const tgr_risk_spec *spec, tgr_data *data,
                                const tgr_shards *shards, tgr_risk **risk, tgr_error *error);

#endif
