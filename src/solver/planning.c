/* Planning a run's method for its network and objective. */
#include "solver/planning.h"

#include <string.h>

#include "base/error.h"
#include "options/settings.h"
#include "solver/setting.h"

static tgr_status check_newton(const tgr_assignment *job, const tgr_objective *objective,
                               tgr_error *error) {
    if (!objective->operations->newton)
        return tgr_fail(error, TGR_INVALID,
                        "newton needs a convex linear model on data: use --method gt");
    if (objective->noisy)
        return tgr_fail(error, TGR_INVALID,
                        "newton uses all rows in every step: give no --batch, or use --method gt");
    if (!job->settings->step.automatic || strcmp(job->settings->decay, "auto") != 0 ||
        job->settings->warmup)
        return tgr_fail(error, TGR_INVALID,
                        "newton finds its own step: give no --step, --decay or --warmup");
    return TGR_OK;
}

/* The state variables that a checkpoint of version 1 holds. It lacks the last variable of the
 * built-in methods that end in `offset`, which starts at 0 on resuming. */
static int count_released_state(const tgr_assignment *job) {
    int count = job->plan->state_count;
    return count - (tgr_method_traits_of(job->method)->built_in &&
                    strcmp(job->plan->state_names[count - 1], "offset") == 0);
}

static void note_idle_compression(const tgr_assignment *job) {
    size_t row_bytes = job->objective->dimension * job->host.kernels->size;
    if (job->plan->idle_compression)
        tgr_note(job->notes, TGR_IDLE_COMPRESSION_NOTE, job->plan->idle_compression);
    else if (job->plan->compresses && job->compressor.wire_bytes >= row_bytes)
        tgr_note(job->notes,
                 "The compressor Q saves no bytes: for %zu parameters, --compress %s is as long as "
                 "the vector "
                 "itself.",
                 job->objective->dimension, job->settings->compress);
}

tgr_status tgr_plan_method(tgr_assignment *job, tgr_error *error) {
    if (!job->objective)
        return tgr_no_memory(error);
    if (job->newton)
        TGR_TRY(check_newton(job, job->objective, error));
    const tgr_method_traits *traits = tgr_method_traits_of(job->method);
    tgr_setting *setting = &job->setting;
    bool plain = job->settings->precondition == TGR_PRECONDITION_AUTO ||
                 job->settings->precondition == TGR_PRECONDITION_NONE;
    setting->pointwise_gradient = job->objective->pointwise && plain;
    TGR_TRY(tgr_complete_setting(setting, job->method, job->mixing, job->options,
                                 job->objective->dimension, &job->compressor, error));
    TGR_TRY(tgr_method_plan(job->method, setting, &job->plan, error));
    job->released_state_count = count_released_state(job);
    note_idle_compression(job);
    job->noisy = job->objective->noisy && (!traits->reduces_variance || job->objective->deep);
    return tgr_find_invariance(job->plan, &job->invariance, error);
}

tgr_status tgr_accelerate(tgr_assignment *job, tgr_error *error) {
    const tgr_objective *objective = job->objective;
    tgr_form form = objective->preconditioner.form;
    if (!(job->settings->step.automatic && objective->is_loss && objective->convex &&
          !objective->noisy && job->setting.symmetric && !job->setting.changing &&
          (form == TGR_DIAGONAL || form == TGR_SHARED_BLOCK)))
        return TGR_OK;
    tgr_plan *plan = NULL;
    job->setting.accelerated = true;
    TGR_TRY(tgr_method_plan(job->method, &job->setting, &plan, error));
    job->setting.accelerated = plan->uses_momentum;
    if (!plan->uses_momentum) {
        tgr_plan_free(plan);
        return TGR_OK;
    }
    tgr_plan_free(job->plan);
    job->plan = plan;
    return TGR_OK;
}

tgr_status tgr_plan_for_curvatures(tgr_assignment *job, tgr_error *error) {
    tgr_plan *plan = NULL;
    tgr_invariance assumed = job->invariance, found;
    TGR_TRY(tgr_method_plan(job->method, &job->setting, &plan, error));
    tgr_plan_free(job->plan);
    job->plan = plan;
    TGR_TRY(tgr_find_invariance(plan, &found, error));
    if (job->settings->step.automatic &&
        (found.linear < assumed.linear || found.starts_anywhere < assumed.starts_anywhere ||
         found.bears_changes < assumed.bears_changes))
        return tgr_fail(error, TGR_INVALID,
                        "with this objective's L and mu, the method takes a branch that the "
                        "automatic step would make wrong: give --step");
    return TGR_OK;
}
