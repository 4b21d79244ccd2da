/* Cox regression. The target is 1 for an event and 0 for a censored row, and the score is the
 * logarithm of the row's hazard over its stratum's baseline. */
#include "loss/loss.h"

const tgr_loss tgr_cox_loss = {.name = "cox",
                               .title = "Cox regression",
                               .task = TGR_REGRESSION,
                               .counts_events = true,
                               .ratio = "hazard ratio",
                               .stratified = true,
                               .curvature_bound = 1,
                               .bound_kind = TGR_BOUND_TYPICAL};
