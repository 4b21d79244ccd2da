/* Planning a run's method for its network and objective. */
#ifndef TGR_SOLVER_PLANNING_H
#define TGR_SOLVER_PLANNING_H

#include "solver/assignment.h"

/* Makes the first plan, once the objective is made, and finds the method's invariances. */
tgr_status tgr_plan_method(tgr_assignment *job, tgr_error *error);

/* Once the objective is prepared: plans the method anew with momentum, if it has such a form and
 * the preconditioner leaves enough for that to gain. */
tgr_status tgr_accelerate(tgr_assignment *job, tgr_error *error);

/* Plans the method anew for the curvatures of its setting. No engine may hold the old plan. */
tgr_status tgr_plan_for_curvatures(tgr_assignment *job, tgr_error *error);

#endif
