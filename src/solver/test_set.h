/* Scoring a run on its test set. */
#ifndef TGR_SOLVER_TEST_SET_H
#define TGR_SOLVER_TEST_SET_H

#include "solver/run.h"

/* Fills the metrics of the test set: those of x̄ and, if `by_node`, the mean and the worst of the
 * nodes' own. Collective. */
tgr_status tgr_score_test_set(tgr_run *run, const double *mean, bool by_node, double *metrics,
                              tgr_error *error);

#endif
