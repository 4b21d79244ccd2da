/* The spanning tree along which a sum over all nodes travels. */
#ifndef TGR_NETWORK_TREE_H
#define TGR_NETWORK_TREE_H

#include "network/mixing.h"

/* The sequential hops of a sum: from the farthest node to a root near the network's centre, and
 * back to the farthest, along shortest paths that keep to the links' directions. */
tgr_status tgr_hops_of_sum(const tgr_mixing *mixing, double *hops, tgr_error *error);

#endif
