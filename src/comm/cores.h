/* How the ranks of one host share its cores. */
#ifndef TGR_COMM_CORES_H
#define TGR_COMM_CORES_H

#include <sched.h>

#include "comm/state.h"

/* Where a rank runs, and on which cores. */
typedef struct {
    char host[TGR_HOST_BYTES];
    cpu_set_t cores;      /* of all its threads */
    cpu_set_t main_cores; /* of the thread that waits for messages */
    double quota;         /* in cores */
    uint64_t quota_owner; /* see tgr_cgroup_limits */
} tgr_seat;

void tgr_own_seat(tgr_seat *seat);

typedef struct {
    int threads;  /* at least 1 */
    bool crowded; /* waiting for a message would keep another rank from running */
} tgr_core_share;

/* A core or a quota that k ranks of a host may use counts for each of them as 1/k of it. */
tgr_core_share tgr_share_cores(const tgr_seat *seats, int count, int rank);

#endif
