/* A row's extras: the numbers that it has beside its features and label. */
#ifndef TGR_DATA_EXTRAS_H
#define TGR_DATA_EXTRAS_H

#include "data/draft.h"

/* Refuses a row whose extras are out of range, or drops one that has a weight of 0. A cell that is
 * missing has been dealt with before. */
tgr_status tgr_screen_extras(const tgr_draft *draft, tgr_part *part, size_t row, tgr_error *error);

#endif
