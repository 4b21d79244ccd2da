/* Placing a graph's nodes in the plane, so that distances there follow those in the graph. */
#ifndef TGR_REPORT_GRAPH_LAYOUT_H
#define TGR_REPORT_GRAPH_LAYOUT_H

#include "network/graph.h"

/* Writes a position for every node, in time that grows linearly with the graph. */
tgr_status tgr_lay_out_graph(const tgr_graph *graph, double *x, double *y, tgr_error *error);

#endif
