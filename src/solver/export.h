/* Getting results out of a run. The public calls are in trackgrad/train.h. */
#ifndef TGR_SOLVER_EXPORT_H
#define TGR_SOLVER_EXPORT_H

#include "solver/run.h"

/* Writes a result's files into `drafts`, which is NULL on the ranks that do not write. */
tgr_status tgr_write_run_files(tgr_run *run, const char *drafts, const char *command,
                               tgr_error *error);

/* x̄ as the user's parameters in the engine's layout, to free. Collective. */
tgr_status tgr_export_mean(tgr_run *run, double **user, tgr_error *error);

#endif
