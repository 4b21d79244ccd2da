/* Joining the other ranks that mpirun or srun started. */
#ifndef TGR_CLI_RANKS_H
#define TGR_CLI_RANKS_H

#include "command.h"

/* Sets the call's group, unless it has --no-mpi or is the only task. Returns the failure to start
 * MPI, or else the ranks' verdict on `parsed`: they join even after a bad command line, so that
 * only one prints the error. */
tgr_status cli_join_ranks(cli_call *call, tgr_status parsed, tgr_error *error);

#endif
