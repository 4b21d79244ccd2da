/* What a run puts into a checkpoint, and takes out of one. Saving and resuming are collective. */
#ifndef TGR_SOLVER_RESUME_H
#define TGR_SOLVER_RESUME_H

#include "solver/run.h"

tgr_status tgr_save_checkpoint(tgr_run *run, tgr_error *error);

/* A site may be killed at any moment, so a study writes checkpoints without being asked: at each of
 * Newton's steps, and under other methods by the clock. Clocks differ, so each site says whether it
 * wishes for one now, and `wish` is the maximum of that over the sites. */
enum { TGR_NOT_NOW, TGR_NOW, TGR_NEVER };
double tgr_checkpoint_wish(const tgr_run *run);
tgr_status tgr_checkpoint_if_wished(tgr_run *run, double wish, tgr_error *error);

/* Replaces the state of a run that stands at iteration 0, if there is a checkpoint. */
tgr_status tgr_resume(tgr_run *run, bool *found, tgr_error *error);

#endif
