/* The experiment on ‖Jᵗ‖: how the disagreement of gradient tracking first grows and then contracts.
 */
#include <math.h>
#include <string.h>

#include "experiments/claims.h"
#include "linalg/blas.h"
#include "trackgrad/network.h"

/* The state of gradient tracking on 16 nodes has 32 numbers per coordinate. So with 32 coordinates,
 * one run carries a whole basis of states, and is Jᵗ itself. */
enum { NODES = 16, BASIS = 2 * NODES, BLOCK = NODES * BASIS };

/* Rows of I − 11ᵀ/n, in the half of the coordinates that begins at `first`. */
static void fill_spread(double *rows, int first) {
    memset(rows, 0, BLOCK * sizeof(double));
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++)
            rows[i * BASIS + first + j] = (i == j) - 1.0 / NODES;
}

/* Gradients that never change add nothing to the trackers after the start. */
static int constant_gradient(void *context, const tgr_request *request) {
    (void)context;
    fill_spread(request->gradient, NODES);
    return 0;
}

/* Takes the run's next step, and returns the norm of [X; Y] before it. With γ = 1 the trackers show
 * in that step: Y = X − W⁻¹X⁺. */
static double step_and_measure(tgr_experiment *experiment, const double *W) {
    double state[2 * BLOCK], *y = state + BLOCK, factor[NODES * NODES], values[BASIS], spare[BASIS];
    lapack_int pivots[NODES];
    if (!experiment->run ||
        !tgr_trial_succeeded(experiment,
                             tgr_run_nodes(experiment->run, state, &experiment->error)) ||
        !tgr_trial_succeeded(experiment,
                             tgr_advance_to(experiment->run, tgr_run_iteration(experiment->run) + 1,
                                            &experiment->hook, &experiment->error)) ||
        !tgr_trial_succeeded(experiment, tgr_run_nodes(experiment->run, y, &experiment->error)))
        return NAN;
    memcpy(factor, W, sizeof factor);
    tgr_blas_threads threads = tgr_blas_serial();
    lapack_int info =
        LAPACKE_dgesv(LAPACK_ROW_MAJOR, NODES, BASIS, factor, NODES, pivots, y, BASIS);
    for (int k = 0; k < BLOCK; k++)
        y[k] = state[k] - y[k];
    if (info == 0)
        info = LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'N', BASIS, BASIS, state, BASIS, values, NULL,
                              1, NULL, 1, spare);
    tgr_blas_restore(threads);
    return info == 0 ? values[0] : NAN;
}

static void contraction(tgr_experiment *experiment) {
    double start[BLOCK], W[NODES * NODES] = {0};
    fill_spread(start, 0);
    for (int i = 0; i < NODES; i++)
        for (int offset = -1; offset <= 1; offset++)
            W[i * NODES + (i + offset + NODES) % NODES] = 1.0 / 3;
    tgr_oracle oracle = {
        .dimension = BASIS, .start = start, .start_per_node = true, .gradient = constant_gradient};
    tgr_trial_start(experiment, &(tgr_trial){.network = "ring",
                                             .nodes = NODES,
                                             .oracle = &oracle,
                                             .step = 1,
                                             .iterations = TGR_EXPERIMENT_POINTS});
    tgr_figure *figure =
        tgr_add_figure(experiment, "iterations t", "‖Jᵗ‖",
                       "The growth of the worst disagreement, up to the paper's τ.");
    figure->x.log = false;
    figure->reference = (tgr_reference){"½", 0.5, false};
    figure->reference_count = 1;
    tgr_trace *measured = tgr_add_trace(experiment, "measured", TGR_MARK_POINTS);
    tgr_trace *exact =
        tgr_add_trace(experiment, "(1 − p)^(t/2) (t + √(t² + 4))/2", TGR_MARK_PREDICTION);
    double norm = NAN, peak = 0, exact_peak = 0, halved_at = NAN;
    for (int t = 0; experiment->run && t <= tgr_tau(experiment->p); t++) {
        norm = step_and_measure(experiment, W);
        peak = fmax(peak, norm);
        exact_peak = fmax(exact_peak, tgr_contraction_norm(experiment->p, t));
        if (norm <= 0.5 && isnan(halved_at))
            halved_at = t;
        if (t < 5 || t % 5 == 1)
            tgr_trace_add(measured, t, norm);
        tgr_trace_add(exact, t, tgr_contraction_norm(experiment->p, t));
    }
    tgr_add_check(experiment,
                  (tgr_check){"the peak of ‖Jᵗ‖", exact_peak, tgr_exactly(peak), TGR_WITHIN, 1e-8});
    tgr_add_check(experiment,
                  (tgr_check){"‖Jᵗ‖ at the paper's τ", 0.5, tgr_exactly(norm), TGR_AT_MOST, 0});
    tgr_add_check(experiment, (tgr_check){"the first t with ‖Jᵗ‖ ≤ ½", tgr_tau_exact(experiment->p),
                                          tgr_exactly(halved_at), TGR_WITHIN, 0});
}

const tgr_claim tgr_contraction = {
    "contraction", "‖Jᵗ‖ rises above 1, and is below ½ by τ",
    "Gradient tracking on ring:16 with gradients that do not change, so that only J acts. Each of "
    "32 coordinates starts from another disagreement in x or in the tracker. The norm is the "
    "largest singular value of the run's state.",
    "Disagreement first grows, to about 0.74/p times its size. That is why the proof takes τ "
    "iterations at a time.",
    contraction};
