/* Making sure that a column holds only numbers, or only dates. */
#ifndef TGR_DATA_QUANTITIES_H
#define TGR_DATA_QUANTITIES_H

#include "data/draft.h"

/* Refuses the first cell of a field that is not what the field holds, or that reads in two ways.
 * In a field of dates, numbers such as 20240201 become days. */
tgr_status tgr_require_quantities(const tgr_draft *draft, size_t field, tgr_error *error);

#endif
