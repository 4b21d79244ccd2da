/* table.tex: the table of a comparison, for a paper. */
#ifndef TGR_COMPARE_LATEX_H
#define TGR_COMPARE_LATEX_H

#include "compare/aggregate.h"

tgr_status tgr_write_latex_table(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                                 const char *folder, tgr_error *error);

#endif
