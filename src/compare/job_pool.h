/* Independent jobs on several threads, with progress reported on the caller's thread. */
#ifndef TGR_COMPARE_JOB_POOL_H
#define TGR_COMPARE_JOB_POOL_H

#include <pthread.h>
#include <stdatomic.h>

#include "trackgrad/group.h"

/* Called about ten times a second during long work. Any other status than TGR_OK ends that work. */
typedef struct {
    tgr_status (*call)(void *context, tgr_error *error);
    void *context;
} tgr_progress_hook;

typedef struct {
    /* The user's callback, which may be NULL. Returning non-zero stops all jobs. */
    int (*progress)(void *context, size_t done, size_t total);
    void *context;
    pthread_t caller; /* the only thread on which it may be called */
    size_t total;
    atomic_size_t done;       /* the jobs count this up */
    tgr_group *group;         /* whose ranks stop together; it allows only one worker */
    const char *stop_message; /* of the error after a stop */

    /* The rest starts as zeros. */
    atomic_size_t next;
    atomic_int busy_workers;
    atomic_bool stopping;
    tgr_error failure; /* written by the worker that sets `stopping` */
} tgr_job_pool;

/* For jobs to call during long work. It fails once the user or another job has stopped the pool. */
tgr_progress_hook tgr_pool_hook(tgr_job_pool *pool);

typedef tgr_status tgr_pool_job(void *context, size_t index, tgr_error *error);

/* Does the jobs numbered 0 to count − 1, starting them in that order. Returns the first failure. */
tgr_status tgr_pool_run(tgr_job_pool *pool, int workers, size_t count, tgr_pool_job *job,
                        void *context, tgr_error *error);

#endif
