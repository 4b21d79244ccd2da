/* Takes a row to and from the units in which it is compressed. */
#include "precondition/standardize.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { CHUNK = 256 };

/* √M_kk, for coordinate k. */
static double unit(const tgr_preconditioner *P, size_t k) {
    double square = tgr_preconditioner_diagonal(P, k);
    return square > 0 ? sqrt(square) : 1;
}

static void rescale(const tgr_preconditioner *P, void *row, bool divide) {
    double values[CHUNK];
    for (size_t first = 0; P->form != TGR_IDENTITY && first < P->dimension; first += CHUNK) {
        size_t count = TGR_MIN(P->dimension - first, (size_t)CHUNK);
        void *part = tgr_real_at(P->kernels, row, first);
        P->kernels->widen(values, part, count);
        for (size_t k = 0; k < count; k++)
            values[k] = divide ? values[k] / unit(P, first + k) : values[k] * unit(P, first + k);
        P->kernels->narrow(part, values, count);
    }
}

void tgr_standardize(const tgr_preconditioner *P, const void *v, void *out) {
    memcpy(out, v, P->dimension * P->kernels->size);
    if (P->centre) { /* bias + centreᵀ weights = −(−bias − centreᵀ weights) */
        void *bias = tgr_real_at(P->kernels, out, P->features * P->outputs);
        tgr_scale(P->kernels, bias, -1, bias, P->outputs);
        tgr_uncentre(P, out);
        tgr_scale(P->kernels, bias, -1, bias, P->outputs);
    }
    rescale(P, out, true);
}

void tgr_unstandardize(const tgr_preconditioner *P, const void *v, void *out) {
    memcpy(out, v, P->dimension * P->kernels->size);
    rescale(P, out, false);
    if (P->centre)
        tgr_uncentre(P, out);
}
