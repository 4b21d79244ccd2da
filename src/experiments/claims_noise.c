/* Experiments on the error that remains under noise and a constant step. */
#include <math.h>

#include "experiments/claims.h"
#include "experiments/test_objective.h"

enum { BURN_IN = 3000, ITERATIONS = 23000, LOG_EVERY = 5 };

/* Runs a trial past its burn-in, and returns what the closed forms say of it. */
static tgr_floor settle(tgr_experiment *experiment, tgr_classic method, tgr_trial trial) {
    trial.method = tgr_classic_name(method);
    trial.iterations = ITERATIONS;
    trial.log_every = LOG_EVERY;
    tgr_trial_run(experiment, &trial);
    return tgr_noise_floor(method, &trial.quadratic, trial.step, experiment->eigenvalues,
                           experiment->nodes);
}

static tgr_estimate average(const tgr_experiment *experiment, tgr_metric metric) {
    return tgr_trial_average(experiment, metric, BURN_IN);
}

/* The mean of ‖xᵢ − x*‖², where ‖x̄ − x*‖² is twice the gap. */
static tgr_estimate node_error(const tgr_experiment *experiment) {
    static const double weights[TGR_METRIC_COUNT] = {
        [TGR_METRIC_GAP] = 2, [TGR_METRIC_CONSENSUS_ERROR] = 1};
    return tgr_trial_average_sum(experiment, weights, BURN_IN);
}

/* The closed forms are exact, so only noise may part a measurement from them. */
static void check_exact(tgr_experiment *experiment, const char *quantity, double predicted,
                        tgr_estimate measured) {
    tgr_add_check(experiment, (tgr_check){quantity, predicted, measured, TGR_WITHIN, 0});
}

static const tgr_quadratic_spec UNIT_BOWL = {.dim = 64, .sigma = 1, .mu = 1, .L = 1};

static void heterogeneity(tgr_experiment *experiment) {
    static const char *const labels[] = {"gradient tracking", "D-SGD", "D²"};
    static const char *const rises[] = {"error at ζ = 10 over that at ζ = 0.01: gradient tracking",
                                        "the same for D-SGD", "the same for D²"};
    const double step = 0.05;
    tgr_estimate worst = tgr_exactly(1);
    tgr_add_figure(experiment, "heterogeneity ζ", "mean ‖xᵢ − x*‖²",
                   "The nodes' error. Dashed lines are exact.");
    for (tgr_classic method = 0; method < TGR_CLASSIC_COUNT; method++) {
        tgr_trace *measured = tgr_add_trace(experiment, labels[method], TGR_MARK_POINTS);
        tgr_trace *exact = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
        for (int k = 0; k <= 9; k++) {
            tgr_test_objective objective = {.dimension = 16,
                                            .zeta = pow(10, k / 3.0 - 2),
                                            .sigma = 1,
                                            .seed = experiment->seed};
            tgr_oracle oracle = tgr_test_oracle(&objective);
            tgr_floor level = settle(
                experiment, method,
                (tgr_trial){
                    .network = "ring:16", .quadratic = UNIT_BOWL, .oracle = &oracle, .step = step});
            double bias = method == TGR_DSGD
                              ? objective.zeta * tgr_dsgd_bias(experiment->eigenvalues[1], step, 1)
                              : 0;
            tgr_trace_add_estimate(measured, objective.zeta, node_error(experiment));
            tgr_trace_add(exact, objective.zeta, level.mean + level.consensus + bias * bias);
        }
        check_exact(experiment, rises[method], tgr_trace_rise(exact).value,
                    tgr_trace_rise(measured));
        worst = tgr_worse_ratio(worst, tgr_worst_ratio(measured, exact));
    }
    check_exact(experiment, "measured over exact, at the worst point", 1, worst);
}

const tgr_claim tgr_heterogeneity = {
    "heterogeneity", "Gradient tracking is unaffected by heterogeneity, and D-SGD is not",
    "ring:16 with f_i = ½‖x − b_i‖², d = 16, σ = 1 and γ = 0.05. The b_i vary along the ring's "
    "slowest mode, by ζ. Errors are averaged over 20,000 iterations, after 3,000.",
    "D-SGD's nodes settle at a distance from each other that is proportional to ζ. D² removes it "
    "too, but amplifies the noise more on this network.",
    heterogeneity};

static void speed_up(tgr_experiment *experiment) {
    tgr_add_figure(experiment, "nodes n", "squared distance from x*",
                   "The error on rings of growing size. Dashed lines are exact.");
    tgr_trace *mean = tgr_add_trace(experiment, "of the mean x̄", TGR_MARK_POINTS);
    tgr_trace *exact_mean = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
    tgr_trace *node = tgr_add_trace(experiment, "of a node", TGR_MARK_POINTS);
    tgr_trace *exact_node = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
    for (int n = 1; n <= 128; n *= 2) {
        tgr_floor level = settle(
            experiment, TGR_GT,
            (tgr_trial){.network = "ring", .nodes = n, .quadratic = UNIT_BOWL, .step = 0.01});
        tgr_trace_add_estimate(mean, n, average(experiment, TGR_METRIC_DISTANCE));
        tgr_trace_add(exact_mean, n, level.mean);
        tgr_trace_add_estimate(node, n, node_error(experiment));
        tgr_trace_add(exact_node, n, level.mean + level.consensus);
    }
    check_exact(experiment, "slope of ‖x̄ − x*‖² against n", -1, tgr_trace_slope(mean));
    check_exact(experiment, "x̄: measured over exact, at the worst point", 1,
                tgr_worst_ratio(mean, exact_mean));
    check_exact(experiment, "a node: the same", 1, tgr_worst_ratio(node, exact_node));
}

const tgr_claim tgr_speed_up = {
    "speed-up", "With n nodes, the error from noise is n times smaller",
    "Gradient tracking on rings of 1 to 128 nodes, with f_i = ½‖x‖², d = 64, σ = 1 and γ = 0.01.",
    "Here the mean has the error γσ²/(n(2 − γ)) on any network. A single node shares in the "
    "speed-up only until the ring is so long that the nodes' disagreement takes over.",
    speed_up};

static void floor_p(tgr_experiment *experiment) {
    enum { NODES = 8 };
    tgr_add_figure(experiment, "1/p", "consensus error",
                   "The noise floor as mixing gets slower, with c = 1.");
    tgr_trace *measured = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    tgr_trace *exact = tgr_add_trace(experiment, "exact", TGR_MARK_PREDICTION);
    tgr_trace *square = tgr_add_trace(experiment, "growth as 1/p²", TGR_MARK_LINE);
    for (int k = 0; k < 5; k++) {
        double beta = ldexp(0.08, -k);
        tgr_floor level = settle(experiment, TGR_GT,
                                 (tgr_trial){.network = "complete",
                                             .nodes = NODES,
                                             .self_weight = 1 - beta + beta / NODES,
                                             .quadratic = UNIT_BOWL,
                                             .step = 1e-4});
        tgr_trace_add_estimate(measured, 1 / experiment->p,
                               average(experiment, TGR_METRIC_CONSENSUS_ERROR));
        tgr_trace_add(exact, 1 / experiment->p, level.consensus);
        tgr_trace_add(square, 1 / experiment->p, exact->y[0] / pow(experiment->p * exact->x[0], 2));
    }
    check_exact(experiment, "slope of the floor against 1/p", tgr_trace_slope(exact).value,
                tgr_trace_slope(measured));
    check_exact(experiment, "measured over exact, at the worst point", 1,
                tgr_worst_ratio(measured, exact));
}

const tgr_claim tgr_floor_p = {
    "floor-p", "The noise floor grows as 1/p",
    "Gradient tracking on 8 nodes with W = (1 − β)I + β11ᵀ/n for β from 0.08 to 0.005, f_i = "
    "½‖x‖², d = 64, σ = 1 and γ = 1e-4.",
    "Every mode of this W is as slow as the slowest, which is the case that the bound γ²σ²/(pc²) "
    "has to cover. The predicted slope is the closed form's over this range, which tends to 1.",
    floor_p};

typedef struct {
    tgr_trace *measured, *exact, *bound;
} floor_traces;

/* From ample self-weights down to scant ones. */
static floor_traces lower_self_weights(tgr_experiment *experiment, int nodes, double step,
                                       double least, const char *caption) {
    tgr_add_figure(experiment, "1/c", "consensus error", caption);
    floor_traces traces;
    traces.measured = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    traces.exact = tgr_add_trace(experiment, "exact", TGR_MARK_PREDICTION);
    traces.bound = tgr_add_trace(experiment, "the paper's γ²σ²/(pc²)", TGR_MARK_LINE);
    for (int k = 0; ldexp(0.32, -k) >= least; k++) {
        tgr_floor level = settle(experiment, TGR_GT,
                                 (tgr_trial){.network = "ring",
                                             .nodes = nodes,
                                             .self_weight = ldexp(0.32, -k),
                                             .quadratic = UNIT_BOWL,
                                             .step = step});
        tgr_trace_add_estimate(traces.measured, 1 / experiment->c,
                               average(experiment, TGR_METRIC_CONSENSUS_ERROR));
        tgr_trace_add(traces.exact, 1 / experiment->c, level.consensus);
        tgr_trace_add(traces.bound, 1 / experiment->c,
                      step * step / (experiment->p * experiment->c * experiment->c));
    }
    return traces;
}

static void floor_c(tgr_experiment *experiment) {
    floor_traces small = lower_self_weights(experiment, 8, 1e-6, 0.01,
                                            "ring:8, with self-weights from 0.32 to 0.01.");
    floor_traces large = lower_self_weights(experiment, 64, 1e-5, 0.02,
                                            "ring:64, with self-weights from 0.32 to 0.02.");
    check_exact(experiment, "ring:8: floor at self-weight 0.01 over that at 0.32",
                tgr_trace_rise(small.exact).value, tgr_trace_rise(small.measured));
    check_exact(experiment, "ring:8: closest that the floor comes to the paper's bound",
                tgr_largest_ratio(small.exact, small.bound).value,
                tgr_largest_ratio(small.measured, small.bound));
    check_exact(experiment, "ring:8: measured over exact, at the worst point", 1,
                tgr_worst_ratio(small.measured, small.exact));
    check_exact(experiment, "ring:64: the same", 1, tgr_worst_ratio(large.measured, large.exact));
}

const tgr_claim tgr_floor_c = {
    "floor-c", "The noise floor grows with 1/c, and self-weights cure it",
    "Gradient tracking on even rings, whose λₙ is twice the self-weight less 1. f_i = ½‖x‖², d = "
    "64, σ = 1, and γ = 1e-6 on ring:8 and 1e-5 on ring:64.",
    "On ring:8 the last eigenvalue sets p as well as c, and the paper's bound is attained. On "
    "ring:64 lower self-weights even improve p, and the floor still climbs: p alone cannot explain "
    "it.",
    floor_c};
