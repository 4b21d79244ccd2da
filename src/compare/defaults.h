/* Completing the grid of a comparison. */
#ifndef TGR_COMPARE_DEFAULTS_H
#define TGR_COMPARE_DEFAULTS_H

#include "compare/grid.h"

/* Gives each factor without values its default, and makes room for the results. */
tgr_status tgr_complete_grid(tgr_comparison *comparison, tgr_error *error);

#endif
