/* Choosing a run's penalty before it starts. The run then goes as if that number had been given. */
#include "solver/penalty_choice.h"

#include "base/text.h"

tgr_status tgr_check_penalty_choice(const tgr_options *options, const tgr_data *data,
                                    tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    if (!settings->l2.cv && !settings->l1.cv)
        return TGR_GIVEN(options, folds)
                   ? tgr_fail(error, TGR_INVALID, "--folds needs --l2 cv or --l1 cv")
                   : TGR_OK;
    if (settings->l1.cv && settings->l2.cv)
        return tgr_fail(error, TGR_INVALID,
                        "cross-validation chooses one penalty: give a number for --l2 or --l1");
    if (!data || tgr_after_name(settings->model, "mlp") || settings->nonconvex > 0)
        return tgr_fail(error, TGR_INVALID, "cross-validation needs a convex linear model on data");
    if (settings->inference)
        return tgr_fail(error, TGR_INVALID,
                        "--inference gives no intervals for a penalised fit: leave out 'cv'");
    if ((size_t)settings->folds > data->total_rows)
        return tgr_fail(error, TGR_INVALID, "there are more --folds (%lld) than rows (%zu)",
                        (long long)settings->folds, data->total_rows);
    return TGR_OK;
}

tgr_status tgr_choose_penalty(tgr_options *options, const tgr_host *host, tgr_data *data,
                              const tgr_shards *shards, tgr_risk_spec *spec,
                              tgr_penalty_choice *choice, tgr_notes *notes, tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    if (!settings->l2.cv && !settings->l1.cv)
        return TGR_OK;
    tgr_host wide = *host;
    wide.kernels = host->wide;
    spec->l2 = tgr_real_or(settings->l2, 0);
    tgr_path_problem problem = {&wide, *spec, settings->l1.value, settings->l1.cv, data};
    TGR_TRY(tgr_cross_validate(&problem, shards, (size_t)settings->folds, choice->path,
                               &choice->found, notes, error));
    double best = choice->path[choice->found.chosen].penalty;
    spec->l2 = problem.varies_l1 ? spec->l2 : best;
    return tgr_group_agree(
        host->group, tgr_options_set(options, choice->found.option, tgr_number(best).text, error),
        error);
}
