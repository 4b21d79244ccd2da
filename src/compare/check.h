/* Checking the grid of a comparison before it runs. */
#ifndef TGR_COMPARE_CHECK_H
#define TGR_COMPARE_CHECK_H

#include "compare/grid.h"
#include "compare/job_pool.h"

/* Fails on a value that works in no setting, before any run. Sets `sample`. */
tgr_status tgr_check_grid(tgr_comparison *comparison, const tgr_progress_hook *hook,
                          tgr_error *error);

#endif
