/* Leaving out the features of a sparse table whose weights are known to be 0, if they are many. The
 * risk's basis records which are kept. Both calls are collective, and come before it settles. */
#ifndef TGR_RISK_IDLE_FEATURES_H
#define TGR_RISK_IDLE_FEATURES_H

#include "risk/risk.h"

/* Those that no row of any rank has. */
tgr_status tgr_drop_unused_features(tgr_risk *risk, tgr_error *error);

/* Those that are too rare to outweigh an l1 penalty of that weight at any point. */
tgr_status tgr_drop_rare_features(tgr_risk *risk, double l1, tgr_error *error);

#endif
