/* The synthetic problem  f_i(x) = ½ (x − x*)ᵀ H (x − x*) + z_iᵀ (x − x*),  with Σ z_i = 0.
 *
 * So f* = 0 and ∇f_i(x*) = z_i. H is diagonal, evenly spaced from mu to L. */
#ifndef TGR_OBJECTIVE_QUADRATIC_H
#define TGR_OBJECTIVE_QUADRATIC_H

#include "objective/objective.h"

typedef struct {
    double dim, sigma, zeta, distance, mu, L;
} tgr_quadratic_spec;

typedef struct {
    tgr_objective base;
    tgr_quadratic_spec spec;
    double *optimum;
    /* ∇f_i(x) = curvature ∘ x − pull_i. What all nodes share is repeated for `repeats` rows, so
     * that narrow rows go through the kernels together. */
    void *curvature, *pull;
    int32_t repeats;
} tgr_quadratic;

/* From the option `problem`. */
tgr_status tgr_quadratic_parse(const char *text, tgr_quadratic_spec *spec, tgr_error *error);

/* A single node has no heterogeneity, whatever `spec` asks. */
tgr_status tgr_quadratic_new(const tgr_host *host, const tgr_quadratic_spec *spec,
                             tgr_quadratic **quadratic, tgr_error *error);

/* Entry j of H. */
double tgr_quadratic_curvature(const tgr_quadratic_spec *spec, size_t j);

#endif
