/* The limits that a container or a scheduler sets through Linux's control groups (cgroups). */
#ifndef TGR_BASE_CGROUP_H
#define TGR_BASE_CGROUP_H

#include <stdint.h>

/* The tightest limits of a process's cgroups and their parents. INFINITY where there is none. */
typedef struct {
    double bytes;
    double cores;         /* the quota of CPU time, over its period */
    uint64_t quota_owner; /* the inode of the cgroup with that quota, whose processes share it */
} tgr_cgroup_limits;

/* Reads version 1 and 2 from the /proc and the mounts under `root`, which is "" except in tests.
 * A file that is missing or not understood sets no limit. */
tgr_cgroup_limits tgr_cgroup_read(const char *root);

/* This process's limits, as they were at the first call. */
tgr_cgroup_limits tgr_cgroup_own(void);

/* `threads`, or as many as the quota keeps busy if that is fewer. At least 1. */
int tgr_within_quota(int threads);

#endif
