/* The weights of largest p or p·c, by a primal-dual interior-point method.
 *
 * The unknowns are a weight w_e per edge and two bounds on the spectrum of L = Σ w_e d_e d_eᵀ,
 * where d_e is the difference of the unit vectors at the edge's ends. The problem is convex:
 *
 *     maximise   log a(2 − a) + log b(2 − b)            that is, log p + log c
 *     such that  a ≤ μ₂,  μₙ ≤ b,  a + b ≤ 2,  w ≥ 0,  each node's weights sum to at most 1.
 *
 * Each constraint has a slack, a number s or a matrix S, and a dual z or Z. Newton steps aim at
 * s z = target and S Z = target·I, while the target shrinks. A logarithm of the objective is just
 * one more slack, whose target stays at 1. */
#include "network/semidefinite.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "linalg/blas.h"

enum { MOST_NODES = 1500, MOST_EDGES = 5000, MOST_STEPS = 60 };

/* The result is within about this fraction of the optimum. */
static const double ACCURACY = 1e-4;

/* A step goes this share of the way to the nearest boundary. */
static const double SHARE = 0.85;

enum { LOW, HIGH, SIDES }; /* of the spectrum; their bounds a and b follow the weights */

/* The scalar slacks are the weights, then the self-weights, then these. */
enum { BOTH_BOUNDS, B, TWO_MINUS_B, A, TWO_MINUS_A, BOUND_SLACKS };

typedef struct {
    size_t nodes, edges, unknowns, scalars;
    size_t constraints; /* the scalar slacks that are not in the objective, which come first */
    size_t (*ends)[2];
    double target, gap; /* the duality gap that was last seen */

    double *point, *direction, *trial, *hessian;
    double *slack, *slack_change, *dual, *dual_change;

    /* Per side, n × n: M, the inverse of S = ±(L − bound·I); its dual Z; and the change in Z. The
     * constant vector is an eigenvector of all of them, and S is made to have eigenvalue 1 on it.
     */
    double *inverse[SIDES], *matrix_dual[SIDES], *matrix_change[SIDES];
    double *scratch; /* n × n */
} programme;

bool tgr_semidefinite_fits(const tgr_graph *graph) {
    return graph->nodes <= MOST_NODES && tgr_graph_links(graph) / 2 <= MOST_EDGES;
}

static double sign_of(int side) {
    return side == LOW ? 1 : -1;
}

static double target_of(const programme *task, size_t scalar) {
    return scalar < task->constraints ? task->target : 1;
}

static double dot(size_t count, const double *x, const double *y) {
    return cblas_ddot((int)count, x, 1, y, 1);
}

/* Whether the matrix is positive definite. Its lower triangle becomes its Cholesky factor. */
static bool factor(size_t n, double *matrix) {
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, matrix, (int)n) == 0;
}

static void mirror_lower(size_t n, double *matrix) {
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            matrix[i * n + j] = matrix[j * n + i];
}

/* The scalar slacks at a point with one = 1, or their change along a direction with one = 0. */
static void scalar_slacks(const programme *task, const double *x, double one, double *slack) {
    double *self = slack + task->edges, *rest = self + task->nodes;
    double a = x[task->edges + LOW], b = x[task->edges + HIGH];
    for (size_t i = 0; i < task->nodes; i++)
        self[i] = one;
    for (size_t e = 0; e < task->edges; e++) {
        slack[e] = x[e];
        self[task->ends[e][0]] -= x[e];
        self[task->ends[e][1]] -= x[e];
    }
    rest[BOTH_BOUNDS] = 2 * one - a - b;
    rest[A] = a;
    rest[B] = b;
    rest[TWO_MINUS_A] = 2 * one - a;
    rest[TWO_MINUS_B] = 2 * one - b;
}

static void matrix_slack(const programme *task, const double *x, int side, double *matrix) {
    size_t n = task->nodes;
    double sign = sign_of(side), bound = x[task->edges + side];
    for (size_t k = 0; k < n * n; k++)
        matrix[k] = (1 + sign * bound) / (double)n;
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] -= sign * bound;
    for (size_t e = 0; e < task->edges; e++) {
        size_t u = task->ends[e][0], v = task->ends[e][1];
        matrix[u * n + u] += sign * x[e];
        matrix[v * n + v] += sign * x[e];
        matrix[v * n + u] = matrix[u * n + v] -= sign * x[e];
    }
}

/* Sets the slacks and their inverses at `point`. Returns false if rounding has spoilt them. */
static bool evaluate(const programme *task) {
    scalar_slacks(task, task->point, 1, task->slack);
    for (int side = LOW; side < SIDES; side++) {
        matrix_slack(task, task->point, side, task->inverse[side]);
        if (!factor(task->nodes, task->inverse[side]))
            return false;
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (int)task->nodes, task->inverse[side],
                            (int)task->nodes);
        mirror_lower(task->nodes, task->inverse[side]);
    }
    return true;
}

/* Σ s z + Σ tr(S Z) over the constraints, which bounds the distance to the optimum. */
static double duality_gap(const programme *task) {
    double gap = dot(task->constraints, task->slack, task->dual);
    for (int side = LOW; side < SIDES; side++) {
        matrix_slack(task, task->point, side, task->scratch);
        gap += dot(task->nodes * task->nodes, task->scratch, task->matrix_dual[side]);
    }
    return gap;
}

/* A matrix's eigenvalue on the constant vector. */
static double constant_part(const programme *task, const double *matrix) {
    double sum = 0;
    for (size_t i = 0; i < task->nodes; i++)
        sum += matrix[i];
    return sum;
}

/* The transpose of scalar_slacks: adds Σ_j y_j ∂s_j/∂x_k to sum[k], for each k from `first` on. */
static void add_transposed(const programme *task, const double *y, size_t first, double *sum) {
    const double *self = y + task->edges, *rest = self + task->nodes;
    for (size_t e = first; e < task->edges; e++)
        sum[e] += y[e] - self[task->ends[e][0]] - self[task->ends[e][1]];
    sum[task->edges + LOW] += rest[A] - rest[TWO_MINUS_A] - rest[BOTH_BOUNDS];
    sum[task->edges + HIGH] += rest[B] - rest[TWO_MINUS_B] - rest[BOTH_BOUNDS];
}

/* The next two add to the lower triangle of the Newton system's matrix. */
static void add_matrix_terms(const programme *task, int side) {
    size_t n = task->nodes, size = task->unknowns, bound = task->edges + side;
    const double *inverse = task->inverse[side], *dual = task->matrix_dual[side];
    double *m = task->scratch, *z = m + n;
    for (size_t e = 0; e < task->edges; e++) {
        size_t u = task->ends[e][0], v = task->ends[e][1];
        for (size_t i = 0; i < n; i++) {
            m[i] = inverse[u * n + i] - inverse[v * n + i]; /* M d_e */
            z[i] = dual[u * n + i] - dual[v * n + i];       /* Z d_e */
        }
        for (size_t f = e; f < task->edges; f++) {
            size_t i = task->ends[f][0], j = task->ends[f][1];
            task->hessian[e * size + f] += (m[i] - m[j]) * (z[i] - z[j]);
        }
        task->hessian[e * size + bound] -= dot(n, m, z);
    }
    task->hessian[bound * size + bound] += dot(n * n, inverse, dual) - constant_part(task, dual);
}

static void add_scalar_terms(const programme *task) {
    double *unit = task->trial, *slope = task->scratch;
    memset(unit, 0, task->unknowns * sizeof *unit);
    for (size_t k = 0; k < task->unknowns; k++) {
        unit[k] = 1;
        scalar_slacks(task, unit, 0, slope); /* how each slack depends on unknown k */
        unit[k] = 0;
        for (size_t j = 0; j < task->scalars; j++)
            if (slope[j] != 0)
                slope[j] *= task->dual[j] / task->slack[j];
        add_transposed(task, slope, k, task->hessian + k * task->unknowns);
    }
}

/* Returns false if rounding has spoilt the system. */
static bool factor_newton_system(const programme *task) {
    memset(task->hessian, 0, task->unknowns * task->unknowns * sizeof(double));
    add_matrix_terms(task, LOW);
    add_matrix_terms(task, HIGH);
    add_scalar_terms(task);
    return factor(task->unknowns, task->hessian);
}

/* Sets the side's matrix_change to  start − (M ΔS X + X ΔS M)/2,  where start = keep·matrix_change
 * + inverse·M − dual·Z. X may be matrix_change itself. */
static void set_matrix_change(const programme *task, int side, const double *x, double keep,
                              double inverse, double dual) {
    size_t n = task->nodes;
    double *product = task->scratch, *change = task->matrix_change[side];
    double shift = task->direction[task->edges + side], mean = constant_part(task, x) / (double)n;
    for (size_t k = 0; k < n * n; k++) /* ±X ΔS */
        product[k] = shift * (mean - x[k]);
    for (size_t e = 0; e < task->edges; e++) {
        size_t u = task->ends[e][0], v = task->ends[e][1];
        for (size_t i = 0; i < n; i++) {
            double flow = task->direction[e] * (x[u * n + i] - x[v * n + i]);
            product[u * n + i] += flow;
            product[v * n + i] -= flow;
        }
    }
    for (size_t k = 0; k < n * n; k++)
        change[k] =
            keep * change[k] + inverse * task->inverse[side][k] - dual * task->matrix_dual[side][k];
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, (int)n, (int)n, -sign_of(side) / 2,
                 task->inverse[side], (int)n, product, (int)n, 1, change, (int)n);
    mirror_lower(n, change);
}

/* The Newton step towards duals that come in as dual_change and matrix_change. */
static void find_direction(const programme *task) {
    size_t n = task->nodes;
    memset(task->direction, 0, task->unknowns * sizeof(double));
    add_transposed(task, task->dual_change, 0, task->direction);
    for (int side = LOW; side < SIDES; side++) {
        const double *aim = task->matrix_change[side];
        double sign = sign_of(side), *on_bound = &task->direction[task->edges + side];
        for (size_t e = 0; e < task->edges; e++) {
            size_t u = task->ends[e][0], v = task->ends[e][1];
            task->direction[e] += sign * (aim[u * n + u] + aim[v * n + v] - 2 * aim[u * n + v]);
        }
        *on_bound += sign * constant_part(task, aim);
        for (size_t i = 0; i < n; i++)
            *on_bound -= sign * aim[i * n + i];
    }
    int size = (int)task->unknowns;
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', size, 1, task->hessian, size, task->direction, size);
    scalar_slacks(task, task->direction, 0, task->slack_change);
    for (size_t j = 0; j < task->scalars; j++)
        task->dual_change[j] -= task->dual[j] * (1 + task->slack_change[j] / task->slack[j]);
    for (int side = LOW; side < SIDES; side++)
        set_matrix_change(task, side, task->matrix_dual[side], 1, 0, 1);
}

/* Mehrotra's predictor-corrector: a first direction shows the product Δs Δz that Newton's method
 * neglects, and a second one allows for it. */
static void predict_and_correct(const programme *task, bool correct) {
    for (size_t j = 0; j < task->scalars; j++)
        task->dual_change[j] = target_of(task, j) / task->slack[j];
    for (int side = LOW; side < SIDES; side++)
        for (size_t k = 0; k < task->nodes * task->nodes; k++)
            task->matrix_change[side][k] = task->target * task->inverse[side][k];
    find_direction(task);
    if (!correct)
        return;
    for (size_t j = 0; j < task->scalars; j++)
        task->dual_change[j] =
            (target_of(task, j) - task->slack_change[j] * task->dual_change[j]) / task->slack[j];
    for (int side = LOW; side < SIDES; side++)
        set_matrix_change(task, side, task->matrix_change[side], 0, task->target, 0);
    find_direction(task);
}

static void add_scaled(size_t count, const double *x, double length, const double *change,
                       double *sum) {
    for (size_t k = 0; k < count; k++)
        sum[k] = x[k] + length * change[k];
}

static bool stays_definite(const programme *task, bool dual, int side, double length) {
    if (dual) {
        add_scaled(task->nodes * task->nodes, task->matrix_dual[side], length,
                   task->matrix_change[side], task->scratch);
    } else {
        add_scaled(task->unknowns, task->point, length, task->direction, task->trial);
        matrix_slack(task, task->trial, side, task->scratch);
    }
    return factor(task->nodes, task->scratch);
}

/* A step of at most 1, for the slacks or the duals, that stops short of every boundary. */
static double step_length(const programme *task, bool dual) {
    const double *value = dual ? task->dual : task->slack;
    const double *change = dual ? task->dual_change : task->slack_change;
    double reach = 1 / SHARE;
    for (size_t j = 0; j < task->scalars; j++)
        if (change[j] < 0)
            reach = fmin(reach, -value[j] / change[j]);
    for (int side = LOW; side < SIDES; side++)
        while (reach > 0 && !stays_definite(task, dual, side, reach))
            reach = reach > 1e-3 ? 0.75 * reach : 0;
    return SHARE * reach;
}

static void follow_central_path(programme *task) {
    size_t area = task->nodes * task->nodes;
    double products = (double)(task->constraints + SIDES * task->nodes), progress = 0;
    task->target = 10 / products;
    if (!evaluate(task))
        return;
    for (size_t j = 0; j < task->scalars; j++)
        task->dual[j] = target_of(task, j) / task->slack[j];
    for (int side = LOW; side < SIDES; side++)
        for (size_t k = 0; k < area; k++)
            task->matrix_dual[side][k] = task->target * task->inverse[side][k];
    for (int step = 0; step < MOST_STEPS; step++) {
        double gap = task->gap = duality_gap(task);
        /* After a short step, return towards the central path before lowering the target. */
        task->target = fmax(0.1, (1 - progress) * (1 - progress)) * gap / products;
        if (gap < ACCURACY || !factor_newton_system(task))
            return;
        predict_and_correct(
            task, progress > 0.05); /* far from the central path, the correction is wrong */
        double primal = step_length(task, false), dual = step_length(task, true);
        add_scaled(task->unknowns, task->point, primal, task->direction, task->point);
        add_scaled(task->scalars, task->dual, dual, task->dual_change, task->dual);
        for (int side = LOW; side < SIDES; side++)
            add_scaled(area, task->matrix_dual[side], dual, task->matrix_change[side],
                       task->matrix_dual[side]);
        progress = fmin(primal, dual);
        if (!evaluate(task))
            return;
    }
}

static void solve(programme *task, const tgr_graph *graph, double gap, double *weights) {
    size_t e = 0;
    for (size_t i = 0; i < task->nodes; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++)
            if ((size_t)graph->neighbour[k] > i) {
                task->ends[e][0] = i;
                task->ends[e][1] = (size_t)graph->neighbour[k];
                task->point[e++] = weights[k] / 2; /* lazy, so μ₂ = gap/2 and μₙ ≤ 1 */
            }
    task->point[e + LOW] = gap / 4;
    task->point[e + HIGH] = 1.3;
    tgr_blas_threads threads = tgr_blas_serial();
    follow_central_path(task);
    tgr_blas_restore(threads);
    while (e-- > 0) {
        int32_t u = (int32_t)task->ends[e][0], v = (int32_t)task->ends[e][1];
        weights[tgr_graph_find(graph, u, v)] = weights[tgr_graph_find(graph, v, u)] =
            task->point[e];
    }
}

tgr_status tgr_semidefinite_optimise(const tgr_graph *graph, bool with_c, double gap,
                                     double *weights, bool *optimal, tgr_error *error) {
    size_t n = (size_t)graph->nodes, edges = tgr_graph_links(graph) / 2;
    size_t size = edges + SIDES, scalars = edges + n + BOUND_SLACKS;
    programme task = {.nodes = n,
                      .edges = edges,
                      .unknowns = size,
                      .scalars = scalars,
                      .gap = INFINITY,
                      .constraints = edges + n + (with_c ? B : A),
                      .ends = tgr_zeros(edges, sizeof *task.ends)};
    const struct {
        double **array;
        size_t count;
    } arrays[] = {
        {&task.point, size},
        {&task.direction, size},
        {&task.trial, size},
        {&task.hessian, size * size},
        {&task.slack, scalars},
        {&task.slack_change, scalars},
        {&task.dual, scalars},
        {&task.dual_change, scalars},
        {&task.inverse[LOW], n * n},
        {&task.inverse[HIGH], n * n},
        {&task.matrix_dual[LOW], n * n},
        {&task.matrix_dual[HIGH], n * n},
        {&task.matrix_change[LOW], n * n},
        {&task.matrix_change[HIGH], n * n},
        {&task.scratch, TGR_MAX(n * n, scalars)},
    };
    bool room = task.ends;
    for (size_t k = 0; room && k < TGR_LENGTH(arrays); k++) {
        /* Aligned, because BLAS may round differently at another address. */
        *arrays[k].array = tgr_aligned(arrays[k].count, sizeof(double));
        room = *arrays[k].array;
    }
    if (room)
        solve(&task, graph, gap, weights);
    for (size_t k = 0; k < TGR_LENGTH(arrays); k++)
        free(*arrays[k].array);
    free(task.ends);
    *optimal = task.gap < 10 * ACCURACY;
    return room ? TGR_OK : tgr_no_memory(error);
}
