/* Several processes that share one run, over MPI. A NULL group is one process alone.
 *
 * A program that may be started by mpirun ends like this, so that a failure is told once:
 *
 *     status = tgr_group_agree(group, status, &error);
 *     if (status != TGR_OK && (tgr_group_speaks(group) || tgr_group_withheld(group)))
 *         fprintf(stderr, "%s\n", error.message);
 *     fflush(NULL);
 *     tgr_group_abort_if_broken(group, exit_status);
 *     tgr_group_free(group);
 */
#ifndef TRACKGRAD_GROUP_H
#define TRACKGRAD_GROUP_H

#include "trackgrad/options.h"

typedef struct tgr_group tgr_group;

/* How many tasks mpirun or srun started together with this one, itself included, or 1 without
 * them. It reads only the environment, and does not start MPI. */
TGR_API int tgr_group_launched_size(void);

/* All the ranks that mpirun or srun started, or NULL if this process was not started as one of
 * several. Initialises MPI (funneled) unless the caller has, and then tgr_group_free finalises it.
 * If MPI cannot start, it usually ends the process itself.
 * Uses the option `timeout`; `options` may be NULL. Collective. */
TGR_API tgr_status tgr_group_from_launcher(const tgr_options *options, tgr_group **group,
                                           tgr_error *error);

/* The ranks of a communicator, given by its Fortran handle: MPI_Comm_c2f(comm) in C (see
 * trackgrad/group_mpi.h), comm.py2f() in mpi4py. The group works on a duplicate, and must be freed
 * before the caller finalises MPI. A communicator of one rank gives NULL. Collective. */
TGR_API tgr_status tgr_group_from_handle(int handle, const tgr_options *options, tgr_group **group,
                                         tgr_error *error);

/* Waits for the other ranks, for no longer than the time limit, and frees the group. Print before
 * this call: once a rank has exited with a failure, the launcher kills the others. Collective. */
TGR_API void tgr_group_free(tgr_group *group);

TGR_API int tgr_group_rank(const tgr_group *group);
TGR_API int tgr_group_size(const tgr_group *group);

/* Call after work that may fail on some ranks only. If any `status` is a failure, every rank gets
 * the lowest such rank's status and message, prefixed with that rank and its host unless all ranks
 * failed alike. Ranks that are waiting for this one in another call fail too, and the group is
 * then broken. A message may quote private data, so the other ranks get it only up to its first
 * quotation mark or square bracket. Collective. */
TGR_API tgr_status tgr_group_agree(tgr_group *group, tgr_status status, tgr_error *error);

/* Whether the last failure was this rank's own, and only this rank has the whole message. It should
 * then print it too. */
TGR_API bool tgr_group_withheld(const tgr_group *group);

/* Whether a rank fell silent or out of step. Every later call on the group fails at once with the
 * same message, and the job has to be aborted, since finalising MPI would hang. */
TGR_API bool tgr_group_broken(const tgr_group *group);

/* Whether this is the one rank that should print: rank 0, or in a broken group the lowest rank
 * that still answers. */
TGR_API bool tgr_group_speaks(const tgr_group *group);

/* If the group is broken, ends all ranks with `exit_status` through MPI_Abort and does not return.
 * The other ranks first leave the one that speaks a few seconds to do so. */
TGR_API void tgr_group_abort_if_broken(tgr_group *group, int exit_status);

#endif
