/* Networks that cycle through symmetric mixing matrices. */
#ifndef TGR_NETWORK_SEQUENCE_H
#define TGR_NETWORK_SEQUENCE_H

#include "network/matrix.h"

/* Sets an empty network's graph, frames and own weights. Frame f has the `edges` up to
 * frame_end[f], each once and with its weight. The start of a method mixes by frame 0, and
 * iteration t by frame t mod `frames`, so the last matrix of a cycle must come first. */
tgr_status tgr_network_set_weighted_frames(tgr_network *network, const tgr_entries *edges,
                                           const size_t *frame_end, int32_t frames,
                                           tgr_error *error);

/* tgr_network_from_sequence, for a network of that name. */
tgr_status tgr_join_networks(const char *name, size_t count, tgr_network *const *members,
                             tgr_network **network, tgr_error *error);

#endif
