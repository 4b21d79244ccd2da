/* The Lanczos iteration for the extreme eigenvalues of a symmetric operator, on the vectors that
 * sum to zero. It keeps three vectors: lost orthogonality only repeats eigenvalues already found.
 */
#ifndef TGR_LINALG_LANCZOS_H
#define TGR_LINALG_LANCZOS_H

#include "trackgrad/status.h"

enum { TGR_MOST_LANCZOS_STEPS = 20000 };

typedef void tgr_operator(const void *context, const double *in, double *out);

typedef struct tgr_lanczos tgr_lanczos;

/* An eigenvalue lies within `error` of `value`, which is never beyond the true extreme. */
typedef struct {
    double value, error;
} tgr_ritz;

/* Starts from a fixed random vector. NULL if memory is short; release with free(). */
tgr_lanczos *tgr_lanczos_new(size_t size, tgr_operator *apply, const void *context);

/* Takes a batch of steps, larger as the iteration goes on. Returns false if there is no step left
 * to take, or if `most_steps` have been taken in all. */
bool tgr_lanczos_advance(tgr_lanczos *lanczos, double most_steps);

tgr_ritz tgr_lanczos_extreme(tgr_lanczos *lanczos, bool largest);

#endif
