/* Where a comparison's files go, and what they may replace. */
#include "compare/save.h"

#include "base/error.h"
#include "comm/collectives.h"
#include "compare/csv.h"
#include "compare/latex.h"
#include "compare/report.h"
#include "data/data.h"
#include "network/network.h"
#include "options/settings.h"

static void list_inputs(const tgr_comparison *comparison, tgr_paths *inputs) {
    const tgr_problem *problem = &comparison->problem;
    if (problem->data)
        tgr_paths_extend(inputs, &problem->data->files);
    if (problem->test)
        tgr_paths_extend(inputs, &problem->test->files);
    if (problem->network)
        tgr_paths_extend(inputs, &problem->network->files);
    tgr_paths_add(inputs, tgr_settings_of(comparison->options)->test);
    for (size_t f = 0; f < TGR_STANDING_FACTORS; f++)
        for (size_t k = 0; k < comparison->factors[f].count; k++) {
            const tgr_choice *choice = &comparison->factors[f].choices[k];
            tgr_paths_add(inputs, choice->value);
            if (choice->network)
                tgr_paths_extend(inputs, &choice->network->files);
        }
}

static tgr_status claim(const tgr_comparison *comparison, const char *path, bool aside,
                        tgr_folder **folder, tgr_error *error) {
    tgr_paths inputs = {0};
    list_inputs(comparison, &inputs);
    tgr_folder_use use = {.kind = TGR_BY_COMPARE,
                          .inputs = &inputs,
                          .overwrite = tgr_settings_of(comparison->options)->overwrite,
                          .rank = tgr_group_rank(comparison->problem.group)};
    tgr_status status = aside ? tgr_folder_claim_aside(path, &use, folder, error)
                              : tgr_folder_claim(path, &use, folder, error);
    tgr_paths_release(&inputs);
    return status;
}

tgr_status tgr_claim_comparison_folder(tgr_comparison *comparison, tgr_error *error) {
    const char *out = tgr_settings_of(comparison->options)->out;
    tgr_status status = out ? claim(comparison, out, false, &comparison->folder, error) : TGR_OK;
    TGR_TRY(tgr_group_agree(comparison->problem.group, status, error));
    return tgr_options_set(comparison->options, "out", NULL, error);
}

static tgr_status write_files(const tgr_comparison *comparison, tgr_folder *folder,
                              const char *command, tgr_error *error) {
    const char *drafts = NULL;
    TGR_TRY(tgr_folder_begin(folder, &drafts, error));
    tgr_aggregate aggregate;
    tgr_status status = tgr_aggregate_runs(comparison, &aggregate, error);
    if (status == TGR_OK)
        status = tgr_write_runs_csv(comparison, &aggregate, drafts, error);
    if (status == TGR_OK)
        status = tgr_write_latex_table(comparison, &aggregate, drafts, error);
    if (status == TGR_OK)
        status = tgr_write_comparison_report(comparison, &aggregate, drafts, command, error);
    tgr_aggregate_release(&aggregate);
    return status;
}

static tgr_status save(const tgr_comparison *comparison, const char *path, const char *command,
                       tgr_error *error) {
    bool aside = !comparison->complete && tgr_first_file(path, TGR_BY_COMPARE);
    tgr_folder *other = NULL;
    if (aside || !tgr_folder_is(comparison->folder, path))
        TGR_TRY(claim(comparison, path, aside, &other, error));
    if (aside)
        tgr_note(comparison->notes, "The folder keeps the files of an earlier comparison. Those of "
                                    "this one, which was cut short, are in its subfolder "
                                    "'unfinished'.");
    tgr_folder *folder = other ? other : comparison->folder;
    tgr_status status =
        tgr_folder_finish(folder, write_files(comparison, folder, command, error), error);
    tgr_folder_release(other);
    return status;
}

tgr_status tgr_comparison_save(const tgr_comparison *comparison, const char *folder,
                               const char *command, tgr_error *error) {
    if (!comparison->records)
        return tgr_fail(error, TGR_INVALID,
                        "the comparison has not run: call tgr_comparison_run first");
    tgr_group *group = comparison->problem.group;
    return tgr_group_agree(
        group, tgr_group_rank(group) == 0 ? save(comparison, folder, command, error) : TGR_OK,
        error);
}
