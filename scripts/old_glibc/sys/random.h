/* Stands for a header that glibc 2.17 lacks. */
#ifndef TGR_OLD_GLIBC_SYS_RANDOM_H
#define TGR_OLD_GLIBC_SYS_RANDOM_H

#include <sys/syscall.h>
#include <unistd.h>

static inline ssize_t getrandom(void *bytes, size_t length, unsigned flags) {
    return syscall(SYS_getrandom, bytes, length, flags);
}

#endif
