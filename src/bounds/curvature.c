/* Extreme curvatures, by the Lanczos iteration on the Hessian or on its inverse. */
#include "bounds/curvature.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "convex/hessian.h"
#include "linalg/lanczos.h"

enum { MOST_STEPS = 500, LARGEST_HESSIAN = 2100 };

/* A positive semidefinite operator. `apply` may overwrite its input. */
typedef struct {
    size_t size;
    void (*apply)(const void *context, double *in, double *out);
    const void *context;
} linear_map;

/* The Lanczos iteration works on vectors that sum to zero, so it carries v as (v, −v). */
static void apply_mirrored(const void *context, const double *in, double *out) {
    const linear_map *map = context;
    double *mirror = out + map->size;
    for (size_t j = 0; j < map->size; j++)
        mirror[j] = (in[j] - in[map->size + j]) / 2;
    map->apply(map->context, mirror, out);
    for (size_t j = 0; j < map->size; j++)
        mirror[j] = -out[j];
}

static tgr_status top_eigenvalue(const linear_map *map, double *value, tgr_error *error) {
    tgr_lanczos *lanczos = tgr_lanczos_new(2 * map->size, apply_mirrored, map);
    if (!lanczos)
        return tgr_no_memory(error);
    tgr_ritz top = {0, INFINITY};
    while (top.error > 1e-9 * top.value && tgr_lanczos_advance(lanczos, MOST_STEPS))
        top = tgr_lanczos_extreme(lanczos, true);
    free(lanczos);
    *value = top.value;
    return TGR_OK;
}

typedef struct {
    const tgr_risk *risk;
    int32_t first, end;
    const double *zeros; /* one per row */
} node_range;

/* AᵀA v is the gradient of least squares with targets of zero. */
static void apply_bound(const void *context, double *in, double *out) {

    const node_range *range = context;
    const tgr_risk *risk = range->risk;
    const tgr_kernels *kernels = risk->base.host.kernels;
    tgr_scale(kernels, out, risk->spec.l2, in, risk->table.columns);
    if (risk->spec.shape.intercept)
        out[risk->table.columns] = 0;
    for (int32_t i = range->first; i < range->end; i++) {
        tgr_linear shard = tgr_risk_shard(risk, i);
        shard.target = range->zeros;
        shard.loss = TGR_KERNEL_SQUARED;
        shard.weight *= risk->spec.shape.loss->curvature_bound / (range->end - range->first);
        kernels->linear(&shard, &(tgr_summation){.x = in, .gradient = out});
    }
}

tgr_status tgr_largest_curvatures(const tgr_risk *risk, tgr_smoothness *smoothness,
                                  tgr_error *error) {
    int32_t nodes = risk->base.host.nodes;
    double *zeros = tgr_zeros(risk->table.rows, sizeof(double));
    node_range range = {risk, 0, nodes, zeros};
    linear_map bound = {risk->table.columns + risk->spec.shape.intercept, apply_bound, &range};
    tgr_status status =
        zeros ? top_eigenvalue(&bound, &smoothness->L, error) : tgr_no_memory(error);
    smoothness->L_max = smoothness->L_mean = 0;
    for (int32_t i = 0; status == TGR_OK && i < nodes; i++) {
        double L = 0;
        range = (node_range){risk, i, i + 1, zeros};
        status = top_eigenvalue(&bound, &L, error);
        smoothness->L_max = fmax(smoothness->L_max, L);
        smoothness->L_mean += L / nodes;
    }
    free(zeros);
    return status;
}

static void apply_inverse(const void *context, double *in, double *out) {
    tgr_precondition(context, in, 1, out);
}

/* The inverse leaves the rows of redundant features at zero. */
static bool is_singular(const tgr_preconditioner *inverse) {
    const double *matrix = inverse->matrix;
    for (size_t j = 0; j < inverse->dimension; j++)
        if (matrix[j * inverse->dimension + j] == 0)
            return true;
    return false;
}

/* Through the inverse, because on unscaled data the least eigenvalue is lost in the largest one's
 * rounding. */
tgr_status tgr_least_curvature(const tgr_risk *risk, const double *x, double *mu,
                               tgr_error *error) {
    *mu = NAN;
    if (risk->base.dimension > LARGEST_HESSIAN)
        return TGR_OK;
    tgr_row_sums sums = {.risk = risk};
    tgr_scaling scaling = {0};
    tgr_expansion at = {.sums = &sums};
    tgr_hessian hessian = {.sums = &sums, .scaling = &scaling};
    const tgr_preconditioner *inverse = &hessian.inverse;
    double top = INFINITY;
    tgr_status status = tgr_scaling_measure(&sums, &scaling, error);
    if (status == TGR_OK)
        status = tgr_hessian_init(&hessian, TGR_WHOLE, NULL, error);

    if (status == TGR_OK)
        status = tgr_hessian_refresh(&hessian, &at, x, (tgr_refresh){0}, &(double){0}, error);
    if (status == TGR_OK && !is_singular(inverse))
        status =
            top_eigenvalue(&(linear_map){inverse->dimension, apply_inverse, inverse}, &top, error);
    *mu = 1 / top;
    tgr_hessian_release(&hessian);
    tgr_expansion_release(&at);
    tgr_scaling_release(&scaling);
    tgr_row_sums_release(&sums);
    return status;
}
