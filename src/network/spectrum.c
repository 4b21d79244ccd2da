/* Choosing how to find the extreme eigenvalues.
 *
 * Plain Lanczos is quick on graphs that mix well. Where eigenvalues crowd at an end of the
 * spectrum, as on rings, meshes and power grids, it converges slowly. Those same graphs have small
 * separators and so sparse factors, and inverting the matrix spreads the crowded end out. */
#include "network/spectrum.h"

#include "base/error.h"
#include "base/memory.h"
#include "linalg/lanczos.h"
#include "network/laplacian_ldl.h"

enum { MOST_DENSE_NODES = 300 };

/* The limits on work, in multiplications. Work is counted, not timed, so that results repeat. */
static const double MOST_PLAIN_WORK = 4e9, MOST_FACTOR_WORK = 2e10;

static const double ACCURACY = 1e-9;

typedef struct {
    const tgr_graph *graph;
    const double *weights;
    tgr_lanczos *plain;
    double step_work;  /* of one plain step */
    tgr_ritz gap, top; /* the best so far */
} search;

/* c depends on 2 − μₙ as p does on μ₂, so the error counts relative to the nearer end. */
static bool settled(tgr_ritz ritz) {
    return ritz.error <= ACCURACY * fmin(ritz.value, fabs(2 - ritz.value)) + 1e-13;
}

static bool finished(const search *found) {
    return settled(found->gap) && settled(found->top);
}

static void apply_laplacian(const void *context, const double *in, double *out) {
    const search *found = context;
    const size_t *first = found->graph->first;
    const int32_t *neighbour = found->graph->neighbour;
    for (int32_t i = 0; i < found->graph->nodes; i++) {
        double sum = 0;
        for (size_t k = first[i]; k < first[i + 1]; k++)
            sum += found->weights[k] * (in[i] - in[neighbour[k]]);
        out[i] = sum;
    }
}

static void iterate_plainly(search *found, double steps) {
    steps = fmin(steps, fmax(MOST_PLAIN_WORK / found->step_work, 60));
    while (!finished(found) && tgr_lanczos_advance(found->plain, steps)) {
        if (!settled(found->gap))
            found->gap = tgr_lanczos_extreme(found->plain, false);
        if (!settled(found->top))
            found->top = tgr_lanczos_extreme(found->plain, true);
    }
}

/* The least eigenvalue of the matrix that was last factored, from the largest of its inverse. */
static tgr_status least_by_inverse(const search *found, const tgr_ldl *factor, double steps,
                                   tgr_ritz *least, tgr_error *error) {
    tgr_lanczos *lanczos = tgr_lanczos_new((size_t)found->graph->nodes, tgr_ldl_solve, factor);
    if (!lanczos)
        return tgr_no_memory(error);
    tgr_ritz inverse = {1, INFINITY};
    while (inverse.error > ACCURACY * inverse.value && tgr_lanczos_advance(lanczos, steps))
        inverse = tgr_lanczos_extreme(lanczos, true);
    *least = (tgr_ritz){1 / inverse.value, inverse.error / (inverse.value * inverse.value)};
    free(lanczos);
    return TGR_OK;
}

/* Approaches μₙ from above: the nearer the shift, the better the inverse separates it. */
static tgr_status top_by_shifts(search *found, tgr_ldl *factor, tgr_error *error) {
    double rounds = fmin(20, MOST_FACTOR_WORK / tgr_ldl_work(factor));
    double margin = found->top.error;
    for (int round = 0; round < rounds && !settled(found->top); round++) {
        double shift = found->top.value + margin;
        if (!tgr_ldl_factor_shifted(factor, shift)) {
            margin *= 8;
            continue;
        }
        tgr_ritz below = {0};
        TGR_TRY(least_by_inverse(found, factor, 30, &below, error));
        found->top = (tgr_ritz){shift - below.value, below.error};
        margin = below.error;
    }
    return TGR_OK;
}

static tgr_status use_factors(search *found, tgr_error *error) {
    tgr_ldl *factor = NULL;
    TGR_TRY(tgr_ldl_new(found->graph, found->weights, &factor, error));
    if (!factor)
        return TGR_OK;
    /* Giving plain steps as much work as a factorisation wastes at most half of the total. */
    double worth = tgr_ldl_work(factor) / found->step_work;
    tgr_status status = TGR_OK;
    iterate_plainly(found, worth);
    if (!settled(found->gap) && tgr_ldl_factor_grounded(factor))
        status = least_by_inverse(found, factor, 200, &found->gap, error);
    iterate_plainly(found, 120 + 4 * worth);
    if (status == TGR_OK)
        status = top_by_shifts(found, factor, error);
    tgr_ldl_free(factor);
    return status;
}

static tgr_status find_sparse(const tgr_graph *graph, const double *weights, bool connected,
                              tgr_spectrum *spectrum, tgr_error *error) {
    search found = {.graph = graph,
                    .weights = weights,
                    .step_work = (double)tgr_graph_links(graph) + 4.0 * graph->nodes,
                    .gap = {0, connected ? INFINITY : 0},
                    .top = {0, INFINITY}};
    found.plain = tgr_lanczos_new((size_t)graph->nodes, apply_laplacian, &found);
    if (!found.plain)
        return tgr_no_memory(error);
    iterate_plainly(&found, 40);
    /* An expander has no sparse factor, and even finding that out takes long. */
    bool expander = found.gap.value > 0.01 * found.top.value;
    if (!connected)
        iterate_plainly(&found, 200);
    tgr_status status = expander || finished(&found) ? TGR_OK : use_factors(&found, error);
    iterate_plainly(&found, INFINITY);
    *spectrum = (tgr_spectrum){fmax(found.gap.value, 0), found.top.value, !finished(&found)};
    free(found.plain);
    return status;
}

tgr_status tgr_spectrum_find(const tgr_graph *graph, const double *weights, bool connected,
                             tgr_spectrum *spectrum, tgr_error *error) {
    if (graph->nodes > MOST_DENSE_NODES)
        return find_sparse(graph, weights, connected, spectrum, error);
    double values[MOST_DENSE_NODES];
    TGR_TRY(tgr_laplacian_eigenvalues(graph, weights, values, error));
    *spectrum = (tgr_spectrum){connected ? fmax(values[1], 0) : 0, values[graph->nodes - 1], false};
    return TGR_OK;
}
