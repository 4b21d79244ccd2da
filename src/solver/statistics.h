/* What weights, site intercepts, strata and inference demand of a run's options. */
#ifndef TGR_SOLVER_STATISTICS_H
#define TGR_SOLVER_STATISTICS_H

#include "risk/risk.h"

/* Whether the option `inference` makes Newton's method the default: no other option asks for what
 * only a gradient method has. */
bool tgr_infers_by_newton(const tgr_options *options);

/* Completes a spec whose shape, penalties and batch are set, for that many nodes in this process if
 * the data is per rank, or otherwise in all. `data` may be NULL, and `spec` is then unused. */
tgr_status tgr_specify_statistics(const tgr_options *options, const tgr_data *data, int32_t nodes,
                                  tgr_risk_spec *spec, tgr_error *error);

#endif
