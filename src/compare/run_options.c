/* The options of one run of a comparison. */
#include "compare/run_options.h"

#include <string.h>

#include "base/error.h"
#include "options/changes.h"
#include "options/settings.h"
#include "trackgrad/network.h"

/* Whether a method has the parameter that `assignment`, such as "beta=0.9", sets. */
static bool has_parameter(const tgr_choice *method, const char *assignment) {
    assignment += strspn(assignment, " ");
    return tgr_method_has_parameter(method->method, assignment, strcspn(assignment, "= "));
}

/* Keeps the parameters that the method has. */
static tgr_status set_parameters(const tgr_comparison *comparison, const tgr_choice *method,
                                 tgr_options *options, tgr_error *error) {
    const char *all = tgr_settings_of(comparison->options)->param;
    char *list = strdup(all ? all : ""), *rest = NULL;
    if (!list)
        return tgr_no_memory(error);
    tgr_status status = tgr_options_set(options, "param", NULL, error);
    for (char *item = strtok_r(list, ",", &rest); item && status == TGR_OK;
         item = strtok_r(NULL, ",", &rest)) {
        bool known = false;
        for (size_t m = 0; m < comparison->counts[TGR_VARY_METHOD]; m++)
            known |= has_parameter(&comparison->choices[TGR_VARY_METHOD][m], item);
        if (!known)
            status = tgr_fail(error, TGR_INVALID,
                              "--param %s: none of the methods has this parameter", item);
        else if (has_parameter(method, item))
            status = tgr_options_set(options, "param", item, error);
    }
    free(list);
    return status;
}

tgr_status tgr_prepare_run(const tgr_comparison *comparison, size_t run, tgr_problem *problem,
                           tgr_options **options, tgr_error *error) {
    tgr_network **networks = tgr_choice_of(comparison, run, TGR_VARY_NETWORK)->networks;
    *problem = comparison->problem;
    problem->network = networks ? networks[run % comparison->seeds] : NULL;
    TGR_TRY(tgr_options_copy(comparison->options, options, error));
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        tgr_factor factor = tgr_factor_names[i].factor;
        bool unset = factor == TGR_VARY_NETWORK ||
                     (factor == TGR_VARY_STEP && tgr_is_tuned(comparison, run));
        const char *value = unset ? NULL : tgr_choice_of(comparison, run, factor)->value;
        TGR_TRY(tgr_options_set(*options, tgr_factor_names[i].option, value, error));
    }
    TGR_TRY(tgr_options_set_number(*options, "seed", (double)tgr_seed_of(comparison, run), error));
    return set_parameters(comparison, tgr_choice_of(comparison, run, TGR_VARY_METHOD), *options,
                          error);
}
