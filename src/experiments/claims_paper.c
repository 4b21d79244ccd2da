/* The paper's own two set-ups: n = 300, d = 100 and f_i = i‖x‖². */
#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "experiments/claims.h"
#include "experiments/test_objective.h"

enum {
    NODES = 300,
    DIMENSION = 100,
    POINTS = 7,
    BURN_IN = 5000,
    ITERATIONS = 10000,
    LOG_EVERY = 25
};

/* The paper does not state its step. This one keeps γL below p and c at every point of the first
 * set-up, and below c in the second, which stability asks for. */
static const double STEP = 1e-6;

/* The paper reads "linear" and "quadratic" off a plot, so a slope that is nearer to that power than
 * to the half-powers beside it counts. */
static const double READ_OFF_PLOT = 0.25;

/* What a slope may differ by because the closed form is not exact here. */
static const double UNEQUAL_HESSIANS = 0.05;

/* The closed forms are for equal Hessians, so they are averaged over the 300 that there are. */
static tgr_floor predict(double step, double sigma, const double *eigenvalues, size_t nodes) {
    tgr_quadratic_spec spec = {.dim = NODES, .sigma = sigma, .mu = 2, .L = 2 * NODES};
    return tgr_noise_floor(TGR_GT, &spec, step, eigenvalues, nodes);
}

static void run_graded(tgr_experiment *experiment, tgr_test_objective objective, tgr_trial trial) {
    objective.dimension = DIMENSION;
    objective.graded = true;
    objective.seed = experiment->seed;
    tgr_oracle oracle = tgr_test_oracle(&objective);
    trial.network = "ring";
    trial.nodes = NODES;
    trial.oracle = &oracle;
    trial.step = STEP;
    trial.log_every = LOG_EVERY;
    tgr_trial_run(experiment, &trial);
}

/* Gradient tracking on  (1 − α) ring + α 11ᵀ/n. That is the network interpolated:300,α, but the
 * mean is taken once instead of along 45,000 edges. Afterwards the experiment describes that
 * network. */
static void run_interpolated(tgr_experiment *experiment, tgr_test_objective objective, double alpha,
                             int64_t iterations) {
    char equations[512];
    tgr_format(equations, sizeof equations,
               "param alpha = %.17g\n"
               "start\n  g = grad(x)\n  y = g\n"
               "iterate\n"
               "  z = x - step*y\n"
               "  x = (1 - alpha)*W(z) + alpha*mean(z)\n"
               "  h = grad(x)\n"
               "  y = (1 - alpha)*W(y) + alpha*mean(y) + (h - g)\n"
               "  g = h\n",
               alpha);
    run_graded(experiment, objective, (tgr_trial){.method = equations, .iterations = iterations});
    for (size_t k = 1; k < NODES; k++)
        experiment->eigenvalues[k] *= 1 - alpha;
    tgr_derive_p_and_c(experiment);
}

typedef struct {
    tgr_trace *gap, *exact_gap, *consensus, *exact_consensus;
} floor_traces;

static floor_traces start_figures(tgr_experiment *experiment, const char *x) {
    floor_traces traces;
    tgr_figure *figure =
        tgr_add_figure(experiment, x, "f(x̄) − f*", "The error of the nodes' mean.");
    figure->y = (tgr_plot_axis){.label = figure->y.label};
    figure->reference_count = 1; /* at 0, so that the axis does not magnify the scatter */
    traces.gap = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    traces.exact_gap = tgr_add_trace(experiment, "exact for equal Hessians", TGR_MARK_PREDICTION);
    tgr_add_figure(experiment, x, "consensus error",
                   "The nodes' disagreement. Dashed lines are exact for equal Hessians, averaged "
                   "over the nodes' own.");
    traces.consensus = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    traces.exact_consensus = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
    return traces;
}

static void add_point(const tgr_experiment *experiment, const floor_traces *traces, double x,
                      double sigma) {
    tgr_floor level = predict(STEP, sigma, experiment->eigenvalues, NODES);
    tgr_trace_add_estimate(traces->gap, x, tgr_trial_average(experiment, TGR_METRIC_GAP, BURN_IN));
    tgr_trace_add(traces->exact_gap, x, level.gap);
    tgr_trace_add_estimate(traces->consensus, x,
                           tgr_trial_average(experiment, TGR_METRIC_CONSENSUS_ERROR, BURN_IN));
    tgr_trace_add(traces->exact_consensus, x, level.consensus);
}

static void check_slopes(tgr_experiment *experiment, const floor_traces *traces,
                         const char *headline, double reported) {
    tgr_estimate slope = tgr_trace_slope(traces->consensus);
    tgr_add_check(experiment, (tgr_check){headline, reported, slope, TGR_WITHIN, READ_OFF_PLOT});
    tgr_add_check(experiment, (tgr_check){"the same slope, against the closed form's",
                                          tgr_trace_slope(traces->exact_consensus).value, slope,
                                          TGR_WITHIN, UNEQUAL_HESSIANS});
    /* x̄ is correlated over thousands of iterations, so a run's own rows cannot tell its error. */
    tgr_add_check(experiment, (tgr_check){"slope of f(x̄) − f*, against the closed form's", 0,
                                          tgr_trace_slope_by_scatter(traces->gap), TGR_WITHIN, 0});
}

static void paper_p(tgr_experiment *experiment) {
    floor_traces traces = start_figures(experiment, "1/p");
    tgr_trace *slow =
        tgr_add_trace(experiment, "with noise only along the second eigenvector", TGR_MARK_POINTS);
    tgr_trace *exact_slow = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
    for (int k = 0; k < POINTS; k++) {
        double alpha = ldexp(0.128, -k), burn_in = 3 / alpha;
        run_interpolated(experiment, (tgr_test_objective){.sigma = 1}, alpha, ITERATIONS);
        add_point(experiment, &traces, 1 / experiment->p, 1);
        run_interpolated(experiment, (tgr_test_objective){.sigma = 1, .slow_noise = true}, alpha,
                         (int64_t)(3 * burn_in) + 500);
        tgr_trace_add_estimate(
            slow, 1 / experiment->p,
            tgr_trial_average(experiment, TGR_METRIC_CONSENSUS_ERROR, (int64_t)burn_in));
        /* One mode takes all the noise, where each of two nodes' modes would take half. */
        tgr_trace_add(exact_slow, 1 / experiment->p,
                      2 * predict(STEP, 1, experiment->eigenvalues, 2).consensus);
    }
    check_slopes(experiment, &traces, "slope of the consensus error against 1/p", 1);
    tgr_add_check(experiment, (tgr_check){"slope with noise only along the second eigenvector", 1,
                                          tgr_trace_slope(slow), TGR_WITHIN, READ_OFF_PLOT});
}

const tgr_claim tgr_paper_p = {
    "paper-p", "The paper's first set-up: the error is linear in 1/p",
    "n = 300, d = 100, f_i = i‖x‖² and σ² = 1, on a ring that is mixed with the complete graph at "
    "a share from 0.128 to 0.002. The paper does not state its step; here γ = 1e-6.",
    "The bound 1/p is for noise that falls entirely on the slowest mode. Independent noise spreads "
    "over all 299 modes, of which only a share of about √p is that slow, so the closed form gives "
    "a slope near ½. The error of the mean does not feel the network at this step.",
    paper_p};

static void paper_c(tgr_experiment *experiment) {
    static const struct {
        double step;
        const char *quantity;
    } others[] = {{1e-8, "the closed form's slope at γ = 1e-8"}, {1e-5, "the same at γ = 1e-5"}};
    floor_traces traces = start_figures(experiment, "1/c");
    tgr_trace at_other_step[TGR_LENGTH(others)] = {0};
    for (int k = 0; k < POINTS; k++) {
        run_graded(experiment, (tgr_test_objective){.sigma = sqrt(10)},
                   (tgr_trial){.self_weight = ldexp(0.128, -k), .iterations = ITERATIONS});
        add_point(experiment, &traces, 1 / experiment->c, sqrt(10));
        for (size_t s = 0; s < TGR_LENGTH(others); s++)
            tgr_trace_add(
                &at_other_step[s], 1 / experiment->c,
                predict(others[s].step, sqrt(10), experiment->eigenvalues, NODES).consensus);
    }
    check_slopes(experiment, &traces, "slope of the consensus error against 1/c", 2);
    for (size_t s = 0; s < TGR_LENGTH(others); s++)
        tgr_add_check(experiment,
                      (tgr_check){others[s].quantity, 2, tgr_trace_slope(&at_other_step[s]),
                                  TGR_ROBUST, READ_OFF_PLOT});
}

const tgr_claim tgr_paper_c = {
    "paper-c", "The paper's second set-up: the error is quadratic in 1/c",
    "n = 300, d = 100, f_i = i‖x‖² and σ² = 10, on a ring with self-weights from 0.128 to 0.002. "
    "The paper does not state its step; here γ = 1e-6.",
    "The curve is no power law. It is flat while the slow modes near λ = 1 dominate. A mode near λ "
    "= −1 then grows as 8/c³, until c² falls below 8γh, and as 1/c after that. So the fitted slope "
    "depends on the range and on the step. It is near 2 at the step that was chosen here, and not "
    "at others that the paper may as well have used, so the experiment is inconclusive.",
    paper_c};
