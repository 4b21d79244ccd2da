/* Facts about a group. */
#include "comm/group.h"

#include <omp.h>

#include "base/cgroup.h"
#include "base/memory.h"
#include "comm/state.h"

int tgr_group_rank(const tgr_group *group) {
    return group ? group->rank : 0;
}

int tgr_group_size(const tgr_group *group) {
    return group ? group->size : 1;
}

int tgr_group_cores(const tgr_group *group) {
    int threads = tgr_within_quota(omp_get_max_threads());
    return group ? TGR_MIN(group->cores, threads) : threads;
}

bool tgr_group_broken(const tgr_group *group) {
    return group && group->failure.status != TGR_OK;
}

bool tgr_group_speaks(const tgr_group *group) {
    return !group || group->rank == group->reporter;
}

bool tgr_group_withheld(const tgr_group *group) {
    return group && group->withheld;
}
