/* Measuring the current iterate. */
#include "solver/monitor.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/sum.h"

enum { CONSENSUS, DISAGREEMENT, LOSS, NODE_LISTS };

/* The work of a measurement, in multiply-adds. */
static const double LOSS_PASSES = 1.2;   /* a gradient with the losses, over one without */
static const double PER_COORDINATE = 40; /* of the exact means */
static const double PER_CALL = 2e4;      /* of starting the threads */

bool tgr_monitor_init(tgr_monitor *monitor, tgr_engine *engine, tgr_objective *objective) {
    const tgr_host *host = &objective->host;
    size_t d = objective->dimension;
    bool by_nodes = !objective->operations->evaluate && !objective->unmeasured;
    *monitor = (tgr_monitor){
        .engine = engine,
        .objective = objective,
        .x = tgr_aligned(d, sizeof(double)),
        .gradient = tgr_aligned(d, sizeof(double)),
        .point = tgr_aligned(d, host->kernels->size),
        .result = tgr_aligned(d, host->kernels->size),
        .node_values = tgr_aligned(host->local_count, NODE_LISTS * sizeof(double)),
        .moves = tgr_aligned(objective->remapped ? d : 0, host->threads * sizeof(double)),
        .work = (by_nodes ? LOSS_PASSES * objective->exact_work : 0) +
                PER_COORDINATE * ((double)d + 8) + PER_CALL / host->nodes};
    return monitor->x && monitor->gradient && monitor->point && monitor->result &&
           monitor->node_values && monitor->moves;
}

void tgr_monitor_release(tgr_monitor *monitor) {
    free(monitor->x);
    free(monitor->gradient);
    free(monitor->point);
    free(monitor->result);
    free(monitor->node_values);
    free(monitor->moves);
}

typedef struct {
    tgr_monitor *monitor;
    const void *point;
    int64_t iteration;
    bool distances;
} survey;

void tgr_repeat_row(const tgr_objective *objective, const tgr_visit *visit, const void *row,
                    void *rows) {
    size_t bytes = objective->dimension * objective->host.kernels->size;
    for (int32_t i = 0; i < visit->tile.count; i++)
        memcpy((char *)rows + i * bytes, row, bytes);
}

/* ‖x_i − x̄‖² in the user's variables. */
static void remap_distances(const tgr_monitor *monitor, const tgr_visit *visit, double *distances) {
    const tgr_objective *objective = monitor->objective;
    const tgr_kernels *kernels = objective->host.kernels, *f64 = objective->host.wide;
    size_t d = objective->dimension;
    double *move = monitor->moves + visit->thread * d;
    for (int32_t i = 0; i < visit->tile.count; i++) {
        kernels->widen(move, tgr_real_at(kernels, visit->x, i * d), d);
        tgr_axpby(f64, move, 1, move, -1, monitor->x, d);
        objective->operations->map(objective, TGR_TO_USER, move);
        distances[i] = f64->dot(move, move, d);
    }
}

static bool survey_page(void *context, const tgr_visit *visit) {
    const survey *task = context;
    tgr_objective *objective = task->monitor->objective;
    double *values = task->monitor->node_values + visit->tile.first;
    size_t nodes = objective->host.local_count;
    if (task->distances)
        objective->host.kernels->distances(
            visit->x, visit->tile.count, objective->dimension, task->point, objective->curvature,
            values + CONSENSUS * nodes, values + DISAGREEMENT * nodes);
    if (task->distances && objective->remapped)
        remap_distances(task->monitor, visit, values + CONSENSUS * nodes);
    if (!visit->out)
        return true;
    tgr_gradient_call call = {.tile = visit->tile,
                              .x = task->point,
                              .gradient = visit->out,
                              .iteration = task->iteration,
                              .exact = true,
                              .losses = values + LOSS * nodes,
                              .thread = visit->thread};
    if (visit->tile.count > 1) {
        tgr_repeat_row(objective, visit, task->point, visit->scratch[0]);
        call.x = visit->scratch[0];
    }
    return objective->operations->gradient(objective, &call);
}

/* An exact mean takes two sums: one for the largest term, and one for two parts of each entry. */
static void count_mean(const tgr_host *host, size_t length) {
    tgr_count_sums(host, 2, 2 * (double)length + 1);
}

static tgr_status take_survey(survey task, double *gradient, tgr_error *error) {
    tgr_monitor *monitor = task.monitor;
    TGR_TRY(tgr_engine_visit(monitor->engine, survey_page, &task, gradient ? monitor->result : NULL,
                             error));
    if (!gradient)
        return TGR_OK;
    const tgr_objective *objective = monitor->objective;
    objective->host.kernels->widen(gradient, monitor->result, objective->dimension);
    count_mean(&objective->host, objective->dimension);
    objective->host.ledger->gradients += objective->rows;
    return TGR_OK;
}

tgr_status tgr_gradient_at(tgr_monitor *monitor, int64_t iteration, const void *point,
                           double *gradient, tgr_error *error) {
    return take_survey((survey){monitor, point, iteration, false}, gradient, error);
}

tgr_status tgr_node_means(tgr_monitor *monitor, int count, double *means, tgr_error *error) {
    const tgr_host *host = &monitor->objective->host;
    const tgr_kernels *f64 = host->wide;
    enum { WIDTH = 32 }; /* a list is summed as rows of this width, which vectorises */
    size_t nodes = host->local_count, whole = nodes / WIDTH;
    double largest[NODE_LISTS], sums[NODE_LISTS][2] = {{0}}, rounder[2];
    for (int k = 0; k < count; k++)
        largest[k] = f64->largest(monitor->node_values + k * nodes, nodes);
    tgr_study_subject(host->group,
                      "This site's distance from the mean, and its loss or its curvature");
    TGR_TRY(tgr_group_max(host->group, largest, count, error));
    for (int k = 0; k < count; k++) {
        const double *list = monitor->node_values + k * nodes;
        double high[WIDTH] = {0}, low[WIDTH] = {0};
        tgr_sum_rounders(largest[k], host->nodes, rounder);
        f64->accumulate(high, low, list, whole, WIDTH, WIDTH, rounder);
        f64->accumulate(high, low, list + whole * WIDTH, 1, 0, nodes % WIDTH, rounder);
        for (int lane = 0; lane < WIDTH; lane++) {
            sums[k][0] += high[lane];
            sums[k][1] += low[lane];
        }
    }
    TGR_TRY(tgr_group_sum(host->group, (double *)sums, 2 * (size_t)count, error));
    for (int k = 0; k < count; k++)
        means[k] = (sums[k][0] + sums[k][1]) / host->nodes;
    count_mean(host, (size_t)count);
    return TGR_OK;
}

/* ‖v‖ in the user's variables. */
static double norm_of(const tgr_monitor *monitor, tgr_mapping mapping, const double *v) {
    const tgr_objective *objective = monitor->objective;
    if (objective->remapped) {
        v = memcpy(monitor->moves, v, objective->dimension * sizeof(double));
        objective->operations->map(objective, mapping, monitor->moves);
    }
    return sqrt(objective->host.wide->dot(v, v, objective->dimension));
}

/* Adds the l1 term, and replaces the gradient's norm by that of the least subgradient. */
static void add_penalty(const tgr_monitor *monitor, tgr_measurement *now) {
    const tgr_objective *objective = monitor->objective;
    const double *x = now->x, *g = objective->remapped ? monitor->moves : now->gradient;
    double squares = 0;
    for (size_t j = 0; j < objective->dimension; j++) {
        double weight = tgr_real_get(objective->host.kernels, objective->penalty, j);
        double least = x[j] != 0 ? g[j] + copysign(weight, x[j]) : TGR_MAX(0, fabs(g[j]) - weight);
        now->objective += weight * fabs(x[j]);
        squares += least * least;
    }
    now->gradient_norm = sqrt(squares);
}

static const void *x_of(const void *engine, int32_t local_index) {
    return tgr_engine_row(engine, 0, local_index);
}

/* Sets `x` and `point`. */
static tgr_status find_mean(tgr_monitor *monitor, tgr_error *error) {
    tgr_objective *objective = monitor->objective;
    const tgr_kernels *kernels = objective->host.kernels;
    if (objective->surveys) {
        TGR_TRY(objective->operations->mean(objective, &(tgr_node_rows){x_of, monitor->engine},
                                            monitor->x, error));
        kernels->narrow(monitor->point, monitor->x, objective->dimension);
        return TGR_OK;
    }
    TGR_TRY(tgr_engine_mean(monitor->engine, monitor->point, error));
    kernels->widen(monitor->x, monitor->point, objective->dimension);
    count_mean(&objective->host, objective->dimension);
    return TGR_OK;
}

tgr_status tgr_monitor_mean(tgr_monitor *monitor, tgr_error *error) {
    tgr_ledger *ledger = monitor->objective->host.ledger, before = *ledger;
    tgr_status status = find_mean(monitor, error);
    *ledger = before;
    return status;
}

static void describe_objective(const tgr_monitor *monitor, tgr_measurement *now) {
    now->gradient = monitor->gradient;
    now->gradient_norm = norm_of(monitor, TGR_GRADIENT_TO_USER, monitor->gradient);
    if (monitor->objective->penalty)
        add_penalty(monitor, now);
}

/* At monitor->x. */
static tgr_status survey_in_doubles(tgr_monitor *monitor, const tgr_node_rows *nodes,
                                    tgr_measurement *now, tgr_error *error) {
    tgr_objective *objective = monitor->objective;
    *now = (tgr_measurement){.x = monitor->x, .distance = NAN, .full = true, .error = NAN};
    TGR_TRY(objective->operations->survey(objective, nodes, now->x, monitor->gradient, now, error));
    now->size = now->consensus + pow(norm_of(monitor, TGR_TO_USER, now->x), 2);
    describe_objective(monitor, now);
    return TGR_OK;
}

tgr_status tgr_measure_at(tgr_monitor *monitor, const double *x, tgr_measurement *now,
                          tgr_error *error) {
    memcpy(monitor->x, x, monitor->objective->dimension * sizeof(double));
    return survey_in_doubles(monitor, NULL, now, error);
}

tgr_status tgr_measure(tgr_monitor *monitor, int64_t iteration, bool full, tgr_measurement *now,
                       tgr_error *error) {
    const tgr_objective *objective = monitor->objective;
    bool by_nodes = full && !objective->operations->evaluate && !objective->unmeasured;
    double means[NODE_LISTS] = {NAN, NAN, NAN};
    TGR_TRY(find_mean(monitor, error));
    if (objective->surveys)
        return survey_in_doubles(monitor, &(tgr_node_rows){x_of, monitor->engine}, now, error);
    TGR_TRY(take_survey((survey){monitor, monitor->point, iteration, true},
                        by_nodes ? monitor->gradient : NULL, error));
    TGR_TRY(tgr_node_means(monitor, by_nodes ? NODE_LISTS : LOSS, means, error));
    *now = (tgr_measurement){.x = monitor->x,
                             .gradient_norm = NAN,
                             .objective = means[LOSS],
                             .consensus = means[CONSENSUS],
                             .disagreement = means[DISAGREEMENT] / 2,
                             .size = means[CONSENSUS] +
                                     pow(norm_of(monitor, TGR_TO_USER, monitor->x), 2),
                             .distance = NAN,
                             .full = full,
                             .error = NAN};

    if (objective->operations->evaluate)
        objective->operations->evaluate(objective, now);
    if (by_nodes)
        describe_objective(monitor, now);
    return TGR_OK;
}
