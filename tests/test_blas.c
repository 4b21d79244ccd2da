/* The guard holds OpenBLAS to one thread for as long as any thread needs that. */
#include <omp.h>
#include <pthread.h>

#include "check.h"
#include "linalg/blas.h"

static pthread_barrier_t turn;

static void *hold_past_the_other(void *threads_seen) {
    tgr_blas_threads before = tgr_blas_serial();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    *(int *)threads_seen = openblas_get_num_threads();
    tgr_blas_restore(before);
    return NULL;
}

static void overlapping_users_restore_the_count_once(void **state) {
    (void)state;
    openblas_set_num_threads(2);
    omp_set_num_threads(3);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_t other;
    int threads_seen = 0;
    tgr_blas_threads before = tgr_blas_serial();
    assert_int_equal(pthread_create(&other, NULL, hold_past_the_other, &threads_seen), 0);
    pthread_barrier_wait(&turn);
    tgr_blas_restore(before);
    pthread_barrier_wait(&turn);
    pthread_join(other, NULL);
    assert_int_equal(threads_seen, 1);
    assert_int_equal(openblas_get_num_threads(), 2);
    assert_int_equal(omp_get_max_threads(), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(overlapping_users_restore_the_count_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
