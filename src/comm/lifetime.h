/* Groups on a channel that somebody else owns. The other groups are in trackgrad/group.h. */
#ifndef TGR_COMM_LIFETIME_H
#define TGR_COMM_LIFETIME_H

#include "comm/transport.h"
#include "trackgrad/group.h"

/* It sends nothing. Each rank of such a group prints its own results and errors. */
tgr_status tgr_group_on_channel(const tgr_transport *transport, tgr_channel *channel, int rank,
                                int size, int cores, tgr_group **group, tgr_error *error);

/* Frees such a group at once. NULL is fine. */
void tgr_group_drop(tgr_group *group);

#endif
