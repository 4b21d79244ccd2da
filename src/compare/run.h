/* Doing one run of a comparison. */
#ifndef TGR_COMPARE_RUN_H
#define TGR_COMPARE_RUN_H

#include "compare/grid.h"
#include "compare/job_pool.h"

/* Whether a run takes the step that was tuned on its setting's first seed, and so comes later. */
bool tgr_borrows_step(const tgr_comparison *comparison, size_t run);

/* Does one run and keeps its result. Different runs may be done on different threads. */
tgr_status tgr_do_run(tgr_comparison *comparison, size_t run, const tgr_progress_hook *hook,
                      tgr_error *error);

#endif
