/* Graph layout by stress majorisation, started from multidimensional scaling.
 *
 * Both see only the distances to a sample of nodes, the pivots, which in a small graph are all of
 * them. A pivot's term is weighted by the number of nodes that it represents. */
#include "report/graph_layout.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "linalg/blas.h"

enum {
    MOST_DISTANCES = 1 << 20,
    LEAST_PIVOTS = 50, /* and the most that the scaling uses */
    MOST_SWEEPS = 400,
    MOST_PULLS = 60000000
};

typedef struct {
    const tgr_graph *graph;
    size_t nodes, pivots;
    int32_t *pivot;
    float *distance; /* nodes × pivots */
    double *x, *y;
    tgr_random random;
} layout;

/* A breadth-first search. Nodes that it does not reach keep the distance −1. */
static float find_distances(const layout *l, size_t k, int32_t *queue) {
    float *distance = l->distance + k;
    size_t length = 1;
    queue[0] = l->pivot[k];
    distance[queue[0] * l->pivots] = 0;
    for (size_t next = 0; next < length; next++)
        for (size_t link = l->graph->first[queue[next]]; link < l->graph->first[queue[next] + 1];
             link++) {
            int32_t node = l->graph->neighbour[link];
            if (distance[node * l->pivots] < 0) {
                distance[node * l->pivots] = distance[queue[next] * l->pivots] + 1;
                queue[length++] = node;
            }
        }
    return distance[queue[length - 1] * l->pivots];
}

/* Separate components count as far enough apart to lie beside each other. */
static void measure_from_pivots(layout *l, int32_t *queue) {
    for (size_t i = 0; i < l->nodes; i++) { /* a shuffle */
        size_t other = tgr_random_below(&l->random, i + 1);
        l->pivot[i] = l->pivot[other];
        l->pivot[other] = (int32_t)i;
    }
    float longest = 0;
    for (size_t entry = 0; entry < l->nodes * l->pivots; entry++)
        l->distance[entry] = -1;
    for (size_t k = 0; k < l->pivots; k++)
        longest = fmaxf(longest, find_distances(l, k, queue));
    for (size_t entry = 0; entry < l->nodes * l->pivots; entry++)
        if (l->distance[entry] < 0)
            l->distance[entry] = 0.7F * longest + 1.5F;
}

/* Squared distances to the first `width` pivots, less their row and column means. */
static void centre_squares(const layout *l, size_t width, double *matrix) {
    double column_mean[LEAST_PIVOTS] = {0};
    for (size_t i = 0; i < l->nodes; i++) {
        double *row = matrix + i * width, mean = 0;
        for (size_t k = 0; k < width; k++)
            mean += row[k] = pow(l->distance[i * l->pivots + k], 2);
        for (size_t k = 0; k < width; k++)
            column_mean[k] += (row[k] -= mean / (double)width) / (double)l->nodes;
    }
    for (size_t entry = 0; entry < l->nodes * width; entry++)
        matrix[entry] -= column_mean[entry % width];
}

/* The two leading singular vectors of that matrix, in units of an edge. A little noise parts nodes
 * that the pivots cannot tell apart. */
static bool scale_classically(layout *l) {
    size_t width = TGR_MIN(l->pivots, LEAST_PIVOTS);
    double *matrix = tgr_zeros(l->nodes * width, sizeof(double));
    double values[LEAST_PIVOTS], spare[LEAST_PIVOTS];
    if (!matrix)
        return false;
    centre_squares(l, width, matrix);
    tgr_blas_threads threads = tgr_blas_serial();
    /* LAPACK sees the transpose, and writes its right singular vectors over it. */
    lapack_int info = LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'O', (int)width, (int)l->nodes, matrix,
                                     (int)width, values, NULL, 1, NULL, 1, spare);
    tgr_blas_restore(threads);
    double unit = sqrt((double)l->nodes / (double)width) / 2;
    for (size_t i = 0; info >= 0 && i < l->nodes; i++) {
        l->x[i] = matrix[i * width] * sqrt(values[0] * unit) + 0.05 * tgr_random_normal(&l->random);
        l->y[i] =
            matrix[i * width + 1] * sqrt(values[1] * unit) + 0.05 * tgr_random_normal(&l->random);
    }
    free(matrix);
    return info >= 0;
}

/* A weighted mean of the positions that would put a node at the right distance from others. */
typedef struct {
    double x, y, weight;
} weighted_mean;

static void pull(const layout *l, size_t node, int32_t other, double distance, double weight,
                 weighted_mean *sum) {
    double dx = l->x[node] - l->x[other], dy = l->y[node] - l->y[other];
    double stretch = distance / sqrt(dx * dx + dy * dy + 1e-12);
    sum->x += weight * (l->x[other] + stretch * dx);
    sum->y += weight * (l->y[other] + stretch * dy);
    sum->weight += weight;
}

/* One sweep that lowers Σ (‖position_i − position_j‖ − d_ij)² / d_ij². */
static void relax(const layout *l) {
    double share = (double)l->nodes / (double)l->pivots;
    for (size_t i = 0; i < l->nodes; i++) {
        weighted_mean sum = {0};
        for (size_t link = l->graph->first[i]; link < l->graph->first[i + 1]; link++)
            pull(l, i, l->graph->neighbour[link], 1, 1, &sum);
        for (size_t k = 0; k < l->pivots; k++) {
            double distance = l->distance[i * l->pivots + k];
            if (distance > 1) /* a pivot close by stands for fewer nodes */
                pull(l, i, l->pivot[k], distance,
                     TGR_MIN(share, distance / 2) / (distance * distance), &sum);
        }
        l->x[i] = sum.x / sum.weight;
        l->y[i] = sum.y / sum.weight;
    }
}

tgr_status tgr_lay_out_graph(const tgr_graph *graph, double *x, double *y, tgr_error *error) {
    size_t n = (size_t)graph->nodes;
    if (n < 3 || !graph->first || 3 * tgr_graph_links(graph) > 2 * n * (n - 1) ||
        tgr_graph_links(graph) == 0) {
        for (size_t i = 0; i < n; i++) { /* distances say little here, so a circle is clearest */
            x[i] = cos(2 * M_PI * (double)i / (double)n);
            y[i] = sin(2 * M_PI * (double)i / (double)n);
        }
        return TGR_OK;
    }
    size_t pivots = TGR_MIN(n, TGR_MAX(MOST_DISTANCES / n, LEAST_PIVOTS));
    layout l = {.graph = graph,
                .nodes = n,
                .pivots = pivots,
                .pivot = tgr_zeros(2 * n, sizeof(int32_t)),
                .distance = tgr_zeros(n * pivots, sizeof(float)),
                .x = x,
                .y = y,
                .random = tgr_random_stream(0, TGR_RANDOM_PROBE, 0, 0, 0)};
    bool ready = l.pivot && l.distance;
    if (ready)
        measure_from_pivots(&l, l.pivot + n);
    ready = ready && scale_classically(&l);
    for (size_t sweep = 0; ready && sweep < TGR_MIN(MOST_SWEEPS, MOST_PULLS / (n * pivots));
         sweep++)
        relax(&l);
    free(l.pivot);
    free(l.distance);
    return ready ? TGR_OK : tgr_no_memory(error);
}
