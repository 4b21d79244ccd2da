/* Allocation with checked sizes. */
#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"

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

double tgr_memory_limit(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return fmin(fmin(physical, (double)limit.rlim_cur), tgr_cgroup_own().bytes);
}
