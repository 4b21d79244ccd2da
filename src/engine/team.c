/* The engine's threads: starting them, and making them wait for each other. */
#include <omp.h>
#include <sched.h>

#include "base/error.h"
#include "engine/state.h"

enum { SPINS_BEFORE_YIELD = 200 };

tgr_status tgr_team_run(tgr_engine *engine, void (*work)(tgr_team *, void *), void *context,
                        tgr_error *error) {
    unsigned passes = engine->passes;
    if (engine->failure.status == TGR_OK && engine->autotuner.threads == 1) {
        tgr_team team = {engine, 0, 1, passes};
        work(&team, context);
        engine->passes = team.passes;
    } else if (engine->failure.status == TGR_OK) {
#pragma omp parallel num_threads(engine->autotuner.threads)
        {
            tgr_team team = {engine, omp_get_thread_num(), omp_get_num_threads(), passes};
            work(&team, context);
            if (team.thread == 0)
                engine->passes = team.passes;
        }
    }
    if (engine->failure.status != TGR_OK && error)
        *error = engine->failure;
    return engine->failure.status;
}

/* OpenMP's own barrier makes a system call each time, and spins for milliseconds when the thread
 * that it waits for has lost its core. This one does neither. */
void tgr_team_barrier(tgr_team *team) {
    if (team->threads == 1)
        return;
    tgr_engine *engine = team->engine;
    unsigned releases = atomic_load(&engine->releases);
    if (atomic_fetch_add(&engine->arrivals, 1) + 1 == (unsigned)team->threads) {
        atomic_store_explicit(&engine->arrivals, 0, memory_order_relaxed);
        atomic_store_explicit(&engine->releases, releases + 1, memory_order_release);
        return;
    }
    for (unsigned spins = 0; atomic_load(&engine->releases) == releases; spins++) {
        if (spins >= SPINS_BEFORE_YIELD)
            sched_yield();
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

bool tgr_team_check(tgr_team *team) {
    tgr_team_barrier(team);
    bool ok = team->engine->failure.status == TGR_OK;
    if (team->engine->host.group) /* all must read the status before thread 0 can write it again */
        tgr_team_barrier(team);
    return ok;
}

void tgr_callback_failed(tgr_engine *engine) {
    tgr_set_error(&engine->failure, TGR_CALLBACK, "the gradient callback stopped the run");
}
