/* A node's gradient, on all its rows or on a minibatch. */
#ifndef TGR_RISK_GRADIENT_H
#define TGR_RISK_GRADIENT_H

#include "risk/risk.h"

/* The operation `gradient` of an objective that begins with a settled tgr_risk. */
bool tgr_risk_gradient(tgr_objective *objective, const tgr_gradient_call *call);

#endif
