/* The figures of a comparison. */
#ifndef TGR_COMPARE_FIGURES_H
#define TGR_COMPARE_FIGURES_H

#include "compare/aggregate.h"
#include "report/report.h"

tgr_status tgr_add_comparison_figures(tgr_report *report, const tgr_comparison *comparison,
                                      const tgr_aggregate *aggregate, tgr_error *error);

#endif
