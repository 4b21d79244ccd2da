/* The weights of a risk's rows. */
#ifndef TGR_RISK_WEIGHTS_H
#define TGR_RISK_WEIGHTS_H

#include "risk/risk.h"

/* Turns the rows' own weights, their classes and their exposures into one factor per row, and
 * counts into rates. Call it once, after tgr_risk_init. Collective. */
tgr_status tgr_weigh_rows(tgr_risk *risk, tgr_error *error);

#endif
