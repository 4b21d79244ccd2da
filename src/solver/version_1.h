/* Reading a checkpoint of format version 1. Its rows are in the user's variables, with every
 * feature, and its solver's state is one list of numbers in a fixed order. */
#ifndef TGR_SOLVER_VERSION_1_H
#define TGR_SOLVER_VERSION_1_H

#include "checkpoint/checkpoint.h"
#include "solver/assignment.h"
#include "solver/course.h"

/* As tgr_checkpoint_read, into the course's engine. With a numeric step it also restores what the
 * termination remembers. `sections` has room for one more. Collective. */
tgr_status tgr_read_version_1(const tgr_assignment *job, tgr_course *course,
                              tgr_checkpoint checkpoint, int64_t *iteration, tgr_section *sections,
                              size_t count, tgr_error *error);

#endif
