/* Finding invalid values before a comparison starts.
 *
 * Whether weights, a split or a model are valid depends on the network and the data, so runs are
 * set up until each such value has worked once. One that works nowhere is the user's mistake. */
#include "compare/check.h"

#include <string.h>

#include "base/error.h"
#include "compare/run_options.h"
#include "compare/step_search.h"
#include "options/settings.h"

/* Sets a run up, without the cost of an automatic step, and whatever its method needs. */
static tgr_status try_setting(tgr_comparison *comparison, size_t index, tgr_error *error) {
    tgr_problem problem;
    tgr_options *options = NULL;
    tgr_run *run = NULL;
    tgr_status status = tgr_prepare_setting(comparison, index, &problem, &options, error);
    if (status == TGR_OK && (tgr_settings_of(options)->l2.cv || tgr_settings_of(options)->l1.cv))
        status = tgr_fail(error, TGR_INVALID,
                          "a comparison needs a fixed objective, and 'cv' depends on the seed: let "
                          "train choose the penalty, and give its number");
    if (status == TGR_OK)
        status = tgr_use_reference_method(options, error);
    if (status == TGR_OK)
        status = tgr_options_set(options, "step", "1", error);
    if (status == TGR_OK)
        status = tgr_run_new(&problem, options, &run, error);
    if (status == TGR_OK)
        status = tgr_sample_run(&comparison->sample, run, error);
    for (size_t f = 0; status == TGR_OK && f < comparison->factor_count; f++)
        tgr_choice_of(comparison, index, f)->works = true;
    tgr_run_free(run);
    tgr_options_free(options);
    return status;
}

/* Tries the settings that have `choice` until one works. Otherwise gives the first refusal. */
static tgr_status try_choice(tgr_comparison *comparison, size_t factor, const tgr_choice *choice,
                             const tgr_progress_hook *hook, tgr_error *error) {
    tgr_error first = {TGR_OK, ""}, latest;
    for (size_t run = 0; run < comparison->run_count && !choice->works; run += comparison->seeds) {
        if (tgr_choice_of(comparison, run, factor) != choice ||
            tgr_choice_of(comparison, run, TGR_VARY_STEP) !=
                comparison->factors[TGR_VARY_STEP].choices)
            continue;
        TGR_TRY(hook->call(hook->context, error));
        tgr_status status = try_setting(comparison, run, &latest);
        if (status != TGR_OK && status != TGR_INVALID)
            return tgr_fail(error, status, "%s", latest.message);
        if (status == TGR_INVALID && first.status == TGR_OK)
            first = latest;
    }
    return choice->works ? TGR_OK : tgr_fail(error, TGR_INVALID, "%s", first.message);
}

/* Gives a value that was left to the solver the name of what it chose. */
static tgr_status name_default(const tgr_comparison *comparison, size_t factor, const char *chosen,
                               tgr_error *error) {
    tgr_choice *choice = comparison->factors[factor].choices;
    if (choice->value || choice->network || !chosen)
        return TGR_OK;
    char *label = strdup(chosen);
    if (!label)
        return tgr_no_memory(error);
    free(choice->label);
    choice->label = label;
    return TGR_OK;
}

tgr_status tgr_check_grid(tgr_comparison *comparison, const tgr_progress_hook *hook,
                          tgr_error *error) {
    for (size_t f = 0; f < comparison->factor_count; f++) {
        const tgr_factor *factor = &comparison->factors[f];
        /* These were parsed when they were added, and a method may be refused everywhere. */
        if (f == TGR_VARY_METHOD || f == TGR_VARY_STEP || factor->parameter)
            continue;
        for (size_t i = 0; i < factor->count; i++) {
            tgr_status status = try_choice(comparison, f, &factor->choices[i], hook, error);
            /* A network that cannot be trained on is no error. It is tried to learn its size. */
            if (status != TGR_OK && !(status == TGR_INVALID && f == TGR_VARY_NETWORK))
                return status;
        }
    }
    TGR_TRY(name_default(comparison, TGR_VARY_NETWORK, comparison->sample.network, error));
    return name_default(comparison, TGR_VARY_SPLIT, comparison->sample.split, error);
}
