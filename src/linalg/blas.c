/* OpenBLAS has one thread count for the whole process. The first user saves it and the last one
 * restores it, so that no run changes it under another. */
#include "linalg/blas.h"

#include <omp.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users, saved_threads;

tgr_blas_threads tgr_blas_serial(void) {
    tgr_blas_threads before = {omp_get_max_threads()};
    pthread_mutex_lock(&lock);
    if (users++ == 0) {
        saved_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
    omp_set_num_threads(1);
    return before;
}

void tgr_blas_restore(tgr_blas_threads before) {
    pthread_mutex_lock(&lock);
    if (--users == 0)
        openblas_set_num_threads(saved_threads);
    pthread_mutex_unlock(&lock);
    omp_set_num_threads(before.openmp);
}
