/* The step that the curvature and the network suggest. */
#include "solver/step.h"

#include <math.h>

#include "base/error.h"
#include "solver/probe.h"
#include "theory/step_rule.h"

/* k Lanczos steps resolve a condition number of about k²/4. That is also the guess where μ cannot
 * be measured. A measured one beyond it has not reached the bottom, and is taken four times lower.
 */
static const double RESOLVED_CONDITION = TGR_LANCZOS_STEPS * TGR_LANCZOS_STEPS / 4.0;
static const double UNRESOLVED_FACTOR = 4;

/* An MLP is sharpest at its random start. A restart catches the cases where this is too bold. */
static const double MLP_BOLDNESS = 3;

/* A step c/(μ t) has the best rate only if c > 1, so 3 allows for a μ that was overestimated. */
static const double DECAY_CONSTANT = 3;

/* Under 1/√t, the step holds for so many passes over the data, and so many iterations at least.
 * 1/t is chosen if it would hold for at most 20 times that long. */
static const double STEADY_EPOCHS = 5, STEADY_ITERATIONS = 500, LONGEST_SPAN = 20;

tgr_status tgr_measure_smoothness(tgr_monitor *monitor, const tgr_measurement *now,
                                  int64_t iteration, tgr_smoothness *smoothness, tgr_error *error) {
    tgr_objective *objective = monitor->objective;
    const tgr_objective_operations *operations = objective->operations;
    tgr_smoothness own = {NAN, NAN, 0, 0}, probed = own;
    if (operations->smoothness)
        TGR_TRY(operations->smoothness(objective, now, &own, error));
    else if (!objective->is_loss && !objective->unmeasured && !objective->noisy)
        TGR_TRY(tgr_probe_objective(monitor, now, iteration, &own, error));
    if (!operations->smoothness || (objective->noisy && objective->is_loss))
        TGR_TRY(tgr_probe_nodes(monitor, now, iteration,
                                tgr_power_steps(&objective->preconditioner), &probed, error));
    double L_mean = fmax(own.L_mean, probed.L_mean), L = own.L > 0 ? own.L : L_mean;
    double mu = own.mu > 0 ? own.mu : L / RESOLVED_CONDITION;
    if (own.mu < L / RESOLVED_CONDITION && !operations->evaluate)
        mu /= UNRESOLVED_FACTOR;
    L_mean = fmax(L_mean, L);
    *smoothness = (tgr_smoothness){L, mu, fmax(fmax(own.L_max, probed.L_max), L_mean), L_mean};
    if (!(smoothness->L > 0 && smoothness->L_max < INFINITY)) /* flat, as far as can be seen */
        *smoothness = (tgr_smoothness){1, 1, 1, 1};
    return TGR_OK;
}

tgr_status tgr_suggest_step(const tgr_objective *objective, const tgr_method *method,
                            const tgr_setting *setting, const tgr_smoothness *smoothness,
                            double *step, double *momentum, tgr_error *error) {
    tgr_step_facts facts = {
        smoothness->L, smoothness->L_max, smoothness->mu,
        tgr_tracking_step(smoothness, setting->nodes, setting->gap, setting->lambda_n)};
    if (setting->accelerated)
        facts.tuned = tgr_accelerated_step(smoothness, setting->nodes, setting->gap,
                                           setting->lambda_n, momentum);
    /* A directed network may have eigenvalues near 1 − gap ± i√(2 gap). */
    if (!setting->symmetric && !setting->changing)
        facts.tuned = fmin(facts.tuned, pow(setting->gap, 1.5) / smoothness->L);
    if (objective->deep)
        facts.tuned *= MLP_BOLDNESS;
    *step = tgr_method_step(method, setting, &facts);
    if (*step > 0 && *step < INFINITY)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID, "the automatic step of %s came out as %g: give --step",
                    tgr_method_traits_of(method)->name, *step);
}

/* Noise averages out only as the step falls. 1/t is best once it outlasts the slowest direction;
 * 1/√t needs no such knowledge. Neither depends on the budget, so a run can be extended. */
void tgr_choose_decay(const tgr_objective *objective, const tgr_setting *setting, double mu,
                      tgr_schedule *schedule) {
    double span = DECAY_CONSTANT / (mu * schedule->size);
    double steady = fmax(STEADY_EPOCHS * setting->epoch, STEADY_ITERATIONS);
    bool known = objective->convex && span <= LONGEST_SPAN * fmax(steady, 1 / setting->p);
    schedule->span = known ? span : steady;
    schedule->power = known ? 1 : 0.5;
}
