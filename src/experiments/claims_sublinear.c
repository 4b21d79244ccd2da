/* The experiment on the two theorems that do without strong convexity. */
#include <math.h>

#include "experiments/claims.h"
#include "experiments/test_objective.h"
#include "theory/rates.h"

enum { DIMENSION = 8, FIRST_POWER = 6, LAST_POWER = 16, REPEATS = 6, LOGGED_ROWS = 4096 };

/* The ε that the theorem promises after that many iterations, with its constants taken as 1. */
static double promised_accuracy(tgr_regime regime, tgr_premises premises, double iterations) {
    double missed = 1e-30, reached = 1e30;
    for (int halving = 0; halving < 60; halving++) {
        tgr_rate rates[TGR_MOST_RATES];
        premises.epsilon = sqrt(missed * reached);
        tgr_rates(regime, &premises, rates);
        *(tgr_rate_iterations(rates) <= iterations ? &reached : &missed) = premises.epsilon;
    }
    return reached;
}

/* The step behind both theorems: the least of those that balance  start/(γT)  against each of
 * γσ²/n and γ²Lσ²/(pc²), and of pc/L. `start` is R₀², or F₀/L. */
static double theorem_step(const tgr_premises *given, double start, double iterations) {
    double per_noise = start / (given->sigma * given->sigma * iterations);
    double drift = cbrt(per_noise * given->p * given->c * given->c / given->L);
    return fmin(fmin(sqrt(per_noise * given->nodes), drift), given->p * given->c / given->L);
}

/* What the theorem bounds, averaged over the run. Each row stands for the iterations up to the
 * next, which errs upwards while the error falls. */
static double mean_error(const tgr_experiment *experiment, tgr_regime regime) {
    double sum = 0;
    for (size_t row = 0; row + 1 < tgr_trial_rows(experiment); row++)
        sum += regime == TGR_CONVEX
                   ? tgr_trial_metric(experiment, row, TGR_METRIC_GAP)
                   : pow(tgr_trial_metric(experiment, row, TGR_METRIC_GRADIENT_NORM), 2);
    return sum / ((double)tgr_trial_rows(experiment) - 1);
}

static void run_budgets(tgr_experiment *experiment, tgr_regime regime, const char *ratio,
                        const char *slope) {
    bool convex = regime == TGR_CONVEX;
    double start[DIMENSION];
    for (int j = 0; j < DIMENSION; j++)
        start[j] = 1;
    tgr_test_objective objective = {.shape = convex ? TGR_BASIN : TGR_WELL,
                                    .dimension = DIMENSION,
                                    .start = start,
                                    .zeta = 1,
                                    .sigma = 10};
    tgr_oracle oracle = tgr_test_oracle(&objective);
    tgr_trial trial = {.network = "torus:4x4", .oracle = &oracle, .step = 1};
    tgr_trial_start(experiment, &trial); /* only to learn p, c and F₀ */
    tgr_premises premises = {.L = convex ? 3 : 2,
                             .sigma = objective.sigma,
                             .R0 = sqrt(DIMENSION),
                             .F0 = tgr_trial_metric(experiment, 0, TGR_METRIC_GAP),
                             .nodes = (double)experiment->nodes,
                             .p = experiment->p,
                             .c = experiment->c};
    tgr_trace *measured = tgr_add_trace(experiment, "measured", TGR_MARK_LINE_POINTS);
    tgr_trace *bound =
        tgr_add_trace(experiment, "the theorem, with constants of 1", TGR_MARK_PREDICTION);
    for (int power = FIRST_POWER; power <= LAST_POWER; power++) {
        double budget = ldexp(1, power);
        trial.iterations = (int64_t)budget;
        trial.log_every = (int64_t)ceil(budget / LOGGED_ROWS);
        trial.step = theorem_step(&premises, convex ? DIMENSION : premises.F0 / premises.L, budget);
        double errors[REPEATS]; /* a run never settles, so its own rows cannot tell its noise */
        for (int k = 0; k < REPEATS; k++) {
            objective.seed = experiment->seed;
            tgr_trial_run(experiment, &trial);
            errors[k] = mean_error(experiment, regime);
        }
        tgr_trace_add_estimate(measured, budget, tgr_sample_mean(errors, REPEATS));
        tgr_trace_add(bound, budget, promised_accuracy(regime, premises, budget));
    }
    /* Central SGD is bounded by R₀²/(γT) + γσ²/n, or by 2F₀/(γT) + γLσ²/n. At the step above that
     * is 2 or 3 times the theorem's first term, and no decentralized method can be held to less. */
    tgr_add_check(experiment, (tgr_check){ratio, convex ? 2 : 3, tgr_largest_ratio(measured, bound),
                                          TGR_AT_MOST, 0});
    tgr_add_check(experiment, (tgr_check){slope, -0.5, tgr_trace_slope(measured), TGR_AT_MOST, 0});
}

static void sublinear(tgr_experiment *experiment) {
    tgr_add_figure(experiment, "iterations T", "mean over t of f(x̄) − f*",
                   "Convex, with no curvature at the optimum.");
    run_budgets(experiment, TGR_CONVEX, "convex: error over the theorem's, at its largest",
                "convex: slope of the error against T");
    tgr_add_figure(experiment, "iterations T", "mean over t of ‖∇f(x̄)‖²",
                   "Not convex, from a start where f is concave.");
    run_budgets(experiment, TGR_NON_CONVEX, "non-convex: error over the theorem's, at its largest",
                "non-convex: slope of the error against T");
}

const tgr_claim tgr_sublinear = {
    "sublinear", "The rates hold without strong convexity, and without convexity",
    "Gradient tracking on torus:4x4 with d = 8, σ = 10 and ζ = 1, from x = 1. Each coordinate has "
    "the loss x⁴/4, continued straight past 1, or x²/(1 + x²). Each point is the mean of six runs, "
    "with the constant step that the theorem takes for that T.",
    "The theorems leave their constants out, so they are taken as 1 here, in the step and in the "
    "dashed line. The error may exceed that line by 2 or 3, the constants that even central SGD's "
    "bounds have at this step. The slope does not depend on any constant.",
    sublinear};
