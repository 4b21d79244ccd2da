/* Rows that only add up other rows, as a spreadsheet's Total does. */
#ifndef TGR_DATA_TOTALS_H
#define TGR_DATA_TOTALS_H

#include "data/part.h"

/* Takes such rows out of a table that was read from a file, with a note. With `only_last`, only
 * those go that end the table and say what they are, so that every other row keeps its place. */
tgr_status tgr_remove_totals(tgr_part *part, bool only_last, tgr_error *error);

#endif
