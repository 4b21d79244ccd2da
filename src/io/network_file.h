/* Finding the network that a set of options asks for. */
#ifndef TGR_IO_NETWORK_FILE_H
#define TGR_IO_NETWORK_FILE_H

#include "base/notes.h"
#include "trackgrad/network.h"

/* Returns a new reference to `given` if that is not NULL; else to the network of the option
 * `network`; else to the pattern of the matrix file in `weights`; else to `default_spec`. A matrix
 * file is checked against the graph and attached. Remarks from reading files stay with the network,
 * and tgr_mixing_new passes them on; `notes` gets those about this choice. */
tgr_status tgr_network_resolve(tgr_network *given, const char *default_spec,
                               const tgr_options *options, tgr_notes *notes, tgr_network **network,
                               tgr_error *error);

#endif
