/* Finding the best constant step by racing runs. */
#ifndef TGR_COMPARE_STEP_SEARCH_H
#define TGR_COMPARE_STEP_SEARCH_H

#include "compare/job_pool.h"
#include "trackgrad/train.h"

/* The runs that tgr_find_best_step keeps in memory at once. */
enum { TGR_TUNING_RUNS = 3 };

typedef struct {
    double step;
    tgr_run *run;      /* with that step, at its end; the caller frees it */
    tgr_metric metric; /* the error that was made small */
    size_t trials;
    double cost; /* iterations of all the trials together */
} tgr_tuned;

/* Finds the step that meets the option `tolerance` in the fewest iterations or, if none does so
 * within the option `iterations`, that ends with the least error. The run that it returns is the
 * one that tgr_train gives with that step. The option `step`, if it is a number, is the first
 * guess. `hook` may be NULL. Collective. */
tgr_status tgr_find_best_step(const tgr_problem *problem, const tgr_options *options,
                              const tgr_progress_hook *hook, tgr_tuned *tuned, tgr_error *error);

/* Puts gradient tracking in the place of the method, for set-up that must work whatever the method
 * needs. */
tgr_status tgr_use_reference_method(tgr_options *options, tgr_error *error);

/* Advances a run to iteration `until`, or to its end if that comes first. Collective. */
tgr_status tgr_advance_to(tgr_run *run, int64_t until, const tgr_progress_hook *hook,
                          tgr_error *error);

#endif
