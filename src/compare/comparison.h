/* Filling the grid of a comparison. The public header has the rest. */
#ifndef TGR_COMPARE_COMPARISON_H
#define TGR_COMPARE_COMPARISON_H

#include "compare/grid.h"

/* Takes over what `choice` holds, whether or not it succeeds. */
tgr_status tgr_append_choice(tgr_comparison *comparison, tgr_factor *factor, tgr_choice *choice,
                             const char *label, tgr_error *error);

#endif
