/* What the questions about a network's weights start from. */
#ifndef TGR_IO_NETWORK_QUERY_H
#define TGR_IO_NETWORK_QUERY_H

#include "base/notes.h"
#include "network/mixing.h"
#include "trackgrad/network.h"

/* The mixing that `options` give on `network`, be it fit for training or not. */
tgr_status tgr_network_weigh(tgr_network *network, const tgr_options *options, tgr_notes *notes,
                             tgr_mixing **mixing, tgr_error *error);

/* Writes the mixing matrix as MatrixMarket. With no folder, `name` is a path. */
tgr_status tgr_write_weights(const tgr_mixing *mixing, const char *folder, const char *name,
                             tgr_error *error);

#endif
