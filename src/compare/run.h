/* Doing one run of a comparison. */
#ifndef TGR_COMPARE_RUN_H
#define TGR_COMPARE_RUN_H

#include "compare/grid.h"
#include "compare/job_pool.h"

/* A method that stops short of the optimum never meets the default tolerance. Unless the user sets
 * a limit, its runs come last, with a budget that follows from those of the exact methods. */
bool tgr_follows_exact_runs(const tgr_comparison *comparison, size_t run);
void tgr_set_followers_budget(tgr_comparison *comparison);
void tgr_note_followers_budget(tgr_comparison *comparison); /* if it cut a run short */

/* Does one run and keeps its result. Different runs may be done on different threads. */
tgr_status tgr_do_run(tgr_comparison *comparison, size_t run, const tgr_progress_hook *hook,
                      tgr_error *error);

#endif
