/* The least value of the objective, so that runs can log their gap. */
#ifndef TGR_COMPARE_OPTIMUM_H
#define TGR_COMPARE_OPTIMUM_H

#include "compare/grid.h"
#include "compare/job_pool.h"

/* Whether a run is the first with its objective, whose optimum is then worth computing. */
bool tgr_needs_optimum(const tgr_comparison *comparison, size_t run);
tgr_status tgr_compute_optimum(tgr_comparison *comparison, size_t run,
                               const tgr_progress_hook *hook, tgr_error *error);

/* Once those are computed: gives every record its optimum, and notes any that is missing. */
void tgr_share_optima(tgr_comparison *comparison);

#endif
