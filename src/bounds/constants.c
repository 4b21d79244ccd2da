/* Measuring L, μ, σ, ζ, R₀ and F₀. */
#include "bounds/constants.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "bounds/curvature.h"
#include "bounds/spread.h"
#include "options/changes.h"
#include "solver/monitor.h"
#include "solver/probe.h"

enum { PROBE_ROUNDS = 20 };

static const double MOST_WORK = 3e11; /* multiply-adds spent on the way to x* */

static const tgr_constant NO_NOISE = {0, "exact", "full gradients have no noise"};

static void read_quadratic(const tgr_run *run, tgr_measured *measured) {
    const tgr_quadratic_spec *spec = &run->job.quadratic->spec;
    const char *origin = "set by --problem";
    measured->L = (tgr_constant){spec->L, "exact", origin};
    measured->mu = (tgr_constant){spec->mu, "exact", origin};
    measured->sigma = (tgr_constant){spec->sigma, "exact", origin};
    measured->zeta = (tgr_constant){spec->zeta, "exact", origin};
    measured->R0 = (tgr_constant){spec->distance, "exact", origin};
    measured->F0 =
        (tgr_constant){run->course.termination.first_objective, "exact", "f(x₀), since f* = 0"};
    measured->optimum = 0;
}

/* A ReLU network is not smooth, and its optimum is out of reach: only its start can be measured. */
static tgr_status measure_mlp(tgr_run *run, tgr_measured *measured, tgr_error *error) {
    tgr_measurement now;
    tgr_smoothness smoothness;
    TGR_TRY(tgr_measure(&run->course.monitor, 0, true, &now, error));
    TGR_TRY(tgr_probe_nodes(&run->course.monitor, &now, 0, PROBE_ROUNDS, &smoothness, error));
    measured->L =
        (tgr_constant){smoothness.L_max, "estimate", "the largest curvature of an f_i near x₀"};
    measured->L_mean = smoothness.L_mean;
    measured->mu = (tgr_constant){0, "exact", "the model is not convex"};
    measured->sigma = NO_NOISE;
    if (run->job.objective->noisy)
        measured->sigma = (tgr_constant){tgr_sampled_noise(run, run->course.monitor.x), "estimate",
                                         "the noisiest node's batches at x₀"};
    measured->zeta = (tgr_constant){tgr_heterogeneity_at(run, run->course.monitor.x), "estimate",
                                    "at x₀, since x* is not known"};
    measured->R0 = (tgr_constant){NAN, "unknown", "x* is not known"};
    measured->F0 = (tgr_constant){now.objective, "bound", "f(x₀), since f* ≥ 0"};
    return TGR_OK;
}

static tgr_status measure_smoothness(const tgr_run *run, tgr_measured *measured, tgr_error *error) {
    tgr_smoothness smoothness;
    TGR_TRY(tgr_largest_curvatures(run->job.risk, &smoothness, error));
    if (!(smoothness.L_max > 0 && smoothness.L_max < INFINITY))
        return tgr_fail(
            error, TGR_INVALID,
            "L cannot be measured, because the features are all zero, or too large to square");
    static const tgr_constant kinds[] = {
        [TGR_BOUND_HOLDS] = {0, "bound", "the largest curvature of any f_i"},
        [TGR_BOUND_ATTAINED] = {0, "exact", "the largest curvature of any f_i"},
        [TGR_BOUND_TYPICAL] = {0, "estimate",
                               "the curvature of an f_i near x₀; far away it may be larger"}};
    measured->L = kinds[run->job.risk->spec.shape.loss->bound_kind];
    measured->L.value = smoothness.L_max;
    measured->L_mean = smoothness.L_mean;
    measured->L_pooled = smoothness.L;
    return TGR_OK;
}

/* Far from the data the logistic and softmax losses are flat, so only l2 holds everywhere. */
static tgr_constant strong_convexity(const tgr_risk *risk, double at_optimum) {
    double l2 = risk->spec.l2;
    bool intercept = risk->spec.shape.intercept, squared = risk->spec.shape.loss->quadratic;
    if (squared && (at_optimum > 0 || (at_optimum == 0 && l2 == 0)))
        return (tgr_constant){at_optimum, "exact",
                              "the least curvature of f; an f_i may have less"};
    if (!intercept && l2 > 0)
        return (tgr_constant){l2, squared ? "bound" : "exact",
                              "l2, which every f_i has everywhere"};
    if (at_optimum > 0 && (at_optimum < l2 || l2 == 0))
        return (tgr_constant){at_optimum, "estimate",
                              "the least curvature of f at x*; far away it is 0"};
    if (l2 == 0)
        return (tgr_constant){0, "bound", "without l2, no curvature is assured"};
    return (tgr_constant){l2, "estimate", "l2, which the intercept does not have"};
}

/* Trains on the same split, with full gradients and every node linked to every other. */
static tgr_status solve_centrally(const tgr_run *run, const tgr_problem *problem, tgr_run **solved,
                                  tgr_error *error) {
    char network[32], iterations[32];
    double pass = run->job.objective->exact_work * run->job.host.nodes;
    tgr_format(network, sizeof network, "complete:%d", run->job.host.nodes);
    tgr_format(iterations, sizeof iterations, "%.0f", fmin(fmax(MOST_WORK / pass, 200), 20000));
    // clang-format off
    const char *const changes[] = {
        "network", network,
        "weights", NULL,
        "method", "central",
        "step", NULL,
        "precondition", NULL,
        "batch", "full",
        "tolerance", "1e-14",
        "iterations", iterations,
        NULL};
    // clang-format on
    tgr_options *options = NULL;
    tgr_status status = tgr_options_with(run->job.options, changes, &options, error);
    if (status == TGR_OK)
        status = tgr_train(&(tgr_problem){.data = problem->data}, options, solved, error);
    tgr_options_free(options);
    return status;
}

/* Softmax does not see a shift of all its scores, so the optimum nearest to 0 has no such part. */
static double distance_from_zero(const tgr_run *run, const double *x) {
    size_t outputs = run->job.risk->spec.shape.width[1];
    double squares = 0;
    for (size_t first = 0; first < run->job.objective->dimension; first += outputs) {
        double shift = 0;
        for (size_t k = 0; outputs > 1 && k < outputs; k++)
            shift += x[first + k] / (double)outputs;
        for (size_t k = 0; k < outputs; k++)
            squares += pow(x[first + k] - shift, 2);
    }
    return sqrt(squares);
}

static tgr_status measure_at_optimum(tgr_run *run, const tgr_result *solved, const double *x,
                                     tgr_measured *measured, tgr_error *error) {

    double start = run->course.termination.first_objective,
           least = solved->metrics[TGR_METRIC_OBJECTIVE];
    double distance = distance_from_zero(run, x);
    TGR_TRY(tgr_least_curvature(run->job.risk, x, &measured->mu_at_optimum, error));
    /* Without l2, a classifier may have its optimum at infinity. It then stops on flat ground. */
    bool adrift = !run->job.risk->spec.shape.loss->quadratic && run->job.risk->spec.l2 == 0 &&
                  !(measured->mu_at_optimum * distance * distance >= 1e-8 * (start - least));
    bool reached = !adrift && solved->metrics[TGR_METRIC_RELATIVE_ERROR] <= 1e-10;
    const char *kind = reached ? "exact" : "estimate";
    if (!reached)
        tgr_note(run->job.notes,
                 "No optimum was clearly reached, so the constants that depend on it "
                 "come from the last iterate. A larger --l2 would settle them.");
    bool unique = run->job.risk->spec.l2 > 0 || measured->mu_at_optimum > 0;
    measured->mu = strong_convexity(run->job.risk, measured->mu_at_optimum);
    measured->zeta =
        (tgr_constant){tgr_heterogeneity_at(run, x), kind, "the nodes' gradients at x*"};
    measured->R0 =
        (tgr_constant){distance, reached && !unique ? "bound" : kind,
                       unique ? "‖x* − x₀‖" : "the distance from x₀ to one of the optima"};
    measured->F0 = (tgr_constant){fmax(start - least, 0), kind, "f(x₀) − f*"};
    measured->optimum = least;
    measured->sigma = NO_NOISE;
    if (!run->job.objective->noisy)
        return TGR_OK;
    double variance = 0;
    TGR_TRY(tgr_exact_noise(run, run->course.monitor.x, &variance, error));
    TGR_TRY(tgr_exact_noise(run, x, &variance, error));
    measured->sigma =
        (tgr_constant){sqrt(variance), "estimate", "the noisiest node's batches, at x₀ or x*"};
    return TGR_OK;
}

tgr_status tgr_measure_constants(tgr_run *run, const tgr_problem *problem, tgr_measured *measured,
                                 tgr_error *error) {
    *measured =
        (tgr_measured){.L_mean = NAN, .L_pooled = NAN, .mu_at_optimum = NAN, .optimum = NAN};
    if (run->job.quadratic) {
        read_quadratic(run, measured);
        return TGR_OK;
    }
    if (!run->job.objective->convex)
        return measure_mlp(run, measured, error);
    TGR_TRY(measure_smoothness(run, measured, error));
    tgr_run *solved = NULL;
    TGR_TRY(solve_centrally(run, problem, &solved, error));
    size_t d = tgr_run_dimension(run);
    double *optimum = tgr_aligned(3 * d, sizeof(double));
    tgr_status status = optimum ? tgr_run_mean(solved, optimum + d, error) : tgr_no_memory(error);
    if (status == TGR_OK) { /* the two runs may have different variables */
        tgr_shape_import(&run->job.risk->user_shape, optimum + d, optimum + 2 * d);
        tgr_import_point(&run->job, optimum + 2 * d, optimum);
        tgr_result result = tgr_run_result(solved);
        status = measure_at_optimum(run, &result, optimum, measured, error);
    }
    free(optimum);
    tgr_run_free(solved);
    return status;
}
