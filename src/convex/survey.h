/* Measuring the nodes of a linear model in two sums, each entry of which keeps its own digits. */
#ifndef TGR_CONVEX_SURVEY_H
#define TGR_CONVEX_SURVEY_H

#include "convex/expansion.h"

/* The mean of the nodes' x. Collective. */
tgr_status tgr_survey_mean(tgr_row_sums *sums, const tgr_node_rows *nodes, double *mean,
                           tgr_error *error);

/* Expands at that mean, and in the same sum sets now->consensus and now->disagreement. Collective.
 */
tgr_status tgr_survey_about(tgr_expansion *at, const tgr_node_rows *nodes, const double *mean,
                            tgr_measurement *now, tgr_error *error);

#endif
