/* A comparison's claim on its output folder. The call that saves is in trackgrad/compare.h. */
#ifndef TGR_COMPARE_SAVE_H
#define TGR_COMPARE_SAVE_H

#include "compare/grid.h"

/* Claims the folder of the option `out`, if it is set, and unsets it, since no run writes. */
tgr_status tgr_claim_comparison_folder(tgr_comparison *comparison, tgr_error *error);

#endif
