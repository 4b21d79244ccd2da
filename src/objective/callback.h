/* An objective whose gradients come from the user's own function. */
#ifndef TGR_OBJECTIVE_CALLBACK_H
#define TGR_OBJECTIVE_CALLBACK_H

#include "objective/objective.h"
#include "trackgrad/train.h"

tgr_status tgr_callback_new(const tgr_host *host, const tgr_oracle *oracle,
                            tgr_objective **objective, tgr_error *error);

/* Lets the oracle fill in the test accuracy and RMSE at x. It does nothing for an oracle without
 * `test`, or for another kind of objective. Collective. */
tgr_status tgr_callback_test(const tgr_objective *objective, int64_t iteration, const double *x,
                             double scores[2], tgr_error *error);

#endif
