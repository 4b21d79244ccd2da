/* Where a run's files go, and what they may replace. */
#include "solver/save.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/collectives.h"
#include "network/mixing_details.h"
#include "options/settings.h"
#include "solver/run_files.h"

/* The ranks that share an output folder. Each site of a study has its own. */
static tgr_group *sharers(const tgr_run *run) {
    return tgr_group_is_study(run->job.host.group) ? NULL : run->job.host.group;
}

static tgr_status save_set(tgr_run *run, tgr_folder *folder, const char *command,
                           tgr_error *error) {
    tgr_group *group = run->job.host.group;
    const char *drafts = NULL;
    tgr_status status = tgr_group_agree(group, tgr_folder_begin(folder, &drafts, error), error);
    if (status == TGR_OK)
        status = tgr_write_run_files(run, drafts, command, error);
    /* The other ranks give up an earlier checkpoint only once rank 0 has succeeded. */
    status =
        tgr_group_agree(group, drafts ? tgr_folder_finish(folder, status, error) : status, error);
    return drafts ? status : tgr_folder_finish(folder, status, error);
}

static tgr_folder_use use_of(const tgr_run *run) {
    const tgr_settings *settings = run->job.settings;
    return (tgr_folder_use){.kind = TGR_BY_TRAIN,
                            .inputs = &run->inputs,
                            .overwrite = settings->overwrite,
                            .resume = settings->resume,
                            .could_resume =
                                !settings->resume && !tgr_group_is_study(run->job.host.group),
                            .rank = tgr_group_rank(sharers(run)),
                            .per_rank = run->job.per_rank,
                            .writes_checkpoints = settings->checkpoint_every || settings->resume};
}

tgr_status tgr_claim_output(tgr_run *run, const tgr_problem *problem, tgr_error *error) {
    const tgr_settings *settings = run->job.settings;
    if (problem->data)
        tgr_paths_extend(&run->inputs, &problem->data->files);
    if (run->job.test)
        tgr_paths_extend(&run->inputs, &run->job.test->files);
    tgr_paths_extend(&run->inputs, &run->job.mixing->details->network->files);
    tgr_paths_add(&run->inputs, settings->method);
    if (!settings->out)
        return TGR_OK;
    tgr_folder_use use = use_of(run);
    return tgr_group_agree(run->job.host.group,
                           tgr_folder_claim(settings->out, &use, &run->folder, error), error);
}

/* How far a run with this status got, from 0 up. A model replaces only one that got no further. */
enum { GOT_TO_THE_END = 3 };
static int progress_of(const char *status) {
    static const struct {
        tgr_outcome outcome;
        int progress;
    } cut_short[] = {
        {TGR_DIVERGED, 0}, {TGR_RUNNING, 1}, {TGR_INTERRUPTED, 1}, {TGR_NOT_CONVERGED, 2}};
    for (size_t k = 0; status && k < TGR_LENGTH(cut_short); k++)
        if (strcmp(status, tgr_outcome_name(cut_short[k].outcome)) == 0)
            return cut_short[k].progress;
    return GOT_TO_THE_END;
}

static bool holds_better_model(const char *path, tgr_outcome outcome) {
    int own = progress_of(tgr_outcome_name(outcome));
    const char *name = tgr_first_file(path, TGR_BY_TRAIN);
    if (own == GOT_TO_THE_END || !name || strcmp(name, "model.json") != 0)
        return false;
    json_t *model = json_load_file(tgr_path_in(path, name).text, 0, NULL);
    const json_t *status = json_object_get(json_object_get(model, "training"), "status");
    bool better = progress_of(json_string_value(status)) > own;
    json_decref(model);
    return better;
}

/* Saves into `folder`, which is claimed, unless that would cost a better model. */
static tgr_status save_or_yield(tgr_run *run, tgr_folder *folder, const char *path,
                                const char *command, tgr_error *error) {
    tgr_group *group = sharers(run);
    double yields = tgr_group_rank(group) == 0 && holds_better_model(path, run->ending.outcome);
    TGR_TRY(tgr_group_max(group, &yields, 1, error));
    if (yields == 0) {
        TGR_TRY(save_set(run, folder, command, error));
        run->saved = "here";
        return TGR_OK;
    }
    bool checkpointed = run->ending.outcome == TGR_INTERRUPTED && folder == run->folder;
    if (checkpointed || run->ending.outcome == TGR_DIVERGED) {
        tgr_note(run->job.notes,
                 "The folder keeps the files of an earlier run, which got further. %s",
                 checkpointed ? "This run wrote only its checkpoint."
                              : "For this run's curves, give another --out.");
        /* The other sites may be writing, and need this one's part of the sums. */
        return group == run->job.host.group ? TGR_OK : tgr_write_run_files(run, NULL, NULL, error);
    }
    tgr_note(run->job.notes,
             "The folder keeps the files of an earlier run, which got further. This "
             "run's files are in its subfolder 'unfinished'.");
    tgr_folder_use use = use_of(run);
    tgr_folder *aside = NULL;
    tgr_status status =
        tgr_group_agree(group, tgr_folder_claim_aside(path, &use, &aside, error), error);
    if (status == TGR_OK)
        status = save_set(run, aside, command, error);
    run->saved = status == TGR_OK ? "aside" : NULL;
    tgr_folder_release(aside);
    return status;
}

tgr_status tgr_run_save(tgr_run *run, const char *folder, const char *command, tgr_error *error) {
    run->saved = NULL;
    double elsewhere = tgr_group_rank(sharers(run)) == 0 && !tgr_folder_is(run->folder, folder);
    TGR_TRY(tgr_group_max(sharers(run), &elsewhere, 1, error));
    if (elsewhere == 0)
        return save_or_yield(run, run->folder, folder, command, error);
    tgr_folder_use use = use_of(run);
    use.resume = use.writes_checkpoints = false; /* the run's checkpoint is not there */
    tgr_folder *other = NULL;
    tgr_status status =
        tgr_group_agree(run->job.host.group, tgr_folder_claim(folder, &use, &other, error), error);
    if (status == TGR_OK)
        status = save_or_yield(run, other, folder, command, error);
    tgr_folder_release(other);
    return status;
}
