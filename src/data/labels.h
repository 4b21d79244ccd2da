/* The final decision on whether labels are classes, which needs the count of each. */
#ifndef TGR_DATA_LABELS_H
#define TGR_DATA_LABELS_H

#include "data/draft.h"

/* Whether the counted labels are classes or quantities; then names the classes. `tallies` are in
 * the order of the classes. */
tgr_status tgr_choose_classes(tgr_draft *draft, const json_t *tallies, tgr_error *error);

#endif
