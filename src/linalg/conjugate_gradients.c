/* Preconditioned conjugate gradients. */
#include "linalg/conjugate_gradients.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

#include "linalg/blas.h"

void tgr_cg_start(tgr_cg *cg) {
    double *direction = cg->work;
    cg->precondition(cg->context, cg->residual, direction);
    cg->squares = cg->first_squares = cg->f64->dot(cg->residual, direction, cg->size);
    cg->steps = 0;
    cg->decrease = cg->last_decrease = cg->carried = 0;
    cg->ended = !(cg->squares > 0);
}

tgr_status tgr_cg_step(tgr_cg *cg, tgr_error *error) {
    const tgr_kernels *f64 = cg->f64;
    double *direction = cg->work, *image = cg->work + cg->size;
    TGR_TRY(cg->multiply(cg->context, direction, image, error));
    double alpha = cg->squares / f64->dot(direction, image, cg->size);
    if (!(alpha > 0 && alpha < INFINITY)) {
        cg->ended = true;
        return TGR_OK;
    }
    tgr_axpby(f64, cg->solution, 1, cg->solution, alpha, direction, cg->size);
    tgr_axpby(f64, cg->residual, 1, cg->residual, -alpha, image, cg->size);
    cg->last_decrease = alpha * cg->squares / 2;
    cg->decrease += cg->last_decrease;

    cg->precondition(cg->context, cg->residual, image);
    double squares = fmax(f64->dot(cg->residual, image, cg->size), 0), beta = squares / cg->squares;
    tgr_axpby(f64, direction, 1, image, beta, direction, cg->size);
    if (cg->steps < TGR_CG_SPECTRUM_STEPS) {
        cg->diagonal[cg->steps] = 1 / alpha + cg->carried;
        cg->beside[cg->steps] = sqrt(beta) / alpha;
        cg->carried = beta / alpha;
    }
    cg->steps++;
    cg->squares = squares;
    cg->ended = squares == 0;
    return TGR_OK;
}

tgr_status tgr_cg_explore(tgr_cg *cg, int steps, double *least, double *largest, tgr_error *error) {
    const double solved = 1e-5; /* of the first squares: what is left matters little to a step */
    tgr_cg_start(cg);
    while (!cg->ended && cg->steps < steps && cg->squares > solved * cg->first_squares)
        TGR_TRY(tgr_cg_step(cg, error));
    int size = TGR_MIN(cg->steps, TGR_CG_SPECTRUM_STEPS);
    double values[TGR_CG_SPECTRUM_STEPS], beside[TGR_CG_SPECTRUM_STEPS];
    memcpy(values, cg->diagonal, sizeof values);
    memcpy(beside, cg->beside, sizeof beside);
    bool found = size > 0 && LAPACKE_dsterf(size, values, beside) == 0;
    *least = found ? values[0] : NAN;
    *largest = found ? values[size - 1] : NAN;
    return TGR_OK;
}
