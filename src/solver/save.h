/* A run's claim on its output folder. The call that saves a run is in trackgrad/train.h. */
#ifndef TGR_SOLVER_SAVE_H
#define TGR_SOLVER_SAVE_H

#include "solver/run.h"

/* Remembers the files that an assembled run was made from, and claims the folder `out`, if there is
 * one: better to fail now than after hours of training. */
tgr_status tgr_claim_output(tgr_run *run, const tgr_problem *problem, tgr_error *error);

#endif
