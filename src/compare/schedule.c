/* Running a comparison: the order of its work, and how many runs go at once. */
#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/collectives.h"
#include "compare/budget.h"
#include "compare/check.h"
#include "compare/defaults.h"
#include "compare/optimum.h"
#include "compare/run.h"
#include "compare/save.h"
#include "compare/step_search.h"
#include "data/data.h"
#include "options/changes.h"
#include "options/settings.h"

typedef struct {
    tgr_comparison *comparison;
    tgr_job_pool pool;
    tgr_progress_hook hook;
    int threads;  /* that the user allows */
    size_t *runs; /* the run of each job */
} schedule;

static tgr_status do_run(void *context, size_t job, tgr_error *error) {
    schedule *work = context;
    tgr_status status = tgr_do_run(work->comparison, work->runs[job], &work->hook, error);
    work->pool.done++;
    return status;
}

static tgr_status do_optimum(void *context, size_t job, tgr_error *error) {
    schedule *work = context;
    return tgr_compute_optimum(work->comparison, work->runs[job], &work->hook, error);
}

/* How many runs fit in memory at once. Each holds a copy of the data, and its method's vectors. */
static double runs_in_memory(const tgr_comparison *comparison) {
    const double spare_vectors = 4, usable_share = 0.7;
    double vectors = 0, data_bytes = 0;
    for (size_t m = 0; m < comparison->factors[TGR_VARY_METHOD].count; m++) {
        const tgr_method_cost *cost = &comparison->factors[TGR_VARY_METHOD].choices[m].cost;
        vectors = fmax(vectors, cost->state + cost->sent[TGR_WIRE_DENSE]);
    }
    if (comparison->problem.data) {
        const tgr_table *table = &comparison->problem.data->table;
        size_t entry = tgr_real_size(table->precision) + (table->first ? sizeof(int32_t) : 0);
        data_bytes = (double)(tgr_table_start(table, table->rows) * entry);
    }
    size_t real = tgr_factor_named(comparison, "precision")
                      ? sizeof(double)
                      : tgr_real_size(tgr_settings_of(comparison->options)->precision);
    double bytes = data_bytes + (vectors + spare_vectors) * comparison->sample.nodes *
                                    comparison->sample.dimension * (double)real;
    bool tuned = false;
    for (size_t run = 0; run < comparison->run_count; run += comparison->seeds)
        tuned |= tgr_is_tuned(comparison, run);
    bytes *= tuned ? TGR_TUNING_RUNS : 1;
    return (usable_share * tgr_memory_limit() - data_bytes) / bytes;
}

static int count_workers(const schedule *work, size_t jobs) {
    const tgr_problem *problem = &work->comparison->problem;
    if (problem->group || problem->oracle) /* both may be used only on the caller's thread */
        return 1;
    if (tgr_factor_named(work->comparison, "threads")) /* each run has its own number */
        return 1;
    return (int)fmax(1, fmin(fmin(work->threads, (double)jobs), runs_in_memory(work->comparison)));
}

/* Whole runs share cores better than the threads of one run do. Runs get threads of their own only
 * when cores are left over. */
static tgr_status do_jobs(schedule *work, tgr_pool_job *job, size_t count, tgr_error *error) {
    tgr_comparison *comparison = work->comparison;
    int workers = count_workers(work, count);
    if (!comparison->problem.group)
        TGR_TRY(tgr_options_set_number(comparison->options, "threads",
                                       floor((double)work->threads / workers), error));
    return tgr_pool_run(&work->pool, workers, count, job, work, error);
}

static tgr_status do_optima(schedule *work, tgr_error *error) {
    size_t count = 0;
    for (size_t run = 0; run < work->comparison->run_count; run++)
        if (tgr_needs_optimum(work->comparison, run))
            work->runs[count++] = run;
    TGR_TRY(do_jobs(work, do_optimum, count, error));
    tgr_share_optima(work->comparison);
    return TGR_OK;
}

/* Those that borrow a step wait for those that tune it. */
static tgr_status do_runs(schedule *work, bool followers, tgr_error *error) {
    for (int borrowers = 0; borrowers < 2; borrowers++) {
        size_t count = 0;
        for (size_t run = 0; run < work->comparison->run_count; run++)
            if (tgr_follows_exact_runs(work->comparison, run) == followers &&
                tgr_borrows_step(work->comparison, run) == borrowers)
                work->runs[count++] = run;
        TGR_TRY(do_jobs(work, do_run, count, error));
    }
    return TGR_OK;
}

static tgr_status do_all(schedule *work, tgr_error *error) {
    TGR_TRY(do_optima(work, error));
    TGR_TRY(do_runs(work, false, error));
    tgr_set_followers_budget(work->comparison);
    return do_runs(work, true, error);
}

static tgr_status refuse_if_nothing_ran(const tgr_comparison *comparison, tgr_error *error) {
    for (size_t run = 0; run < comparison->run_count; run++)
        if (comparison->records[run].rows > 0)
            return TGR_OK;
    return tgr_fail(error, TGR_INVALID, "%s", comparison->records[0].reason);
}

tgr_status tgr_comparison_run(tgr_comparison *comparison, tgr_comparison_progress progress,
                              void *context, tgr_error *error) {
    schedule work = {.comparison = comparison,
                     .pool = {.progress = progress,
                              .context = context,
                              .caller = pthread_self(),
                              .group = comparison->problem.group,
                              .stop_message = "the comparison was stopped"},
                     .threads = TGR_MIN(tgr_thread_limit(comparison->options), 1024)};
    TGR_TRY(
        tgr_group_agree(comparison->problem.group, tgr_complete_grid(comparison, error), error));
    work.pool.total = comparison->run_count;
    work.hook = tgr_pool_hook(&work.pool);
    TGR_TRY(tgr_claim_comparison_folder(comparison, error));
    TGR_TRY(tgr_check_grid(comparison, &work.hook, error));
    TGR_TRY(tgr_group_agree(comparison->problem.group, tgr_find_exact_methods(comparison, error),
                            error));
    work.runs = tgr_zeros(comparison->run_count, sizeof *work.runs);
    tgr_status status = work.runs ? do_all(&work, error) : tgr_no_memory(error);
    tgr_note_budgets(comparison);
    free(work.runs);
    comparison->complete = status == TGR_OK;
    return status == TGR_OK ? refuse_if_nothing_ran(comparison, error) : status;
}
