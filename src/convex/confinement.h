/* The preconditioner of a gradient method under an l1 penalty, on wide data. It confines the nodes
 * to a working set of features, because the thousands that stay at 0 would dictate the step.
 *
 * While the set is small, it is the inverse of the set's block of the Hessian. The features in use
 * often nearly repeat each other, and under a diagonal the weights would crawl between them. A
 * larger set has only the diagonal. Calls that take an error are collective. */
#ifndef TGR_CONVEX_CONFINEMENT_H
#define TGR_CONVEX_CONFINEMENT_H

#include "convex/hessian.h"

typedef struct {
    tgr_expansion *at;
    const tgr_hessian *diagonal;
    tgr_preconditioner P;

    /* These lie in the spare room of the diagonal's state, so that a checkpoint holds them. */
    double *members; /* per feature, positive inside the set; NULL until it is started */
    double *point;   /* where the block is summed */
    double *damping; /* the share of the Hessian's bound that is added to the block */

    tgr_hessian block;
    size_t *columns; /* the block's features */
    size_t blocks_made;
} tgr_confinement;

/* Chooses the first set, at the expansion's point. A block has at most `most_block` parameters,
 * which may be 0. Release it even after a failure. */
tgr_status tgr_confinement_start(tgr_confinement *self, tgr_expansion *at,
                                 const tgr_hessian *diagonal, size_t most_block, tgr_error *error);
void tgr_confinement_release(tgr_confinement *self);

/* Follows a refresh of the diagonal. `*grew` says whether features joined the set. */
tgr_status tgr_confinement_refresh(tgr_confinement *self, tgr_refresh how, bool *grew,
                                   tgr_error *error);

/* Makes P anew after the diagonal's state has been read from a checkpoint. */
tgr_status tgr_confinement_restore(tgr_confinement *self, tgr_error *error);

#endif
