/* The metrics of all runs of a comparison, as runs.csv. */
#ifndef TGR_COMPARE_CSV_H
#define TGR_COMPARE_CSV_H

#include "compare/aggregate.h"

tgr_status tgr_write_runs_csv(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                              const char *folder, tgr_error *error);

#endif
