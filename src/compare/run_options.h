/* The options of one run of a comparison. The caller frees `*options`, also after a failure. */
#ifndef TGR_COMPARE_RUN_OPTIONS_H
#define TGR_COMPARE_RUN_OPTIONS_H

#include "compare/grid.h"

/* What tgr_run_new needs for a run, but for a step that is to be tuned. */
tgr_status tgr_prepare_run(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                           tgr_options **options, tgr_error *error);

/* The same for a caller that puts in another method: without the step and the parameters, and with
 * the options that the run's own method ignores. */
tgr_status tgr_prepare_setting(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                               tgr_options **options, tgr_error *error);

#endif
