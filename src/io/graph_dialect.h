/* Finding the one dialect of a graph or matrix file. */
#ifndef TGR_IO_GRAPH_DIALECT_H
#define TGR_IO_GRAPH_DIALECT_H

#include "io/graph_line.h"
#include "io/graph_text.h"

/* Judges by the first lines, and fills in the separator if it is 0. Refuses a file that two
 * separators suit equally well. */
tgr_status tgr_find_graph_dialect(const tgr_graph_text *text, tgr_graph_dialect *dialect,
                                  tgr_error *error);

/* The separator's word in the option `network-separator`. */
const char *tgr_separator_name(char separator);

#endif
