/* Weights on networks that are directed or change over time. */
#ifndef TGR_NETWORK_CHANGING_WEIGHTS_H
#define TGR_NETWORK_CHANGING_WEIGHTS_H

#include "network/network.h"

/* These fill in everything, given a zeroed `pull`. */
tgr_status tgr_weigh_frames(const tgr_network *network, tgr_weights *weights, tgr_error *error);
tgr_status tgr_weigh_matchings(const tgr_network *network, tgr_weights *weights, tgr_error *error);

#endif
