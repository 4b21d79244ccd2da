/* The base-(k+1) graphs, on which any number of nodes reach their exact mean in finite time. */
#ifndef TGR_NETWORK_BASE_GRAPH_H
#define TGR_NETWORK_BASE_GRAPH_H

#include "network/network.h"

/* Fills an empty network, whose nodes have at most `peers` neighbours in any iteration. */
tgr_status tgr_make_base_graph(int32_t nodes, int32_t peers, tgr_network *network,
                               tgr_error *error);

#endif
