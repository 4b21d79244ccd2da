/* Solving with a graph's Laplacian, by a sparse LDLᵀ factorisation. */
#ifndef TGR_NETWORK_LAPLACIAN_LDL_H
#define TGR_NETWORK_LAPLACIAN_LDL_H

#include "network/graph.h"

typedef struct tgr_ldl tgr_ldl;

/* Orders the nodes for little fill. Sets `*factor` to NULL if it would still be too large. */
tgr_status tgr_ldl_new(const tgr_graph *graph, const double *weights, tgr_ldl **factor,
                       tgr_error *error);
void tgr_ldl_free(tgr_ldl *factor);

/* The multiplications that one factorisation takes. */
double tgr_ldl_work(const tgr_ldl *factor);

/* Factors L with one node tied to the ground. On vectors that sum to zero, solving then applies the
 * inverse of L, up to a constant. Returns false if that is not positive definite. */
bool tgr_ldl_factor_grounded(tgr_ldl *factor);

/* Factors shift·I − L. Returns false if that is not positive definite, so that shift ≤ μₙ. */
bool tgr_ldl_factor_shifted(tgr_ldl *factor, double shift);

/* A tgr_operator whose context is the factor. Vectors are in the factor's own order of nodes. */
void tgr_ldl_solve(const void *context, const double *in, double *out);

#endif
