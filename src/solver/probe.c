/* Learning the curvature at x̄ from differences of gradients. */
#include "solver/probe.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "linalg/conjugate_gradients.h"

/* A probe's move, as a share of the problem's scale: near the cube root of the precision, so that
 * it is short enough to see the local curvature and long enough to rise above rounding. */
static const double SMOOTH_SHARE[] = {[TGR_F32] = 1e-2, [TGR_F64] = 1e-5};
static const double NOISY_SHARE = 1e-2; /* a callback's noise may not cancel between two calls */
static const double KINKED_SHARE = 0.1; /* across a ReLU's kinks, only a long move means anything */

typedef struct {
    tgr_monitor *monitor;
    const tgr_measurement *now;
    int64_t iteration;
    int steps;
} probe;

/* The squared length of a move, in the metric P⁻¹. A loss gives a scale that needs no units: the
 * distance over which it would double. Otherwise the size of x is all that there is. */
static double squared_reach(const probe *task, double curvature) {
    const tgr_objective *objective = task->monitor->objective;
    double share = SMOOTH_SHARE[objective->host.kernels->precision];
    if (!objective->is_loss)
        return pow(objective->noisy ? NOISY_SHARE : share, 2) * (1 + task->now->size);
    share = objective->deep ? KINKED_SHARE : share;
    return share * share * (task->now->objective > 0 ? task->now->objective : 1) / curvature;
}

/* The start of the power iteration is the node's own gradient, which suits any metric. Random
 * numbers are added if that is 0, or if there is no preconditioner, whose scales they would ignore.
 */
static void first_guess(const tgr_objective *objective, int32_t local_index, const void *gradient,
                        void *guess) {
    const tgr_host *host = &objective->host;
    size_t d = objective->dimension;
    double norm = sqrt(host->kernels->dot(gradient, gradient, d));
    memcpy(guess, gradient, d * host->kernels->size);
    if (norm == 0 || objective->preconditioner.form == TGR_IDENTITY) {
        tgr_random stream = tgr_random_stream(host->seed, TGR_RANDOM_PROBE, 0, 0, 0);
        host->kernels->add_noise(guess, d, norm > 0 ? norm / sqrt((double)d) : 1, &stream,
                                 host->local_node[local_index] * d);
    }
}

/* With u = H_i (the last move), the next move is along P u, and ‖u‖_P / ‖move‖_P⁻¹ tends to L_i. */
static bool probe_page(void *context, const tgr_visit *visit) {
    const probe *task = context;
    tgr_objective *objective = task->monitor->objective;
    const tgr_kernels *kernels = objective->host.kernels;
    size_t d = objective->dimension, count = visit->tile.count, length = count * d;
    void *base = visit->scratch[0], *change = visit->scratch[1], *point = visit->scratch[2];
    void *copy = visit->scratch[3];
    double *curvature = task->monitor->node_values + visit->tile.first;
    tgr_gradient_call call = {.tile = visit->tile,
                              .x = point,
                              .gradient = base,
                              .iteration = task->iteration,
                              .thread = visit->thread};
    tgr_repeat_row(objective, visit, task->monitor->point, point);
    if (!objective->operations->gradient(objective, &call))
        return false;
    call.gradient = change;
    for (size_t i = 0; i < count; i++) {
        first_guess(objective, visit->tile.first + (int32_t)i, tgr_real_at(kernels, base, i * d),
                    tgr_real_at(kernels, change, i * d));
        curvature[i] = 1;
    }
    for (int step = 0;; step++) {
        memcpy(copy, change, length * kernels->size);
        tgr_precondition(&objective->preconditioner, copy, count, point);
        for (size_t i = 0; i < count; i++) {
            void *move = tgr_real_at(kernels, point, i * d);
            double squares = kernels->dot(move, tgr_real_at(kernels, change, i * d), d);
            if (step > 0 && curvature[i] > 0)
                curvature[i] = sqrt(fmax(squares, 0) / squared_reach(task, curvature[i]));
            bool moves = squares > 0 && curvature[i] > 0;
            double scale = moves ? sqrt(squared_reach(task, curvature[i]) / squares) : 0;
            tgr_axpby(kernels, move, 1, task->monitor->point, scale, move, d);
        }
        if (step == task->steps)
            return true;
        if (!objective->operations->gradient(objective, &call))
            return false;
        tgr_axpby(kernels, change, 1, change, -1, base, length);
    }
}

tgr_status tgr_probe_nodes(tgr_monitor *monitor, const tgr_measurement *now, int64_t iteration,
                           int steps, tgr_smoothness *smoothness, tgr_error *error) {
    const tgr_host *host = &monitor->objective->host;
    TGR_TRY(tgr_engine_visit(monitor->engine, probe_page, &(probe){monitor, now, iteration, steps},
                             NULL, error));
    smoothness->L_max = host->wide->largest(monitor->node_values, host->local_count);
    tgr_study_subject(host->group, "The largest curvature of this site's loss");
    TGR_TRY(tgr_group_max(host->group, &smoothness->L_max, 1, error));
    tgr_count_sums(host, 1, 1);
    host->ledger->gradients += (steps + 1) * monitor->objective->rows_drawn;
    return tgr_node_means(monitor, 1, &smoothness->L_mean, error);
}

typedef struct {
    probe task;
    void *point; /* in the run's precision */
} pooled_probe;

/* H v = (∇f(x̄ + s v) − ∇f(x̄))/s. */
static tgr_status difference(void *context, const double *v, double *out, tgr_error *error) {
    const pooled_probe *pooled = context;
    tgr_monitor *monitor = pooled->task.monitor;
    const tgr_host *host = &monitor->objective->host;
    size_t d = monitor->objective->dimension;
    double s = sqrt(squared_reach(&pooled->task, 1) / host->wide->dot(v, v, d));
    tgr_axpby(host->wide, out, 1, monitor->x, s, v, d);
    host->kernels->narrow(pooled->point, out, d);
    TGR_TRY(tgr_gradient_at(monitor, pooled->task.iteration, pooled->point, out, error));
    tgr_axpby(host->wide, out, 1, out, -1, monitor->gradient, d);
    tgr_scale(host->wide, out, 1 / s, out, d);
    return TGR_OK;
}

static void identity(void *context, const double *v, double *out) {
    memcpy(out, v, ((pooled_probe *)context)->task.monitor->objective->dimension * sizeof(double));
}

tgr_status tgr_probe_objective(tgr_monitor *monitor, const tgr_measurement *now, int64_t iteration,
                               tgr_smoothness *smoothness, tgr_error *error) {
    const tgr_host *host = &monitor->objective->host;
    size_t d = monitor->objective->dimension;
    double *space = tgr_zeros((3 + TGR_CG_WORK_VECTORS) * d, sizeof(double));
    tgr_status status = tgr_group_allocated(host->group, space, error);
    if (status == TGR_OK) {
        tgr_cg cg = {.f64 = host->wide,
                     .size = d,
                     .multiply = difference,
                     .precondition = identity,
                     .context = &(pooled_probe){{monitor, now, iteration, 0}, space},
                     .solution = space + d,
                     .residual = memcpy(space + 2 * d, monitor->gradient, d * sizeof(double)),
                     .work = space + 3 * d};
        status = tgr_cg_explore(&cg, TGR_LANCZOS_STEPS, &smoothness->mu, &smoothness->L, error);
    }
    free(space);
    return status;
}
