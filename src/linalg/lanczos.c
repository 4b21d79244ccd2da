/* The Lanczos iteration. It has no global state, which ARPACK has. */
#include "linalg/lanczos.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "linalg/blas.h"

enum { MOST = TGR_MOST_LANCZOS_STEPS };

struct tgr_lanczos {
    size_t size;
    tgr_operator *apply;
    const void *context;
    double *previous, *current, *next;
    int steps;
    bool exhausted; /* the vectors span an invariant subspace */

    double diagonal[MOST], off_diagonal[MOST]; /* of the tridiagonal projection */
    double values[MOST], vector[MOST], work[5 * MOST];
    lapack_int blocks[MOST], splits[MOST], integer_work[3 * MOST];
    double room[];
};

/* Takes along·current + mean from `next`, and makes it the current vector. Returns its norm. */
static double move_on(tgr_lanczos *lanczos, double along, double mean) {
    double *current = lanczos->current, *next = lanczos->next, square = 0;
    size_t size = lanczos->size;
#pragma omp simd reduction(+ : square)
    for (size_t i = 0; i < size; i++) {
        next[i] -= along * current[i] + mean;
        square += next[i] * next[i];
    }
    double norm = sqrt(square), shrink = norm > 0 ? 1 / norm : 0;
    for (size_t i = 0; i < size; i++)
        next[i] *= shrink;
    lanczos->next = lanczos->previous;
    lanczos->previous = current;
    lanczos->current = next;
    return norm;
}

tgr_lanczos *tgr_lanczos_new(size_t size, tgr_operator *apply, const void *context) {
    tgr_lanczos *lanczos = tgr_zeros(1, sizeof *lanczos + 3 * size * sizeof(double));
    if (!lanczos)
        return NULL;
    lanczos->size = size;
    lanczos->apply = apply;
    lanczos->context = context;
    lanczos->previous = lanczos->room;
    lanczos->current = lanczos->room + size;
    lanczos->next = lanczos->room + 2 * size;
    tgr_random stream = tgr_random_stream(0, TGR_RANDOM_PROBE, 0, 0, 0);
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += lanczos->next[i] = tgr_random_word(&stream) * 0x1p-32 - 0.5;
    move_on(lanczos, 0, sum / (double)size);
    return lanczos;
}

static void step(tgr_lanczos *lanczos) {
    const double *previous = lanczos->previous, *current = lanczos->current;
    double *next = lanczos->next, along = 0, sum = 0, drift = 0;
    double behind = lanczos->steps ? lanczos->off_diagonal[lanczos->steps - 1] : 0;
    size_t size = lanczos->size;
    lanczos->apply(lanczos->context, current, next);
#pragma omp simd reduction(+ : along, sum, drift)
    for (size_t i = 0; i < size; i++) {
        next[i] -= behind * previous[i];
        along += next[i] * current[i];
        sum += next[i];
        drift += current[i]; /* only rounding, but the recurrence would amplify it */
    }
    double norm = move_on(lanczos, along, (sum - along * drift) / (double)size);
    lanczos->diagonal[lanczos->steps] = along;
    lanczos->off_diagonal[lanczos->steps++] = norm;
    lanczos->exhausted = !(norm > 1e-13 * (fabs(along) + behind));
}

bool tgr_lanczos_advance(tgr_lanczos *lanczos, double most_steps) {
    int before = lanczos->steps, goal = TGR_MIN(before + 6 + before / 12, MOST);
    while (lanczos->steps < goal && lanczos->steps < most_steps && !lanczos->exhausted)
        step(lanczos);
    return lanczos->steps > before;
}

tgr_ritz tgr_lanczos_extreme(tgr_lanczos *lanczos, bool largest) {
    lapack_int steps = lanczos->steps, wanted = largest ? steps : 1, found = 0, parts = 0;
    lapack_int failed = 0;
    tgr_blas_threads threads = tgr_blas_serial();
    lapack_int info =
        LAPACKE_dstebz_work('I', 'B', steps, 0, 0, wanted, wanted, 2 * DBL_MIN, lanczos->diagonal,
                            lanczos->off_diagonal, &found, &parts, lanczos->values, lanczos->blocks,
                            lanczos->splits, lanczos->work, lanczos->integer_work);
    if (info == 0)
        info = LAPACKE_dstein_work(LAPACK_COL_MAJOR, steps, lanczos->diagonal,
                                   lanczos->off_diagonal, 1, lanczos->values, lanczos->blocks,
                                   lanczos->splits, lanczos->vector, steps, lanczos->work,
                                   lanczos->integer_work, &failed);
    tgr_blas_restore(threads);
    /* The Ritz vector's residual is the last off-diagonal entry times its last coordinate. */
    double last = info == 0 ? fabs(lanczos->vector[steps - 1]) : 1;
    return (tgr_ritz){lanczos->values[0], lanczos->off_diagonal[steps - 1] * last};
}
