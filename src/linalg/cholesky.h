/* Inverting a positive semidefinite matrix, by Cholesky's factorisation with pivoting. */
#ifndef TGR_LINALG_CHOLESKY_H
#define TGR_LINALG_CHOLESKY_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces the matrix by its inverse on a largest set of independent rows, and by zero elsewhere.
 * A row is dependent if the rows chosen before it leave less than the share `least_pivot` of its
 * diagonal entry. `ridge` is a share that is added to the diagonal of the independent rows.
 * Returns false if an entry is not finite, or memory is short.
 *
 * LAPACK rounds differently on different CPUs. With `portable`, plain loops take its place, which
 * give the same bits everywhere, but are slower past some tens of rows. */
bool tgr_invert_independent(double *matrix, size_t size, double least_pivot, double ridge,
                            bool portable);

#endif
