/* What a run is held to, where the options do not say: its tolerance, its limit on iterations, and
 * the rule by which it is checked. */
#include "solver/defaults.h"

#include <math.h>

#include "base/memory.h"
#include "options/settings.h"

/* The tolerance on the relative gap gives six digits of a weight in f64, and three in f32. An
 * objective without a gap has one on the squared gradient instead. */
static const double GAP_TOLERANCE[] = {[TGR_F32] = 1e-6, [TGR_F64] = 1e-12};
static const double SQUARES_TOLERANCE[] = {[TGR_F32] = 1e-9, [TGR_F64] = 1e-16};

/* Without a tolerance, a run takes so many passes over the data, within these limits. */
static const double EPOCHS = 30, LEAST_ITERATIONS = 5000, MOST_ITERATIONS = 1e6;

/* With a tolerance, the limit is ten times what a hard problem needs: QUICK_LIMIT if the
 * preconditioner is the inverse Hessian, and otherwise SLOW_LIMIT. A slow network raises it to
 * MIXING_TIMES/p. It is then cut to some minutes of multiply-adds, but not below LEAST_LIMIT. */
static const double QUICK_LIMIT = 2e5, SLOW_LIMIT = 2e6, MIXING_TIMES = 1000;
static const double MOST_WORK = 1e13, LEAST_LIMIT = 1e4;

/* Newton's method takes some ten steps, and one for each factor of e in a saturating row. */
enum { NEWTON_ITERATIONS = 50, NEWTON_LIMIT = 1000 };

/* A measurement of fewer multiply-adds takes microseconds. It is then made at every iteration at
 * first, which gives a small run its curve, and with a tolerance an exact count. */
static const double FREE_MEASUREMENT = 5e4, FREE_FOR_STOPPING = 2e5;

double tgr_default_tolerance(const tgr_assignment *job) {
    const tgr_objective *objective = job->objective;
    if (job->noisy || objective->unmeasured || objective->deep)
        return 0;
    return (objective->operations->gap ? GAP_TOLERANCE
                                       : SQUARES_TOLERANCE)[job->settings->precision];
}

/* The schedule of checks and the default budget follow from the work, never from a clock. */
tgr_termination_rule tgr_termination_rule_of(const tgr_assignment *job, const tgr_course *course,
                                             double tolerance) {
    const tgr_objective *objective = job->objective;
    bool tuned = job->settings->step.automatic;
    return (tgr_termination_rule){
        .tolerance = tolerance,
        .flexible = job->settings->tolerance.automatic,
        .precision = job->settings->precision,
        .newton = job->newton,

        .tuned = tuned,
        .noisy = job->noisy,
        .exact = tgr_method_traits_of(job->method)->exact && job->invariance.linear,
        .is_loss = objective->is_loss,
        .known_scale = objective->is_loss || objective->convex,
        .may_separate = objective->separable_below > 0 && tuned,
        .steady_pace = tuned && objective->whole_hessian && !job->newton,
        .mixing_time = 1 / job->mixing->p + job->plan->waiting_time,
        .check_cost = course->monitor.work / course->iteration_work,
        .free_checks = course->monitor.work * job->host.nodes <
                       (tolerance > 0 ? FREE_FOR_STOPPING : FREE_MEASUREMENT)};
}

int64_t tgr_default_limit(const tgr_assignment *job, const tgr_course *course) {
    if (job->newton)
        return course->rule.tolerance > 0 ? NEWTON_LIMIT : NEWTON_ITERATIONS;
    if (course->rule.tolerance == 0)
        return (int64_t)fmin(fmax(EPOCHS * job->setting.epoch, LEAST_ITERATIONS), MOST_ITERATIONS);
    double generous = job->noisy || course->rule.steady_pace ? QUICK_LIMIT : SLOW_LIMIT;
    double affordable = fmax(MOST_WORK / (course->iteration_work * job->host.nodes), LEAST_LIMIT);
    return (int64_t)fmin(affordable, fmax(generous, MIXING_TIMES / job->mixing->p));
}
