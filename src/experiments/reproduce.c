/* Running the experiments, side by side on the threads. */
#include "trackgrad/reproduce.h"

#include <string.h>

#include "base/error.h"
#include "base/folder.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "experiments/claims.h"
#include "experiments/findings.h"
#include "options/settings.h"

static const tgr_claim *const claims[] = {&tgr_heterogeneity, &tgr_speed_up,    &tgr_floor_p,
                                          &tgr_floor_c,       &tgr_contraction, &tgr_rate_p,
                                          &tgr_rate_pc,       &tgr_consensus,   &tgr_d2_limit,
                                          &tgr_sublinear,     &tgr_paper_p,     &tgr_paper_c};

enum { RUNS_PER_SEED = 1000 }; /* more than any experiment makes */

const char *tgr_experiment_name(size_t index) {
    return index < TGR_LENGTH(claims) ? claims[index]->name : NULL;
}

const char *tgr_experiment_claim(size_t index) {
    return index < TGR_LENGTH(claims) ? claims[index]->statement : NULL;
}

/* Narrows the findings to the experiment of that name. */
static tgr_status choose(const char *name, tgr_findings *findings, tgr_error *error) {
    char names[256] = "";
    for (size_t k = 0; k < TGR_LENGTH(claims); k++) {
        if (strcmp(name, claims[k]->name) == 0) {
            *findings = (tgr_findings){.count = 1, .claims = claims + k};
            return TGR_OK;
        }
        tgr_append(names, sizeof names, ", ", "%s", claims[k]->name);
    }
    return tgr_fail(error, TGR_INVALID, "there is no experiment '%s'. The experiments are %s", name,
                    names);
}

typedef struct {
    const tgr_findings *findings;
    tgr_experiment *experiments;
    tgr_job_pool *pool;
    int64_t seed;
} schedule;

static tgr_status run_one(void *context, size_t job, tgr_error *error) {
    const schedule *work = context;
    size_t k = work->findings->count - 1 - job; /* the longest are listed last, and start first */
    tgr_experiment *experiment = &work->experiments[k];
    experiment->seed = work->seed;
    experiment->hook = tgr_pool_hook(work->pool);
    work->findings->claims[k]->run(experiment);
    tgr_run_free(experiment->run);
    work->pool->done++;
    *error = experiment->error;
    return error->status;
}

static tgr_status run_all(const tgr_findings *findings, tgr_experiment *experiments,
                          const tgr_options *options, tgr_job_pool *pool, tgr_error *error) {
    schedule work = {findings, experiments, pool,
                     tgr_settings_of(options)->seed % 1000000000000 * RUNS_PER_SEED};
    int workers = TGR_MIN(tgr_thread_limit(options), (int)findings->count);
    return tgr_pool_run(pool, workers, findings->count, run_one, &work, error);
}

static tgr_status save(const tgr_findings *findings, tgr_folder *folder, const char *command,
                       tgr_error *error) {
    const char *drafts = NULL;
    TGR_TRY(tgr_folder_begin(folder, &drafts, error));
    return tgr_findings_save(findings, drafts, command, error);
}

static tgr_status reproduce(tgr_findings findings, const tgr_options *options, const char *command,
                            tgr_job_pool *pool, char **json, tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    tgr_folder_use use = {.kind = TGR_BY_REPRODUCE, .overwrite = settings->overwrite};
    tgr_folder *folder = NULL;
    if (settings->out) /* better to fail before the runs than after them */
        TGR_TRY(tgr_folder_claim(settings->out, &use, &folder, error));
    tgr_experiment *experiments = tgr_zeros(findings.count, sizeof *experiments);
    findings.experiments = experiments;
    tgr_status status =
        experiments ? run_all(&findings, experiments, options, pool, error) : tgr_no_memory(error);
    if (status == TGR_OK && folder)
        status = tgr_folder_finish(folder, save(&findings, folder, command, error), error);
    tgr_folder_release(folder);
    if (status == TGR_OK)
        status = tgr_json_text(json_pack("{so sI}", "claims", tgr_findings_json(&findings), "seed",
                                         (json_int_t)tgr_settings_of(options)->seed),
                               json, error);
    free(experiments);
    return status;
}

tgr_status tgr_reproduce(const char *name, const tgr_options *options, const char *command,
                         tgr_reproduce_progress progress, void *context, char **json,
                         tgr_error *error) {
    tgr_findings findings = {.count = TGR_LENGTH(claims), .claims = claims};
    *json = NULL;
    if (name)
        TGR_TRY(choose(name, &findings, error));
    tgr_job_pool pool = {.progress = progress,
                         .context = context,
                         .caller = pthread_self(),
                         .total = findings.count,
                         .stop_message = "the experiments were stopped"};
    return reproduce(findings, options, command, &pool, json, error);
}
