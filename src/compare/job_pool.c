/* Independent jobs on several threads. */
#include "compare/job_pool.h"

#include <omp.h>
#include <time.h>

#include "comm/collectives.h"

static bool reports_progress(const tgr_job_pool *pool) {
    return pool->progress && pthread_equal(pthread_self(), pool->caller);
}

static tgr_status poll_for_stop(void *context, tgr_error *error) {
    tgr_job_pool *pool = context;
    double stop = pool->stopping;
    if (!stop && reports_progress(pool))
        stop = pool->progress(pool->context, pool->done, pool->total) != 0;
    TGR_TRY(tgr_group_max(pool->group, &stop, 1, error));
    return stop ? tgr_fail(error, TGR_CALLBACK, "%s", pool->stop_message) : TGR_OK;
}

tgr_progress_hook tgr_pool_hook(tgr_job_pool *pool) {
    return (tgr_progress_hook){poll_for_stop, pool};
}

static void record_failure(tgr_job_pool *pool, const tgr_error *error) {
    if (!atomic_exchange(&pool->stopping, true))
        pool->failure = *error;
}

static void take_jobs(tgr_job_pool *pool, size_t count, tgr_pool_job *job, void *context) {
    tgr_error error;
    pool->busy_workers++;
    for (size_t index = pool->next++; index < count && !pool->stopping; index = pool->next++)
        if (poll_for_stop(pool, &error) != TGR_OK || job(context, index, &error) != TGR_OK)
            record_failure(pool, &error);
    pool->busy_workers--;
    /* Only the caller's thread can learn of a stop, so it keeps polling until all jobs end. */
    while (pool->busy_workers > 0 && reports_progress(pool)) {
        if (poll_for_stop(pool, &error) != TGR_OK)
            record_failure(pool, &error);
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
}

tgr_status tgr_pool_run(tgr_job_pool *pool, int workers, size_t count, tgr_pool_job *job,
                        void *context, tgr_error *error) {
    pool->next = 0;
    if (workers == 1) {
        take_jobs(pool, count, job, context);
    } else {
        int levels = omp_get_max_active_levels();
        omp_set_max_active_levels(omp_get_active_level() + 2); /* a job may start threads too */
#pragma omp parallel num_threads(workers)
        take_jobs(pool, count, job, context);
        omp_set_max_active_levels(levels);
    }
    if (pool->stopping)
        return tgr_fail(error, pool->failure.status, "%s", pool->failure.message);
    return TGR_OK;
}
