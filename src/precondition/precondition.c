/* Applying the preconditioner. */
#include "precondition/precondition.h"

#include <string.h>

#include "base/memory.h"

static size_t block_size(const tgr_preconditioner *P) {
    return P->form == TGR_SHARED_BLOCK ? P->dimension / P->outputs : P->dimension;
}

bool tgr_preconditioner_init(tgr_preconditioner *P, bool centred, bool proximal) {
    if (P->form != TGR_IDENTITY)
        P->entries = P->form == TGR_DIAGONAL ? P->dimension : block_size(P) * block_size(P);
    P->matrix = tgr_aligned(P->entries, P->kernels->size);
    P->centre = centred ? tgr_aligned(P->features, P->kernels->size) : NULL;
    proximal = proximal && P->form == TGR_WHOLE;
    P->inverse = proximal ? tgr_aligned(P->entries, sizeof(double)) : NULL;
    return P->matrix && (P->centre || !centred) && (P->inverse || !proximal);
}

void tgr_preconditioner_release(tgr_preconditioner *P) {
    free(P->matrix);
    free(P->centre);
    free(P->inverse);
    P->matrix = P->centre = P->inverse = NULL;
}

void tgr_preconditioner_narrow(tgr_preconditioner *P, const tgr_preconditioner *wide) {
    P->kernels->narrow(P->matrix, wide->matrix, P->entries);
    if (P->centre)
        P->kernels->narrow(P->centre, wide->centre, P->features);
    if (P->inverse)
        memcpy(P->inverse, wide->inverse, P->entries * sizeof(double));
    P->version++;
    P->confined = wide->confined;
    P->block = wide->block;
    P->places = wide->places;
    P->most_block = wide->most_block;
}

void tgr_gather_block(const tgr_preconditioner *P, const double *all, double *part) {
    for (size_t i = 0; i < P->block->dimension; i++)
        part[i] = all[P->places[i]];
}

void tgr_scatter_block(const tgr_preconditioner *P, const double *part, double *all) {
    P->kernels->fill(all, 0, P->dimension);
    for (size_t i = 0; i < P->block->dimension; i++)
        all[P->places[i]] = part[i];
}

double tgr_preconditioner_diagonal(const tgr_preconditioner *P, size_t k) {
    size_t row = P->form == TGR_SHARED_BLOCK ? k / P->outputs : k;
    return tgr_real_get(P->kernels, P->matrix,
                        P->form == TGR_DIAGONAL ? k : row * (block_size(P) + 1));
}

/* Tᵀ: weights −= centre × bias. */
void tgr_centre(const tgr_preconditioner *P, void *row) {
    const tgr_kernels *kernels = P->kernels;
    void *bias = tgr_real_at(kernels, row, P->features * P->outputs);
    if (P->outputs == 1) {
        tgr_axpby(kernels, row, 1, row, -tgr_real_get(kernels, bias, 0), P->centre, P->features);
        return;
    }
    tgr_scale(kernels, bias, -1, bias, P->outputs);
    kernels->product(&(tgr_product){.m = P->features,
                                    .n = P->outputs,
                                    .k = 1,
                                    .a = P->centre,
                                    .a_row = 1,
                                    .b = bias,
                                    .start = row,
                                    .start_row = P->outputs,
                                    .scale = 1,
                                    .c = row,
                                    .c_row = P->outputs});
    tgr_scale(kernels, bias, -1, bias, P->outputs);
}

void tgr_uncentre(const tgr_preconditioner *P, void *row) {
    const tgr_kernels *kernels = P->kernels;
    void *bias = tgr_real_at(kernels, row, P->features * P->outputs);
    if (P->outputs == 1) {
        double value = 0;
        kernels->widen(&value, bias, 1);
        value -= kernels->dot(P->centre, row, P->features);
        kernels->narrow(bias, &value, 1);
        return;
    }
    /* bias − centreᵀ weights = −(−bias + centreᵀ weights) */
    kernels->product(&(tgr_product){.m = 1,
                                    .n = P->outputs,
                                    .k = P->features,
                                    .a = P->centre,
                                    .a_column = 1,
                                    .b = row,
                                    .b_row = P->outputs,
                                    .start = bias,
                                    .scale = -1,
                                    .c = bias});
    tgr_scale(kernels, bias, -1, bias, P->outputs);
}

static void multiply(const tgr_preconditioner *P, void *v, size_t count, void *out) {
    const tgr_kernels *kernels = P->kernels;
    size_t d = P->dimension, block = block_size(P);
    for (size_t i = 0; P->centre && i < count; i++)
        tgr_centre(P, tgr_real_at(kernels, v, i * d));
    if (P->form == TGR_WHOLE) /* M is symmetric, so rows × M will do */
        kernels->product(&(tgr_product){.m = count,
                                        .n = d,
                                        .k = d,
                                        .a = v,
                                        .a_row = d,
                                        .a_column = 1,
                                        .b = P->matrix,
                                        .b_row = d,
                                        .c = out,
                                        .c_row = d});
    for (size_t i = 0; i < count; i++) {
        void *from = tgr_real_at(kernels, v, i * d), *to = tgr_real_at(kernels, out, i * d);
        if (P->form == TGR_IDENTITY)
            memcpy(to, from, d * kernels->size);
        else if (P->form == TGR_DIAGONAL)
            kernels->multiply(to, P->matrix, from, d);
        else if (P->form == TGR_SHARED_BLOCK)
            kernels->product(&(tgr_product){.m = block,
                                            .n = P->outputs,
                                            .k = block,
                                            .a = P->matrix,
                                            .a_row = block,
                                            .a_column = 1,
                                            .b = from,
                                            .b_row = P->outputs,
                                            .c = to,
                                            .c_row = P->outputs});
        if (P->centre)
            tgr_uncentre(P, to);
    }
}

void tgr_precondition(const tgr_preconditioner *P, void *v, size_t count, void *out) {
    if (!P->block)
        multiply(P, v, count, out);
    for (size_t i = 0; P->block && i < count; i++) {
        double *from = (double *)v + i * P->dimension, *to = (double *)out + i * P->dimension;
        tgr_gather_block(P, from, to);
        multiply(P->block, to, 1, from);
        tgr_scatter_block(P, from, to);
    }
}

double tgr_preconditioned_squares(const tgr_preconditioner *P, void *v, void *scratch) {
    tgr_preconditioner inner = *P;
    inner.centre = NULL;
    if (P->centre)
        tgr_centre(P, v);
    tgr_precondition(&inner, v, 1, scratch);
    return P->kernels->dot(v, scratch, P->dimension);
}
