/* Which rank runs which node. */
#ifndef TGR_EXCHANGE_PLACEMENT_H
#define TGR_EXCHANGE_PLACEMENT_H

#include "comm/collectives.h"
#include "network/mixing.h"

/* Gives each node's rank in `*owner`, to free. The ranks' node counts differ by at most one.
 * Collective. */
tgr_status tgr_place_nodes(const tgr_mixing *mixing, tgr_group *group, int32_t **owner,
                           tgr_error *error);

#endif
