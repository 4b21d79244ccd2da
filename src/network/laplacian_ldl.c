/* Solving with a graph's Laplacian, on SuiteSparse's AMD and LDL. */
#include "network/laplacian_ldl.h"

#include <amd.h>
#include <ldl.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* Together, some ten seconds and half a gigabyte. */
static const double MOST_LINKS = 1e7, MOST_FILL = 4e7, MOST_WORK = 1e10;

/* A sparse matrix, column after column. */
typedef struct {
    int *first, *row;
    double *value;
} columns;

struct tgr_ldl {
    int size;
    double work;
    columns upper;     /* of the reordered matrix; each column ends in its diagonal entry */
    double *laplacian; /* the entries of L in the same places */
    columns lower;     /* the factor */
    double *pivots, *sums;
    int *parent, *counts, *pattern, *flags; /* room for LDL */
};

static bool allocate_columns(columns *matrix, size_t size, size_t entries) {
    matrix->first = tgr_zeros(size + 1, sizeof(int));
    matrix->row = tgr_zeros(entries, sizeof(int));
    matrix->value = tgr_zeros(entries, sizeof(double));
    return matrix->first && matrix->row && matrix->value;
}

static void free_columns(columns *matrix) {
    free(matrix->first);
    free(matrix->row);
    free(matrix->value);
}

void tgr_ldl_free(tgr_ldl *factor) {
    if (!factor)
        return;
    free_columns(&factor->upper);
    free_columns(&factor->lower);
    free(factor->laplacian);
    free(factor->pivots);
    free(factor->parent);
    free(factor);
}

static void reorder(const tgr_graph *graph, const double *weights, const int *order,
                    tgr_ldl *factor) {
    int *place = factor->flags, entries = 0;
    for (int column = 0; column < factor->size; column++)
        place[order[column]] = column;
    for (int column = 0; column < factor->size; column++) {
        double diagonal = 0;
        for (size_t k = graph->first[order[column]]; k < graph->first[order[column] + 1]; k++) {
            diagonal += weights[k];
            if (place[graph->neighbour[k]] < column) {
                factor->upper.row[entries] = place[graph->neighbour[k]];
                factor->laplacian[entries++] = -weights[k];
            }
        }
        factor->upper.row[entries] = column;
        factor->laplacian[entries++] = diagonal;
        factor->upper.first[column + 1] = entries;
    }
}

static tgr_ldl *prepare(const tgr_graph *graph, const double *weights, const int *order,
                        const double *report) {
    size_t n = (size_t)graph->nodes, entries = tgr_graph_links(graph) / 2 + n;
    tgr_ldl *factor = tgr_zeros(1, sizeof *factor);
    if (!factor)
        return NULL;
    factor->size = graph->nodes;
    factor->work = report[AMD_NMULTSUBS_LDL] + (double)entries;
    factor->laplacian = tgr_zeros(entries, sizeof(double));
    factor->pivots = tgr_zeros(2 * n, sizeof(double));
    factor->parent = tgr_zeros(4 * n, sizeof(int));
    if (!factor->laplacian || !factor->pivots || !factor->parent ||
        !allocate_columns(&factor->upper, n, entries) ||
        !allocate_columns(&factor->lower, n, (size_t)report[AMD_LNZ])) { /* an upper bound */
        tgr_ldl_free(factor);
        return NULL;
    }
    factor->sums = factor->pivots + n;
    factor->counts = factor->parent + n;
    factor->pattern = factor->parent + 2 * n;
    factor->flags = factor->parent + 3 * n;
    reorder(graph, weights, order, factor);
    ldl_symbolic(factor->size, factor->upper.first, factor->upper.row, factor->lower.first,
                 factor->parent, factor->counts, factor->flags, NULL, NULL);
    return factor;
}

tgr_status tgr_ldl_new(const tgr_graph *graph, const double *weights, tgr_ldl **factor,
                       tgr_error *error) {
    *factor = NULL;
    if ((double)tgr_graph_links(graph) > MOST_LINKS)
        return TGR_OK;
    size_t n = (size_t)graph->nodes;
    int *order = tgr_zeros(2 * n + 1, sizeof *order);
    if (!order)
        return tgr_no_memory(error);
    int *first = order + n;
    for (size_t i = 0; i <= n; i++)
        first[i] = (int)graph->first[i];
    double report[AMD_INFO];
    bool room = amd_order(graph->nodes, first, graph->neighbour, order, NULL, report) == AMD_OK;
    if (room && report[AMD_LNZ] <= MOST_FILL && report[AMD_NMULTSUBS_LDL] <= MOST_WORK) {
        *factor = prepare(graph, weights, order, report);
        room = *factor != NULL;
    }
    free(order);
    return room ? TGR_OK : tgr_no_memory(error);
}

double tgr_ldl_work(const tgr_ldl *factor) {
    return factor->work;
}

/* Factors sign·L + shift·I, with `ground` added to the last diagonal entry. */
static bool factor_matrix(tgr_ldl *factor, double sign, double shift, double ground) {
    int n = factor->size;
    const columns *upper = &factor->upper, *lower = &factor->lower;
    for (int k = 0; k < upper->first[n]; k++)
        upper->value[k] = sign * factor->laplacian[k];
    for (int column = 1; column <= n; column++)
        upper->value[upper->first[column] - 1] += shift;
    upper->value[upper->first[n] - 1] += ground;
    int done = ldl_numeric(n, upper->first, upper->row, upper->value, lower->first, factor->parent,
                           factor->counts, lower->row, lower->value, factor->pivots, factor->sums,
                           factor->pattern, factor->flags, NULL, NULL);
    int positive = 0;
    while (positive < done && factor->pivots[positive] > 0)
        positive++;
    return positive == n;
}

bool tgr_ldl_factor_grounded(tgr_ldl *factor) {
    return factor_matrix(factor, 1, 0, 1);
}

bool tgr_ldl_factor_shifted(tgr_ldl *factor, double shift) {
    return factor_matrix(factor, -1, shift, 0);
}

void tgr_ldl_solve(const void *context, const double *in, double *out) {
    const tgr_ldl *factor = context;
    const columns *lower = &factor->lower;
    memcpy(out, in, (size_t)factor->size * sizeof *out);
    ldl_lsolve(factor->size, out, lower->first, lower->row, lower->value);
    ldl_dsolve(factor->size, out, factor->pivots);
    ldl_ltsolve(factor->size, out, lower->first, lower->row, lower->value);
}
