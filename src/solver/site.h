/* What a site of a study checks and tells before it trains. Outside a study it does nothing. */
#ifndef TGR_SOLVER_SITE_H
#define TGR_SOLVER_SITE_H

#include "comm/study.h"
#include "data/data.h"
#include "model/shape.h"

/* Refuses a model with so many parameters that its sums could spell out this site's rows, and
 * writes into the log what the method will send. */
tgr_status tgr_admit_model(tgr_group *group, const tgr_options *options, const tgr_data *data,
                           const tgr_shape *shape, tgr_error *error);

#endif
