/* The options of one run of a comparison. */
#ifndef TGR_COMPARE_RUN_OPTIONS_H
#define TGR_COMPARE_RUN_OPTIONS_H

#include "compare/grid.h"

/* What tgr_run_new needs for a run, but for a step that is to be tuned. The caller frees
 * `*options`, also after a failure. */
tgr_status tgr_prepare_run(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                           tgr_options **options, tgr_error *error);

#endif
