/* Eigenvalues of small networks, by LAPACK. */
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "linalg/blas.h"
#include "network/spectrum.h"

/* Writes L as a dense matrix, row after row. */
static void write_laplacian(const tgr_graph *graph, const double *weights, double *matrix) {
    size_t n = (size_t)graph->nodes;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t i = 0; i < n; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++) {
            matrix[i * n + (size_t)graph->neighbour[k]] = -weights[k];
            matrix[i * n + i] += weights[k];
        }
}

static tgr_status lapack_status(lapack_int info, tgr_error *error) {
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return tgr_no_memory(error);
    return info ? tgr_fail(error, TGR_SYSTEM, "LAPACK found no eigenvalues (code %d)", info)
                : TGR_OK;
}

tgr_status tgr_laplacian_eigenvalues(const tgr_graph *graph, const double *weights, double *values,
                                     tgr_error *error) {
    int n = graph->nodes;
    double *matrix = tgr_zeros((size_t)n * (size_t)n, sizeof *matrix);
    if (!matrix)
        return tgr_no_memory(error);
    write_laplacian(graph, weights, matrix);
    tgr_blas_threads threads = tgr_blas_serial();
    lapack_int info = LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', n, matrix, n, values);
    tgr_blas_restore(threads);
    free(matrix);
    return lapack_status(info, error);
}

tgr_status tgr_spectrum_directed(const tgr_graph *graph, const double *weights,
                                 tgr_spectrum *spectrum, tgr_error *error) {
    int n = graph->nodes;
    size_t entries = (size_t)n * (size_t)n;
    double *matrix = tgr_zeros(entries + 2 * (size_t)n, sizeof *matrix);
    if (!matrix)
        return tgr_no_memory(error);
    double *real = matrix + entries, *imaginary = real + n;
    write_laplacian(graph, weights, matrix);
    for (size_t k = 0; k < entries; k++)
        matrix[k] += 1.0 / n; /* moves the eigenvalue λ = 1 to λ = 0 */
    tgr_blas_threads threads = tgr_blas_serial();
    lapack_int info =
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', n, matrix, n, real, imaginary, NULL, 1, NULL, 1);
    tgr_blas_restore(threads);
    *spectrum = (tgr_spectrum){.gap = 1, .top = 1};
    for (int k = 0; k < n; k++) {
        spectrum->gap = fmin(spectrum->gap, 1 - hypot(1 - real[k], imaginary[k]));
        spectrum->top = fmax(spectrum->top, real[k]);
    }
    free(matrix);
    return lapack_status(info, error);
}
