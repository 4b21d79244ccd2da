/* Categories in an order that the caller gives, such as low, medium, high, and not sorted. */
#ifndef TGR_DATA_CATEGORY_ORDER_H
#define TGR_DATA_CATEGORY_ORDER_H

#include "data/draft.h"

/* If the column has an order, each of its tallies gets a third item: the word's position there.
 * So the order travels without the names of rare categories. Takes `tallies` over, and returns
 * them, or NULL without memory. */
json_t *tgr_with_positions(const tgr_part_column *column, json_t *tallies);

/* Rearranges a field's categories and their merged `*tallies` by the positions in the inbox.
 * They stay sorted unless all parts agree on one position for each category. */
tgr_status tgr_apply_order(tgr_draft *draft, size_t field, json_t **tallies, tgr_error *error);

#endif
