/* Inverting a positive semidefinite matrix. */
#include "linalg/cholesky.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "linalg/blas.h"

/* Scales the matrix to a unit diagonal, so that pivots compare shares and not units. */
static bool equilibrate(double *matrix, size_t n, double *scale) {
    bool finite = true;
    for (size_t i = 0; i < n; i++) {
        finite = finite && isfinite(matrix[i * n + i]);
        scale[i] = matrix[i * n + i] > 0 ? 1 / sqrt(matrix[i * n + i]) : 0;
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] = matrix[i * n + j] * scale[i] * scale[j];
    return finite;
}

bool tgr_invert_independent(double *matrix, size_t size, double least_pivot, double ridge) {
    size_t n = size;
    double *factor = tgr_aligned(n * n + n, sizeof(double));
    lapack_int *pivot = tgr_zeros(n, sizeof *pivot), rank = 0, order = (lapack_int)n;
    bool done = factor && pivot && equilibrate(matrix, n, factor + n * n);
    if (done && n > 0) {
        const double *scale = factor + n * n;
        memcpy(factor, matrix, n * n * sizeof(double));
        tgr_blas_threads threads = tgr_blas_serial();
        done = LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'L', order, factor, order, pivot, &rank,
                              least_pivot) >= 0;
        for (lapack_int i = 0; ridge > 0 && i < rank; i++)
            for (lapack_int j = 0; j < rank; j++)
                factor[i * n + j] =
                    matrix[(pivot[i] - 1) * n + pivot[j] - 1] + (i == j ? ridge : 0);
        if (ridge > 0)
            LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', rank, factor, order);
        LAPACKE_dpotri(LAPACK_COL_MAJOR, 'L', rank, factor, order);
        tgr_blas_restore(threads);
        memset(matrix, 0, n * n * sizeof(double));
        for (lapack_int i = 0; i < rank; i++)
            for (lapack_int j = i; j < rank; j++) {
                size_t a = pivot[i] - 1, b = pivot[j] - 1;
                matrix[a * n + b] = matrix[b * n + a] = factor[i * n + j] * scale[a] * scale[b];
            }
    }
    free(factor);
    free(pivot);
    return done;
}
