/* Holding OpenBLAS to one thread, because its results vary with its thread count. */
#ifndef TGR_LINALG_BLAS_H
#define TGR_LINALG_BLAS_H

#include <cblas.h>
#include <lapacke.h>

#undef I /* lapacke.h brings complex.h */

typedef struct {
    int openmp; /* the calling thread's OpenMP setting, which OpenBLAS follows and changes */
} tgr_blas_threads;

/* Call before BLAS or LAPACK, and give the result to tgr_blas_restore afterwards, on the same
 * thread. Pairs of calls may nest, and may overlap between threads. */
tgr_blas_threads tgr_blas_serial(void);
void tgr_blas_restore(tgr_blas_threads before);

#endif
