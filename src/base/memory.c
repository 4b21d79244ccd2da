/* Allocation with checked sizes. */
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/text.h"

enum { HUGE_PAGE = 2 << 20 };

void *tgr_zeros(size_t count, size_t size) {
    return calloc(TGR_MAX(count, 1), TGR_MAX(size, 1));
}

void *tgr_aligned(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        return NULL;
    bool large = bytes / 2 >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, large ? HUGE_PAGE : TGR_CACHE_LINE, TGR_MAX(bytes, 1)) != 0)
        return NULL;
    if (large)
        madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint, so failure is harmless */
    return memory;
}

bool tgr_reserve(void *array, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity)
        return true;
    size_t larger = TGR_MAX(needed, *capacity + *capacity / 2 + 8);
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, larger, size);
    if (!items)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = larger;
    return true;
}

typedef struct {
    double bytes;
    const char *cause;
} memory_limit;

static memory_limit tightest_limit(void) {
    struct rlimit addresses = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &addresses);
    const memory_limit limits[] = {
        {(double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
         "is all that this host has"},
        {(double)addresses.rlim_cur, "`ulimit -v` sets"},
        {tgr_cgroup_own().bytes, "the cgroup of this container or job sets"}};
    memory_limit tightest = limits[0];
    for (size_t k = 1; k < TGR_LENGTH(limits); k++)
        if (limits[k].bytes < tightest.bytes)
            tightest = limits[k];
    return tightest;
}

double tgr_memory_limit(void) {
    return tightest_limit().bytes;
}

tgr_limit_text tgr_describe_memory_limit(void) {
    memory_limit limit = tightest_limit();
    tgr_limit_text words;
    tgr_format(words.text, sizeof words.text, "memory limit of %.3g GB, which %s",
               limit.bytes / 1e9, limit.cause);
    return words;
}
