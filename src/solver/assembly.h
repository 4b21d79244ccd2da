/* Putting a run's parts together from its problem and options. */
#ifndef TGR_SOLVER_ASSEMBLY_H
#define TGR_SOLVER_ASSEMBLY_H

#include "solver/assignment.h"

/* Fills in a zeroed assignment, which the caller releases even after a failure. The objective is
 * made, but has not yet chosen its variables and preconditioner. Collective. */
tgr_status tgr_assign(tgr_assignment *job, const tgr_problem *problem, const tgr_options *options,
                      tgr_error *error);

#endif
