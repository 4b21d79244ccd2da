/* Finds this process's cgroups, and reads their limits. See cgroups(7) and proc(5). */
#include "base/cgroup.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A line of mountinfo. The folder `point` shows the cgroup `top`, which in a container is often the
 * container's own. */
typedef struct {
    char *top, *point, *type, *options;
} mount_entry;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The positive number that is word `index`, from 0, of the first line that starts with `key`.
 * Otherwise INFINITY, as for "max" and "-1", by which the kernel means no limit. */
static double read_number(const char *folder, const char *name, const char *key, int index) {
    FILE *file = open_in(folder, name);
    if (!file)
        return INFINITY;
    char line[256], *rest = NULL, *word = NULL;
    while (!rest && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            rest = line;
    fclose(file);
    for (int k = 0; k <= index; k++)
        word = strsep(&rest, " \n");
    char *end = NULL;
    long long number = word ? strtoll(word, &end, 10) : 0;
    return number > 0 && !*end ? (double)number : INFINITY;
}

static void add_quota(const char *folder, double quota, double period, tgr_cgroup_limits *limits) {
    struct stat info;
    if (isfinite(quota) && isfinite(period) && quota / period <= limits->cores &&
        stat(folder, &info) == 0) {
        limits->cores = quota / period;
        limits->quota_owner = info.st_ino;
    }
}

static void add_version_2(const char *folder, tgr_cgroup_limits *limits) {
    limits->bytes = fmin(limits->bytes, read_number(folder, "memory.max", "", 0));
    add_quota(folder, read_number(folder, "cpu.max", "", 0), read_number(folder, "cpu.max", "", 1),
              limits);
}

static void add_version_1_cpu(const char *folder, tgr_cgroup_limits *limits) {
    add_quota(folder, read_number(folder, "cpu.cfs_quota_us", "", 0),
              read_number(folder, "cpu.cfs_period_us", "", 0), limits);
}

static void add_version_1_memory(const char *folder, tgr_cgroup_limits *limits) {
    limits->bytes = fmin(limits->bytes, read_number(folder, "memory.limit_in_bytes", "", 0));
}

/* Version 2 is one tree of cgroups. Version 1 has a tree for each controller. */
typedef struct {
    const char *type, *controller;
    void (*add)(const char *folder, tgr_cgroup_limits *limits);
} hierarchy;

static const hierarchy hierarchies[] = {{"cgroup2", "", add_version_2},
                                        {"cgroup", "cpu", add_version_1_cpu},
                                        {"cgroup", "memory", add_version_1_memory},
                                        {0}};

/* Whether `name` is an item of a list with commas. The empty list has the item "". */
static bool lists(const char *list, const char *name) {
    for (;; list++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

/* The process's cgroup in a hierarchy, from lines of the form ID:CONTROLLERS:PATH. */
static bool find_cgroup(const char *root, const hierarchy *tree, char path[PATH_MAX]) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return false;
    bool found = false;
    for (char line[PATH_MAX]; !found && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && lists(controllers, tree->controller);
        if (found)
            snprintf(path, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static void unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++)
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    *to = '\0';
}

/* The fields are: ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS. */
static bool parse_mount(char *line, mount_entry *mount) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int field = 0; field < 4; field++)
        mount->top = strsep(&line, " ");
    mount->point = strsep(&line, " ");
    mount->type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->options = strsep(&tail, "\n");
    if (!mount->point || !mount->options)
        return false;
    unescape(mount->top);
    unescape(mount->point);
    return true;
}

/* What follows `top` in `path`, or NULL if the cgroup is not within `top`. */
static const char *path_below(const char *top, const char *path) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(path, top, length) != 0)
        return NULL;
    const char *rest = path + length;
    bool outside = strncmp(rest, "/..", 3) == 0 && (rest[3] == '/' || !rest[3]);
    return !outside && (*rest == '/' || !*rest) ? rest : NULL;
}

/* A parent's limit binds its children too, so this climbs from the cgroup to the mount point. */
static void add_mount(const char *root, const mount_entry *mount, const hierarchy *tree,
                      tgr_cgroup_limits *limits) {
    char path[PATH_MAX], folder[PATH_MAX];
    const char *below = find_cgroup(root, tree, path) ? path_below(mount->top, path) : NULL;
    if (!below || snprintf(folder, PATH_MAX, "%s%s%s", root, mount->point, below) >= PATH_MAX)
        return;
    if (tree->add == add_version_1_memory) /* this also covers parents that the mount hides */
        limits->bytes = fmin(limits->bytes,
                             read_number(folder, "memory.stat", "hierarchical_memory_limit ", 1));
    char *start = folder + strlen(root) + strlen(mount->point);
    for (char *end = start + strlen(start); end; end = strrchr(start, '/')) {
        *end = '\0';
        tree->add(folder, limits);
    }
}

tgr_cgroup_limits tgr_cgroup_read(const char *root) {
    tgr_cgroup_limits limits = {.bytes = INFINITY, .cores = INFINITY};
    FILE *file = open_in(root, "proc/self/mountinfo");
    if (!file)
        return limits;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        mount_entry mount;
        if (!parse_mount(line, &mount))
            continue;
        for (const hierarchy *tree = hierarchies; tree->type; tree++)
            if (strcmp(mount.type, tree->type) == 0 &&
                (!*tree->controller || lists(mount.options, tree->controller)))
                add_mount(root, &mount, tree, &limits);
    }
    free(line);
    fclose(file);
    return limits;
}

static tgr_cgroup_limits own;

static void read_own(void) {
    own = tgr_cgroup_read("");
}

tgr_cgroup_limits tgr_cgroup_own(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own);
    return own;
}

/* Rounded down, because threads that use up the quota are all stopped until the next period. */
int tgr_within_quota(int threads) {
    return (int)fmax(1, fmin(threads, tgr_cgroup_own().cores));
}
