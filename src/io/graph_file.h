/* Networks from graph files, whose format is told by their content. */
#ifndef TGR_IO_GRAPH_FILE_H
#define TGR_IO_GRAPH_FILE_H

#include "trackgrad/network.h"

enum { TGR_MOST_SEQUENCE_FILES = 1000 };

/* Reads a network called `name` that cycles through `count` files. One file makes a fixed one. With
 * the option `directed`, edges are one-way unless their file says that they are not. */
tgr_status tgr_read_network(const char *name, const char *const *paths, int32_t count,
                            const tgr_options *options, tgr_network **network, tgr_error *error);

#endif
