/* Mapping parameters and gradients to and from the user's variables. */
#include "risk/basis.h"

#include <string.h>

#include "base/memory.h"

void tgr_basis_release(tgr_basis *basis) {
    for (size_t k = 0; k < basis->count; k++)
        free(basis->replacements[k].mixture);
    free(basis->replacements);
    free(basis->kept);
}

/* A weight v on the replaced column is the same as −v × mixture on the others, and −v × offset on
 * the bias. `v` is one output's parameters, which lie `stride` apart. */
static void map_weights(const tgr_replacement *step, double sign, size_t features, size_t stride,
                        bool intercept, double *v) {
    double weight = sign * v[step->column * stride];
    for (size_t j = 0; step->mixture && j < features; j++)
        v[j * stride] += weight * step->mixture[j];
    if (intercept)
        v[features * stride] += weight * step->offset;
}

/* The transpose of that. */
static void map_gradient(const tgr_replacement *step, double sign, size_t features, size_t stride,
                         bool intercept, double *v) {
    double sum = intercept ? step->offset * v[features * stride] : 0;
    for (size_t j = 0; step->mixture && j < features; j++)
        sum += step->mixture[j] * v[j * stride];
    v[step->column * stride] += sign * sum;
}

void tgr_basis_map(const tgr_basis *basis, tgr_mapping mapping, size_t features, size_t outputs,
                   bool intercept, double *v) {
    bool backwards = mapping == TGR_TO_USER || mapping == TGR_GRADIENT_TO_USER;
    bool of_weights = mapping == TGR_TO_USER || mapping == TGR_FROM_USER;
    double sign = backwards == of_weights ? -1 : 1;
    for (size_t k = 0; k < basis->count; k++) {
        const tgr_replacement *step = &basis->replacements[backwards ? basis->count - 1 - k : k];
        for (size_t output = 0; output < outputs; output++)
            (of_weights ? map_weights : map_gradient)(step, sign, features, outputs, intercept,
                                                      v + output);
    }
}

/* Where row j of the first layer lies among the user's. The row after the features is the biases.
 */
static size_t user_row(const tgr_basis *basis, const tgr_shape *shape, const tgr_shape *user_shape,
                       size_t j) {
    return j < shape->width[0] ? basis->kept[j] : user_shape->width[0];
}

void tgr_basis_export(const tgr_basis *basis, const tgr_shape *shape, const tgr_shape *user_shape,
                      double *x, double *user) {
    size_t outputs = shape->width[1], d = tgr_shape_offset(shape, shape->layers);
    tgr_basis_map(basis, TGR_TO_USER, shape->width[0], outputs, shape->intercept, x);
    if (basis->target_offset != 0)
        x[d - 1] += basis->target_offset;
    if (!basis->kept) {
        memcpy(user, x, d * sizeof(double));
        return;
    }
    memset(user, 0, tgr_shape_offset(user_shape, 1) * sizeof(double));
    for (size_t j = 0; j < d / outputs; j++)
        memcpy(user + user_row(basis, shape, user_shape, j) * outputs, x + j * outputs,
               outputs * sizeof(double));
}

void tgr_basis_import(const tgr_basis *basis, const tgr_shape *shape, const tgr_shape *user_shape,
                      const double *user, double *x) {
    size_t outputs = shape->width[1], d = tgr_shape_offset(shape, shape->layers);
    if (!basis->kept)
        memcpy(x, user, d * sizeof(double));
    for (size_t j = 0; basis->kept && j < d / outputs; j++)
        memcpy(x + j * outputs, user + user_row(basis, shape, user_shape, j) * outputs,
               outputs * sizeof(double));
    if (basis->target_offset != 0)
        x[d - 1] -= basis->target_offset;
    tgr_basis_map(basis, TGR_FROM_USER, shape->width[0], outputs, shape->intercept, x);
}
