/* How ranks share the cores and the CPU quota of their host. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "comm/cores.h"

static tgr_seat seat_on(char host, int first_core, int cores) {
    tgr_seat seat = {.host = {host}, .quota = INFINITY};
    for (int core = first_core; core < first_core + cores; core++)
        CPU_SET(core, &seat.cores);
    seat.main_cores = seat.cores;
    return seat;
}

static void assert_share(const tgr_seat *seats, int count, int rank, int threads, bool crowded) {
    tgr_core_share share = tgr_share_cores(seats, count, rank);
    assert_int_equal(share.threads, threads);
    assert_int_equal(share.crowded, crowded);
}

static void ranks_share_the_cores_of_their_host(void **state) {
    (void)state;
    tgr_seat seats[12];
    for (int cores = 1; cores <= 24; cores++)
        for (int count = 1; count < 12; count++) {
            seats[count - 1] = seat_on('a', 0, cores);
            seats[count] = seat_on('b', 0, cores);
            for (int rank = 0; rank < count; rank++)
                seats[rank] = seats[count - 1];
            assert_share(seats, count + 1, 0, count > cores ? 1 : cores / count, count > cores);
            assert_share(seats, count + 1, count, cores, false);
        }
}

static void ranks_share_a_quota_only_within_its_cgroup(void **state) {
    (void)state;
    tgr_seat seats[] = {seat_on('a', 0, 64), seat_on('a', 0, 64)};
    seats[0].quota = seats[1].quota = 6.5;
    assert_share(seats, 2, 0, 3, false);
    seats[1].quota_owner = 1;
    assert_share(seats, 2, 0, 6, false);
    seats[0].quota = 0.5;
    assert_share(seats, 2, 0, 1, true);
}

static void main_threads_bound_to_one_core_are_crowded(void **state) {
    (void)state;
    tgr_seat seats[] = {seat_on('a', 0, 8), seat_on('a', 0, 8)};
    seats[0].main_cores = seats[1].main_cores = seat_on('a', 0, 1).cores;
    assert_share(seats, 2, 0, 4, true);
}

static int own_cores(void) {
    tgr_seat seat;
    tgr_own_seat(&seat);
    return CPU_COUNT(&seat.cores);
}

/* OpenMP reads its variables when a program starts, so this one starts itself again. */
static void binding_threads_costs_no_cores(void **state) {
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    char count[16], *arguments[] = {"test_cores", count, NULL};
    snprintf(count, sizeof count, "%d", CPU_COUNT(&allowed));
    char *settings[] = {"OMP_PROC_BIND=false", "OMP_PROC_BIND=true", "OMP_PLACES=threads"};
    for (size_t k = 0; k < sizeof settings / sizeof *settings; k++) {
        pid_t child = 0;
        int status = -1;
        assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments,
                                     (char *[]){settings[k], NULL}),
                         0);
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
}

int main(int argc, char **argv) {
    if (argc == 2)
        return own_cores() != strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_share_the_cores_of_their_host),
        cmocka_unit_test(ranks_share_a_quota_only_within_its_cgroup),
        cmocka_unit_test(main_threads_bound_to_one_core_are_crowded),
        cmocka_unit_test(binding_threads_costs_no_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
