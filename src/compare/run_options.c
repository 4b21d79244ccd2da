/* The options of one run of a comparison. */
#include "compare/run_options.h"

#include "base/error.h"
#include "options/changes.h"

static tgr_status set_parameter(tgr_options *options, const char *name, const char *value,
                                tgr_error *error) {
    char *assignment = NULL;
    if (asprintf(&assignment, "%s=%s", name, value) < 0)
        return tgr_no_memory(error);
    tgr_status status = tgr_options_set(options, "param", assignment, error);
    free(assignment);
    return status;
}

tgr_status tgr_prepare_setting(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                               tgr_options **options, tgr_error *error) {
    *problem = comparison->problem;
    problem->network = tgr_network_of(comparison, run);
    TGR_TRY(tgr_options_with(comparison->options,
                             (const char *[]){"param", NULL, "network", NULL, "step", NULL, NULL},
                             options, error));
    for (size_t f = 0; f < comparison->factor_count; f++) {
        const tgr_factor *factor = &comparison->factors[f];
        if (f != TGR_VARY_NETWORK && f != TGR_VARY_STEP && !factor->parameter)
            TGR_TRY(tgr_options_set(*options, factor->option->name,
                                    tgr_choice_of(comparison, run, f)->value, error));
    }
    return tgr_options_set_number(*options, "seed", (double)tgr_seed_of(comparison, run), error);
}

tgr_status tgr_prepare_run(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                           tgr_options **options, tgr_error *error) {
    const tgr_choice *method = tgr_choice_of(comparison, run, TGR_VARY_METHOD);
    TGR_TRY(tgr_prepare_setting(comparison, run, problem, options, error));
    for (size_t f = 0; f < comparison->factor_count; f++) {
        const tgr_factor *factor = &comparison->factors[f];
        const char *value = tgr_choice_of(comparison, run, f)->value;
        if (factor->parameter && tgr_method_uses(method, factor))
            TGR_TRY(set_parameter(*options, factor->parameter, value, error));
        if (f == TGR_VARY_STEP && !tgr_is_tuned(comparison, run) && tgr_method_uses(method, factor))
            TGR_TRY(tgr_options_set(*options, "step", value, error));
    }
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)); k++)
        if (!tgr_method_takes(method, option->name))
            TGR_TRY(tgr_options_set(*options, option->name, NULL, error));
    return TGR_OK;
}
