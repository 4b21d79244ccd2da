/* The texts of --help. */
#ifndef TGR_CLI_HELP_H
#define TGR_CLI_HELP_H

#include "command.h"

/* For the details of each command that takes a network. */
#define CLI_NETWORKS_HELP                                                                          \
    "A network is a file (edge list, MatrixMarket, GML or GraphML) or a generator\n"               \
    "with N nodes:\n"                                                                              \
    "  fixed     ring:N, path:N, star:N, complete:N, grid:RxC, torus:RxC,\n"                       \
    "            hypercube:N, exponential:N, interpolated:N,ALPHA\n"                               \
    "  random    erdos-renyi:N,CHANCE, regular:N,DEGREE, geometric:N,RADIUS\n"                     \
    "  directed  directed-ring:N, directed-exponential:N, directed-random:N,K\n"                   \
    "  changing  one-peer:N, base:N,K, matching:N, matching:NETWORK,\n"                            \
    "            sequence:FILE1,FILE2,...\n\n"

/* `commands` ends with NULL. */
void cli_print_overview(FILE *stream, const cli_command *const *commands);
void cli_print_help(const cli_command *command);

#endif
