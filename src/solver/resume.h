/* What a run puts into a checkpoint, and takes out of one. Both calls are collective. */
#ifndef TGR_SOLVER_RESUME_H
#define TGR_SOLVER_RESUME_H

#include "solver/run.h"

tgr_status tgr_save_checkpoint(tgr_run *run, tgr_error *error);

/* Replaces the state of a run that stands at iteration 0, if there is a checkpoint. */
tgr_status tgr_resume(tgr_run *run, bool *found, tgr_error *error);

#endif
