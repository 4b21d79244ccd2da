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

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b;
    *b = kept;
}

/* Exchanges rows and columns j and p > j, in the upper triangle. */
static void swap_pivots(double *u, size_t n, size_t j, size_t p) {
    swap(&u[j * n + j], &u[p * n + p]);
    for (size_t k = 0; k < n; k++)
        if (k != j && k != p)
            swap(&u[TGR_MIN(k, j) * n + TGR_MAX(k, j)], &u[TGR_MIN(k, p) * n + TGR_MAX(k, p)]);
}

/* A = UᵀU for the first `order` rows, as LAPACK's dpstrf, or without `pivot` its dpotrf. Returns
 * the rank. */
static lapack_int factorise(double *u, size_t n, size_t order, lapack_int *pivot, double least) {
    for (size_t j = 0; pivot && j < order; j++)
        pivot[j] = (lapack_int)j + 1;
    for (size_t j = 0; j < order; j++) {
        size_t best = j;
        for (size_t k = j + 1; pivot && k < order; k++)
            best = u[k * n + k] > u[best * n + best] ? k : best;
        if (!(u[best * n + best] > least))
            return (lapack_int)j;
        if (pivot && best > j) {
            swap_pivots(u, n, j, best);
            lapack_int kept = pivot[j];
            pivot[j] = pivot[best];
            pivot[best] = kept;
        }
        double *row = u + j * n, root = sqrt(row[j]);
        row[j] = root;
        for (size_t k = j + 1; k < order; k++)
            row[k] /= root;
        for (size_t i = j + 1; i < order; i++) {
            double factor = row[i], *later = u + i * n;
#pragma omp simd
            for (size_t k = i; k < order; k++)
                later[k] -= factor * row[k];
        }
    }
    return (lapack_int)order;
}

/* As dpotri: V = U⁻¹ from the last row up, and then A⁻¹ = V Vᵀ. */
static void invert_factor(double *u, size_t n, size_t order) {
    for (size_t i = order; i-- > 0;) {
        double *row = u + i * n, inverse = row[i] = 1 / row[i];
        for (size_t k = order - 1; k > i; k--) { /* V[i] = −Σ_k U[i][k] V[k] / U[i][i] */
            double factor = -inverse * row[k], *later = u + k * n;
            row[k] = 0;
#pragma omp simd
            for (size_t j = k; j < order; j++)
                row[j] += factor * later[j];
        }
    }
    for (size_t i = 0; i < order; i++)
        for (size_t j = i; j < order; j++) {
            double sum = 0;
            for (size_t k = j; k < order; k++)
                sum += u[i * n + k] * u[j * n + k];
            u[i * n + j] = sum;
        }
}

bool tgr_invert_independent(double *matrix, size_t size, double least_pivot, double ridge,
                            bool portable) {
    size_t n = size;
    double *factor = tgr_aligned(n * n + n, sizeof(double));
    lapack_int *pivot = tgr_zeros(n, sizeof *pivot), rank = 0, order = (lapack_int)n;
    bool done = factor && pivot && equilibrate(matrix, n, factor + n * n);
    for (size_t k = 0; done && portable && k < n * n; k++) /* as LAPACKE checks */
        done = !isnan(matrix[k]);
    if (done && n > 0) {
        const double *scale = factor + n * n;
        memcpy(factor, matrix, n * n * sizeof(double));
        tgr_blas_threads threads = tgr_blas_serial();
        if (portable)
            rank = factorise(factor, n, n, pivot, least_pivot);
        else
            done = LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'L', order, factor, order, pivot, &rank,
                                  least_pivot) >= 0;
        for (lapack_int i = 0; ridge > 0 && i < rank; i++)
            for (lapack_int j = 0; j < rank; j++)
                factor[i * n + j] =
                    matrix[(pivot[i] - 1) * n + pivot[j] - 1] + (i == j ? ridge : 0);
        if (ridge > 0 && portable)
            factorise(factor, n, (size_t)rank, NULL, 0);
        else if (ridge > 0)
            LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', rank, factor, order);
        if (portable)
            invert_factor(factor, n, (size_t)rank);
        else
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
