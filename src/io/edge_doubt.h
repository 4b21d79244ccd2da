/* Whether rows with more than two fields are really edges with attributes. */
#ifndef TGR_IO_EDGE_DOUBT_H
#define TGR_IO_EDGE_DOUBT_H

#include "io/graph_draft.h"
#include "io/graph_table.h"

/* Judges the rows from `first` on, whose first two fields `draft` already has as nodes. Refuses
 * them if they could as well be something else. Sets `*lists` if they are surely lists of
 * neighbours. */
tgr_status tgr_judge_extra_fields(const tgr_graph_table *table, size_t first,
                                  const tgr_graph_draft *draft, bool *lists, tgr_error *error);

#endif
