/* Graphs as lists: of edges, or of each node's neighbours. */
#ifndef TGR_IO_EDGE_LIST_H
#define TGR_IO_EDGE_LIST_H

#include "io/graph_draft.h"
#include "io/graph_table.h"
#include "options/settings.h"

tgr_status tgr_read_edge_list(const tgr_graph_table *table, tgr_graph_format_setting format,
                              tgr_graph_draft *draft, tgr_error *error);

#endif
