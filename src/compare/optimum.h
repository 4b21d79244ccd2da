/* The least value of the objective, so that runs can log their gap. */
#ifndef TGR_COMPARE_OPTIMUM_H
#define TGR_COMPARE_OPTIMUM_H

#include "compare/grid.h"
#include "compare/job_pool.h"

/* Makes room for the optima that are worth computing, which may be none. */
tgr_status tgr_plan_optima(tgr_comparison *comparison, tgr_error *error);
tgr_status tgr_compute_optimum(tgr_comparison *comparison, size_t index,
                               const tgr_progress_hook *hook, tgr_error *error);
double tgr_optimum_of(const tgr_comparison *comparison, size_t run);

#endif
