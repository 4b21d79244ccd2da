/* What the step that lists categories shares with the one that chooses the columns' kinds. */
#ifndef TGR_DATA_KINDS_H
#define TGR_DATA_KINDS_H

#include "data/draft.h"

/* Ignores a text field that looks like ids, and says so, unless an option asks for it. Returns
 * whether it did. */
bool tgr_leave_out_ids(tgr_draft *draft, size_t field);

#endif
