/* From a run to its report. */
#ifndef TGR_SOLVER_REPORTING_H
#define TGR_SOLVER_REPORTING_H

#include "solver/run.h"

/* Writes report.html and its figures. `training` and `command` may be NULL. */
tgr_status tgr_report_run(const tgr_run *run, const tgr_evaluation *training, const char *folder,
                          const char *command, tgr_error *error);

#endif
