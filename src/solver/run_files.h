/* Writing a run's files. */
#ifndef TGR_SOLVER_RUN_FILES_H
#define TGR_SOLVER_RUN_FILES_H

#include "solver/run.h"

/* Writes a result's files into `drafts`, which is NULL on the ranks that do not write. */
tgr_status tgr_write_run_files(tgr_run *run, const char *drafts, const char *command,
                               tgr_error *error);

#endif
