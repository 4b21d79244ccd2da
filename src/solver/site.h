/* What a site of a study checks and tells before it trains. Outside a study these do nothing. */
#ifndef TGR_SOLVER_SITE_H
#define TGR_SOLVER_SITE_H

#include "comm/study.h"
#include "data/data.h"
#include "model/shape.h"

/* Whether the method is newton only because the run is a study's. Any other method shows a site's
 * gradients to its neighbours, so a study has to name it. */
bool tgr_study_defaults_to_newton(const tgr_group *group, const tgr_options *options);

/* Refuses a model with so many parameters that its sums could spell out this site's rows, and
 * writes into the log what the method will send. */
tgr_status tgr_admit_model(tgr_group *group, const tgr_options *options, const tgr_data *data,
                           const tgr_shape *shape, tgr_error *error);

#endif
