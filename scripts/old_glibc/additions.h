/* What trackgrad uses and glibc 2.17 lacks. The manylinux wheel's build includes this everywhere.
 */
#ifndef TGR_OLD_GLIBC_ADDITIONS_H
#define TGR_OLD_GLIBC_ADDITIONS_H

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TCP_NOTSENT_LOWAT 25 /* as in linux/tcp.h */

/* The old macros call functions, which keeps the loops over cells from being vectorised. */
#undef isfinite
#undef isinf
#undef isnan
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)

static inline pid_t gettid(void) {
    return (pid_t)syscall(SYS_gettid);
}

static inline void *reallocarray(void *items, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(items, bytes);
}

#endif
