/* Making a run's objective. */
#ifndef TGR_SOLVER_OBJECTIVE_SETUP_H
#define TGR_SOLVER_OBJECTIVE_SETUP_H

#include "solver/assignment.h"

/* Sets the objective of an assignment whose nodes are placed on the ranks. For a model on data, it
 * also sets the test set and the description of the data. Collective. */
tgr_status tgr_make_objective(tgr_assignment *job, const tgr_problem *problem, tgr_error *error);

#endif
