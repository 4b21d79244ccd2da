/* The report of a comparison. */
#ifndef TGR_COMPARE_REPORT_H
#define TGR_COMPARE_REPORT_H

#include "compare/aggregate.h"

tgr_status tgr_write_comparison_report(const tgr_comparison *comparison,
                                       const tgr_aggregate *aggregate, const char *folder,
                                       const char *command, tgr_error *error);

#endif
