/* Getting results out of a run. The public calls are in trackgrad/train.h. */
#ifndef TGR_SOLVER_EXPORT_H
#define TGR_SOLVER_EXPORT_H

#include "solver/run.h"

/* x̄ as the user's parameters in the engine's layout, to free. Collective. */
tgr_status tgr_export_mean(tgr_run *run, double **user, tgr_error *error);

/* Writes nodes.npy into `folder`, which is NULL on the ranks that do not write. Collective. */
tgr_status tgr_save_nodes(tgr_run *run, const char *folder, tgr_error *error);

#endif
