/* How the ranks of one host share its cores. */
#include "comm/cores.h"

#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"

/* Under OMP_PROC_BIND or OMP_PLACES, OpenMP has already bound this thread to the first of its
 * places. The other threads will get the other places. */
static void add_places(cpu_set_t *cores) {
    int numbers[CPU_SETSIZE];
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, numbers);
        for (int k = 0; k < count; k++)
            CPU_SET(numbers[k], cores);
    }
}

void tgr_own_seat(tgr_seat *seat) {
    tgr_cgroup_limits limits = tgr_cgroup_own();
    *seat = (tgr_seat){.quota = limits.cores, .quota_owner = limits.quota_owner};
    gethostname(seat->host, sizeof seat->host - 1);
    sched_getaffinity(0, sizeof seat->main_cores, &seat->main_cores);
    seat->cores = seat->main_cores;
    if (omp_get_proc_bind() != omp_proc_bind_false)
        add_places(&seat->cores);
}

tgr_core_share tgr_share_cores(const tgr_seat *seats, int count, int rank) {
    const tgr_seat *me = &seats[rank];
    int users[CPU_SETSIZE] = {0}, main_users[CPU_SETSIZE] = {0}, quota_users = 0;
    for (const tgr_seat *other = seats; other < seats + count; other++) {
        if (strcmp(other->host, me->host) != 0)
            continue;
        quota_users += other->quota_owner == me->quota_owner;
        for (int core = 0; core < CPU_SETSIZE; core++) {
            users[core] += CPU_ISSET(core, &other->cores) != 0;
            main_users[core] += CPU_ISSET(core, &other->main_cores) != 0;
        }
    }
    const double slack = 1e-9; /* against rounding */
    double share = slack, main_share = slack, quota = slack + me->quota / quota_users;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        share += CPU_ISSET(core, &me->cores) ? 1.0 / users[core] : 0;
        main_share += CPU_ISSET(core, &me->main_cores) ? 1.0 / main_users[core] : 0;
    }
    share = fmin(share, quota);
    return (tgr_core_share){(int)fmax(share, 1), fmin(share, main_share) < 1};
}
