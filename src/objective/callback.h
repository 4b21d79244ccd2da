/* An objective whose gradients come from the user's own function. */
#ifndef TGR_OBJECTIVE_CALLBACK_H
#define TGR_OBJECTIVE_CALLBACK_H

#include "objective/objective.h"
#include "trackgrad/train.h"

tgr_status tgr_callback_new(const tgr_host *host, const tgr_oracle *oracle,
                            tgr_objective **objective, tgr_error *error);

#endif
