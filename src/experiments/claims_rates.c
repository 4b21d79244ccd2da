/* Experiments without noise: how fast the methods converge, and whether they do. */
#include <math.h>

#include "base/memory.h"
#include "experiments/claims.h"
#include "theory/rates.h"

static const double TOLERANCE = 1e-8;

/* A rate in 1/p is a limit, which a finite range of p shows only roughly. */
static const double SLOPE_ALLOWANCE = 0.15;

/* The factor by which the slowest mode of the latest run's network shrinks. */
static double slowest_mode(const tgr_experiment *experiment, tgr_classic method,
                           const tgr_quadratic_spec *spec, double step) {
    double radius = 0;
    for (size_t k = 0; k < experiment->nodes; k++)
        for (size_t j = 0; j < (size_t)spec->dim; j++)
            radius = fmax(radius, tgr_mode_radius(method, experiment->eigenvalues[k],
                                                  step * tgr_quadratic_curvature(spec, j)));
    return radius;
}

/* The iterations that it takes to shrink that mode's square by the tolerance. */
static double slowest_iterations(const tgr_experiment *experiment, const tgr_quadratic_spec *spec,
                                 double step) {
    double radius = slowest_mode(experiment, TGR_GT, spec, step);
    return radius < 1 ? log(TOLERANCE) / (2 * log(radius)) : INFINITY;
}

/* The same at the best step, from 2/L down. */
static double fewest_iterations(const tgr_experiment *experiment, const tgr_quadratic_spec *spec) {
    double fewest = INFINITY;
    for (int notch = 0; notch < 450; notch++)
        fewest = fmin(fewest, slowest_iterations(experiment, spec, 2 / spec->L * pow(0.98, notch)));
    return fewest;
}

static void rate_p(tgr_experiment *experiment) {
    static const int sizes[] = {12, 16, 24, 32, 48, 64, 96, 128};
    const tgr_quadratic_spec spec = {.dim = 8, .zeta = 1, .distance = 1, .mu = 0.1, .L = 1};
    tgr_add_figure(experiment, "1/p", "iterations to 1e-8",
                   "Iterations with the best constant step.");
    tgr_trace *measured = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    tgr_trace *exact =
        tgr_add_trace(experiment, "from the slowest mode's exact rate", TGR_MARK_PREDICTION);
    tgr_trace *square = tgr_add_trace(experiment, "growth as 1/p²", TGR_MARK_LINE);
    for (size_t k = 0; k < TGR_LENGTH(sizes); k++) {
        tgr_trial_run(experiment, &(tgr_trial){.network = "ring",
                                               .nodes = sizes[k],
                                               .quadratic = spec,
                                               .step = 0.05,
                                               .tuned = true,
                                               .iterations = 1000000,
                                               .tolerance = TOLERANCE});
        tgr_trace_add(measured, 1 / experiment->p, tgr_trial_iterations(experiment));
        tgr_trace_add(exact, 1 / experiment->p, fewest_iterations(experiment, &spec));
        tgr_trace_add(square, 1 / experiment->p, exact->y[0] / pow(experiment->p * exact->x[0], 2));
    }
    tgr_add_check(experiment, (tgr_check){"slope of the iterations against 1/p", 1,
                                          tgr_trace_slope(measured), TGR_WITHIN, SLOPE_ALLOWANCE});
    tgr_add_check(experiment, (tgr_check){"iterations over the slowest mode's, at their largest", 1,
                                          tgr_largest_ratio(measured, exact), TGR_AT_MOST, 0});
}

const tgr_claim tgr_rate_p = {
    "rate-p", "Without noise, tuned iterations grow as 1/p, not as 1/p²",
    "Gradient tracking on rings of 12 to 128 nodes, on a quadratic with d = 8, μ = 0.1, L = 1 and "
    "ζ = 1. The step is tuned for each ring by racing runs.",
    "The dashed line is what the slowest mode needs at its own best step. A run needs "
    "fewer, since that mode holds only a part of the first error.",
    rate_p};

static const tgr_quadratic_spec STIFF_BOWL = {
    .dim = 8, .zeta = 1, .distance = 1, .mu = 0.02, .L = 1};

/* Tunes a run on W = A ⊗ B, where A and B are 2 × 2 with the eigenvalues 1 and λ₂ = √(1 − p), and 1
 * and λₙ = −√(1 − c). So W has exactly that p and that c ≥ p. Returns its iterations. */
static double tune_with(tgr_experiment *experiment, double p, double c) {
    double second = sqrt(1 - p), last = -sqrt(1 - c), W[16];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            W[4 * i + j] =
                (1 + ((i ^ j) & 1 ? -second : second)) * (1 + ((i ^ j) & 2 ? -last : last)) / 4;
    tgr_trial_run(experiment, &(tgr_trial){.matrix = W,
                                           .nodes = 4,
                                           .quadratic = STIFF_BOWL,
                                           .step = c / 2,
                                           .tuned = true,
                                           .iterations = 10000000,
                                           .tolerance = TOLERANCE});
    experiment->seed--; /* so that every run has the same x* and the same nodes' gradients there */
    return tgr_trial_iterations(experiment);
}

/* L/(μpc) log(1/ε), as `bounds` gives it. */
static double theorem_iterations(double p, double c) {
    tgr_rate rates[TGR_MOST_RATES];
    tgr_premises premises = {
        .L = STIFF_BOWL.L, .mu = STIFF_BOWL.mu, .epsilon = TOLERANCE, .nodes = 4, .p = p, .c = c};
    tgr_rates(TGR_STRONGLY_CONVEX, &premises, rates);
    return tgr_rate_iterations(rates);
}

static void rate_pc(tgr_experiment *experiment) {
    enum { LEVELS = 4, HALVINGS = 7 };
    static const char *const labels[LEVELS] = {"c = 1", "c = 1/4", "c = 1/16", "c = 1/64"};
    const double least_p = ldexp(1, -HALVINGS);
    tgr_trace all = {0}, theorem = {0}, slowest = {0}, *by_p[LEVELS];
    tgr_add_figure(
        experiment, "1/(pc)", "iterations to 1e-8",
        "Iterations with the best constant step, as p falls to 1/128 at four values of c.");
    for (int level = 0; level < LEVELS; level++) {
        double c = ldexp(1, -2 * level);
        by_p[level] = tgr_add_trace(experiment, labels[level], TGR_MARK_LINE_POINTS);
        for (int k = TGR_MAX(2 * level, 1); k <= HALVINGS; k++) {
            double p = ldexp(1, -k), iterations = tune_with(experiment, p, c);
            tgr_trace_add(by_p[level], 1 / (p * c), iterations);
            tgr_trace_add(&all, 1 / (p * c), iterations);
            tgr_trace_add(&theorem, 1 / (p * c), theorem_iterations(p, c));
            tgr_trace_add(&slowest, 1 / (p * c), fewest_iterations(experiment, &STIFF_BOWL));
        }
    }
    tgr_trace *bound = tgr_add_trace(experiment, "the theorem's L/(μpc) log(1/ε)", TGR_MARK_LINE);
    tgr_trace_add(bound, theorem.x[0], theorem.y[0]);
    tgr_trace_add(bound, theorem.x[theorem.count - 1], theorem.y[theorem.count - 1]);

    tgr_add_figure(experiment, "1/c", "iterations to 1e-8",
                   "The same as c falls from 1 to p = 1/128.");
    tgr_trace *by_c = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    tgr_trace *exact =
        tgr_add_trace(experiment, "from the slowest mode's exact rate", TGR_MARK_PREDICTION);
    bound = tgr_add_trace(experiment, "the theorem's L/(μpc) log(1/ε)", TGR_MARK_LINE);
    for (int k = 0; k <= HALVINGS; k++) {
        double c = ldexp(1, -k);
        tgr_trace_add(by_c, 1 / c, tune_with(experiment, least_p, c));
        tgr_trace_add(exact, 1 / c, fewest_iterations(experiment, &STIFF_BOWL));
        tgr_trace_add(bound, 1 / c, theorem_iterations(least_p, c));
    }
    tgr_add_check(experiment, (tgr_check){"iterations over the theorem's, at their largest", 1,
                                          tgr_largest_ratio(&all, &theorem), TGR_AT_MOST, 0});
    tgr_add_check(experiment, (tgr_check){"slope against 1/p, at c = 1", 1,
                                          tgr_trace_slope(by_p[0]), TGR_WITHIN, SLOPE_ALLOWANCE});
    tgr_add_check(experiment, (tgr_check){"slope against 1/c, at p = 1/128", 1,
                                          tgr_trace_slope(by_c), TGR_AT_MOST, 0});
    tgr_add_check(experiment, (tgr_check){"iterations over the slowest mode's, at their largest", 1,
                                          tgr_largest_ratio(&all, &slowest), TGR_AT_MOST, 0});
}

const tgr_claim tgr_rate_pc = {
    "rate-pc", "Without noise, tuned iterations are within the theorem's L/(μpc) log(1/ε)",
    "Gradient tracking on a quadratic with d = 8, μ = 0.02, L = 1 and ζ = 1. The network has four "
    "nodes, and W is the Kronecker product of two 2 × 2 matrices, of which one sets p and the "
    "other c. The step is tuned for each W by racing runs, and the theorem's constant is taken as "
    "1.",
    "The bound holds, but here p and c do not multiply. A small c caps the step at c/L, which "
    "costs L/(μc) iterations, and a small p costs about √(L/μ)/p. A run needs the larger of the "
    "two, so the bound is loose where both are small. All nodes have the same Hessian here, and "
    "others may come closer to it.",
    rate_pc};

static void consensus(tgr_experiment *experiment) {
    const tgr_quadratic_spec spec = {.dim = 8, .zeta = 1, .distance = 1, .mu = 1, .L = 1};
    tgr_add_figure(experiment, "1/c", "p × iterations to 1e-8",
                   "Iterations in units of 1/p, as c falls from 1 to p.");
    tgr_trace *measured = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    tgr_trace *exact =
        tgr_add_trace(experiment, "from the slowest mode's exact rate", TGR_MARK_PREDICTION);
    tgr_trace *general =
        tgr_add_trace(experiment, "growth as 1/c, as in the general bound", TGR_MARK_LINE);
    for (int k = 0; k <= 8; k++) {
        tgr_trial trial = {.network = "ring:64",
                           .self_weight = ldexp(0.5, -k),
                           .quadratic = spec,
                           .step = 1,
                           .iterations = 1000000,
                           .tolerance = TOLERANCE};
        tgr_trial_start(experiment, &trial); /* only to learn p */
        trial.step = experiment->p / 4;
        tgr_trial_run(experiment, &trial);
        tgr_trace_add(measured, 1 / experiment->c,
                      experiment->p * tgr_trial_iterations(experiment));
        tgr_trace_add(exact, 1 / experiment->c,
                      experiment->p * slowest_iterations(experiment, &spec, trial.step));
        tgr_trace_add(general, 1 / experiment->c, exact->y[0] / experiment->c);
    }
    tgr_add_check(experiment, (tgr_check){"slope of p × iterations against 1/c", 0,
                                          tgr_trace_slope(measured), TGR_WITHIN, 0.05});
    tgr_add_check(experiment, (tgr_check){"measured over the slowest mode's, at the worst point", 1,
                                          tgr_worst_ratio(measured, exact), TGR_WITHIN, 0.1});
}

const tgr_claim tgr_consensus = {
    "consensus", "On consensus functions the rate does not depend on c",
    "Gradient tracking on ring:64 with self-weights from ½ to 1/512, f_i = ½‖x − b_i‖², no noise, "
    "and γ = p/4.",
    "A step below p is also below the stability limit c/|λₙ|, so the last eigenvalue never becomes "
    "the slow one.",
    consensus};

static const tgr_quadratic_spec SPREAD_BOWL = {.dim = 8, .zeta = 1, .distance = 1, .mu = 1, .L = 1};
static const double SMALL_STEP = 0.005;

/* Runs on a ring with that λₙ. Returns the factor by which the distance from x* changed per
 * iteration in the last quarter of the run, which ends early if it diverges. */
static double growth_factor(tgr_experiment *experiment, tgr_classic method, double lambda_n) {
    tgr_trial_run(experiment, &(tgr_trial){.network = "ring:16",
                                           .self_weight = (1 + lambda_n) / 2,
                                           .method = tgr_classic_name(method),
                                           .quadratic = SPREAD_BOWL,
                                           .step = SMALL_STEP,
                                           .iterations = 4000,
                                           .log_every = 2});
    size_t last = tgr_trial_rows(experiment) - 1, first = last * 3 / 4;
    double ratio = tgr_trial_metric(experiment, last, TGR_METRIC_RELATIVE_ERROR) /
                   tgr_trial_metric(experiment, first, TGR_METRIC_RELATIVE_ERROR);
    return pow(ratio, 0.5 / (tgr_trial_metric(experiment, last, TGR_METRIC_ITERATION) -
                             tgr_trial_metric(experiment, first, TGR_METRIC_ITERATION)));
}

static void d2_limit(tgr_experiment *experiment) {
    static const struct {
        tgr_classic method;
        const char *label;
    } methods[] = {{TGR_GT, "gradient tracking"}, {TGR_D2, "D²"}};
    tgr_figure *figure = tgr_add_figure(experiment, "λₙ", "factor per iteration",
                                        "Above 1, a method diverges. Dashed lines are exact.");
    figure->x.log = figure->y.log = false;
    figure->reference = (tgr_reference){"−1/3", -1.0 / 3, true};
    figure->reference_count = 1;
    tgr_trace *measured[2], *exact[2];
    for (int m = 0; m < 2; m++) {
        measured[m] = tgr_add_trace(experiment, methods[m].label, TGR_MARK_POINTS);
        exact[m] = tgr_add_trace(experiment, NULL, TGR_MARK_PREDICTION);
        for (int k = 3; k <= 27; k++) {
            tgr_trace_add(measured[m], -k / 30.0,
                          growth_factor(experiment, methods[m].method, -k / 30.0));
            tgr_trace_add(exact[m], -k / 30.0,
                          slowest_mode(experiment, methods[m].method, &SPREAD_BOWL, SMALL_STEP));
        }
    }
    double diverges = -0.9, converges = -0.1;
    for (int halving = 0; halving < 14; halving++) {
        double middle = (diverges + converges) / 2;
        *(growth_factor(experiment, TGR_D2, middle) < 1 ? &converges : &diverges) = middle;
    }
    tgr_add_check(experiment, (tgr_check){"the λₙ below which D² diverges", -1.0 / 3,
                                          tgr_exactly(diverges), TGR_WITHIN, 0.005});
    tgr_add_check(experiment,
                  (tgr_check){"factor of gradient tracking at λₙ = −0.9", 1,
                              tgr_exactly(measured[0]->y[measured[0]->count - 1]), TGR_AT_MOST, 0});
    tgr_add_check(experiment,
                  (tgr_check){"its factor over the exact one, at the worst point", 1,
                              tgr_worst_ratio(measured[0], exact[0]), TGR_WITHIN, 0.001});
    tgr_add_check(experiment,
                  (tgr_check){"the same for D²", 1, tgr_worst_ratio(measured[1], exact[1]),
                              TGR_WITHIN, 0.01});
}

const tgr_claim tgr_d2_limit = {
    "d2-limit", "D² fails below λₙ = −1/3, where gradient tracking works",
    "ring:16 with self-weights that put λₙ from −0.1 to −0.9, f_i = ½‖x − b_i‖², no noise, and "
    "γ = 0.005. The limit is found by bisection on runs.",
    "The exact limit is −1/(3 − 2γ). So a smaller step, the usual cure for divergence, does not "
    "help.",
    d2_limit};
