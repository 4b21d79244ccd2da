/* The limits of cgroups, read from mock trees of /proc and /sys. */
#include <sys/stat.h>

#include "base/cgroup.h"
#include "check.h"

static int tree; /* each test has a root of its own */

static const char *in_tree(const char *name) {
    char path[256];
    snprintf(path, sizeof path, "%d/%s", tree, name);
    return scratch_path(path);
}

static void put(const char *name, const char *text) {
    char *path = strdup(in_tree(name));
    for (char *slash = path + strlen(scratch_folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    scratch_file(path + strlen(scratch_folder) + 1, text);
    free(path);
}

static void new_tree(const char *cgroups, const char *mounts) {
    tree++;
    put("proc/self/cgroup", cgroups);
    put("proc/self/mountinfo", mounts);
}

static tgr_cgroup_limits assert_limits(double cores, double bytes) {
    tgr_cgroup_limits limits = tgr_cgroup_read(in_tree(""));
    if (limits.cores != cores || limits.bytes != bytes)
        fail_msg("%g cores and %g bytes, expected %g and %g", limits.cores, limits.bytes, cores,
                 bytes);
    return limits;
}

static const char unified[] = "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                              "30 22 0:26 / /cg rw,nosuid shared:4 master:2 - cgroup2 none rw\n";

static void version_2_in_a_container(void **state) {
    (void)state;
    new_tree("0::/\n", unified);
    put("cg/cpu.max", "max 100000\n");
    put("cg/memory.max", "max\n");
    assert_limits(INFINITY, INFINITY);
    put("cg/cpu.max", "125000 50000\n");
    put("cg/memory.max", "8589934592\n");
    assert_limits(2.5, 8589934592);
}

static void the_tightest_of_the_parents_binds(void **state) {
    (void)state;
    new_tree("0::/job:7/step/task\n", unified);
    put("cg/job:7/cpu.max", "300000 100000\n");
    put("cg/job:7/memory.max", "9000\n");
    put("cg/job:7/step/memory.max", "7000\n");
    put("cg/job:7/step/task/cpu.max", "400000 100000\n");
    put("cg/job:7/step/task/memory.max", "max\n");
    put("cg/other/memory.max", "1\n");
    struct stat job;
    assert_int_equal(stat(in_tree("cg/job:7"), &job), 0);
    assert_int_equal(assert_limits(3, 7000).quota_owner, job.st_ino);
}

static void version_1_beside_an_empty_version_2(void **state) {
    (void)state;
    new_tree("5:cpuset:/wrong\n4:memory:/a/b\n2:cpuacct,cpu:/c\n0::/\n",
             "31 30 0:27 / /cg/set rw - cgroup cgroup rw,cpuset\n"
             "32 30 0:28 / /cg/cpu rw - cgroup cgroup rw,cpuacct,cpu\n"
             "33 30 0:29 / /cg/my\\040memory rw - cgroup cgroup rw,memory\n"
             "34 30 0:30 / /cg/unified rw - cgroup2 cgroup2 rw\n");
    put("cg/cpu/cpu.cfs_quota_us", "-1\n");
    put("cg/cpu/cpu.cfs_period_us", "100000\n");
    put("cg/cpu/c/cpu.cfs_quota_us", "50000\n");
    put("cg/cpu/c/cpu.cfs_period_us", "100000\n");
    put("cg/my memory/a/memory.limit_in_bytes", "4096\n");
    put("cg/my memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    assert_limits(0.5, 4096);
}

static void a_mount_that_shows_only_the_container(void **state) {
    (void)state;
    const char *mount = "33 30 0:29 /docker/ab /cg ro - cgroup cgroup rw,memory\n";
    new_tree("4:memory:/docker/ab\n", mount);
    put("cg/memory.limit_in_bytes", "8192\n");
    assert_limits(INFINITY, 8192);
    put("cg/memory.stat", "cache 12\nhierarchical_memory_limit 4096\ntotal_rss 5\n");
    assert_limits(INFINITY, 4096);
    put("proc/self/cgroup", "4:memory:/docker/abc\n");
    assert_limits(INFINITY, INFINITY);
}

static void what_is_not_understood_sets_no_limit(void **state) {
    (void)state;
    tree++;
    assert_limits(INFINITY, INFINITY);
    new_tree("\n0\n0::/\n", "\n - \n1 2 - cgroup2 a b\n30 22 0:26 / /cg rw - cgroup2 none rw");
    const char *texts[] = {"", "\n", "0 0\n", "12x 100\n", "max max\n", "-5 100\n"};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        put("cg/cpu.max", texts[k]);
        put("cg/memory.max", texts[k]);
        assert_limits(INFINITY, INFINITY);
    }
    put("cg/cpu.max", "500");
    put("cg/memory.max", "500");
    assert_limits(INFINITY, 500);
    put("proc/self/cgroup", "0::/../outside\n"); /* of the process's cgroup namespace */
    assert_limits(INFINITY, INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_in_a_container),
        cmocka_unit_test(the_tightest_of_the_parents_binds),
        cmocka_unit_test(version_1_beside_an_empty_version_2),
        cmocka_unit_test(a_mount_that_shows_only_the_container),
        cmocka_unit_test(what_is_not_understood_sets_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
