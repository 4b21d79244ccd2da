/* Which values each run of a comparison has. */
#include "compare/grid.h"

#include <string.h>

#include "options/settings.h"

const tgr_factor_name tgr_factor_names[TGR_FACTOR_COUNT] = {
    {TGR_VARY_METHOD, "method", "method"},
    {TGR_VARY_NETWORK, "network", "network"},
    {TGR_VARY_WEIGHTS, "weights", "weights"},
    {TGR_VARY_SPLIT, "split", "split"},
    {TGR_VARY_STEP, "step", "step_rule"}};

tgr_choice *tgr_choice_of(const tgr_comparison *comparison, size_t run, tgr_factor factor) {
    size_t rest = run / comparison->seeds;
    for (tgr_factor faster = 0; faster < factor; faster++)
        rest /= comparison->counts[faster];
    return &comparison->choices[factor][rest % comparison->counts[factor]];
}

int64_t tgr_seed_of(const tgr_comparison *comparison, size_t run) {
    return tgr_settings_of(comparison->options)->seed + (int64_t)(run % comparison->seeds);
}

bool tgr_is_tuned(const tgr_comparison *comparison, size_t run) {
    return strcmp(tgr_choice_of(comparison, run, TGR_VARY_STEP)->value, "tune") == 0;
}

const tgr_method_traits *tgr_traits_of(const tgr_comparison *comparison, size_t run) {
    return tgr_method_traits_of(tgr_choice_of(comparison, run, TGR_VARY_METHOD)->method);
}
