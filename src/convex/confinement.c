/* A preconditioner that moves only a working set. */
#include "convex/confinement.h"

#include <string.h>

#include "base/memory.h"
#include "convex/working_set.h"

static size_t most_block_features(const tgr_preconditioner *P) {
    return TGR_MAX(P->most_block / P->outputs, 1) - 1;
}

static tgr_status make_block(tgr_confinement *self, size_t count, tgr_error *error) {
    tgr_preconditioner *block = &self->block.inverse;
    double damping = TGR_MAX(*self->damping, tgr_least_damping(self->diagonal, count));
    TGR_TRY(tgr_expand(self->at, self->point, NULL, error));
    TGR_TRY(tgr_hessian_block(&self->block, self->diagonal, self->at, self->columns, count, damping,
                              true, error));
    for (size_t i = 0; i < block->dimension; i++)
        self->P.places[i] = tgr_block_place(&self->block, i);
    block->version = ++self->blocks_made;
    self->P.block = block;
    return TGR_OK;
}

static tgr_status make_preconditioner(tgr_confinement *self, tgr_error *error) {
    const tgr_preconditioner *all = &self->diagonal->inverse;
    size_t count = 0;
    for (size_t j = 0; j * all->outputs < all->dimension; j++) {
        bool member = j < all->features && self->members[j] > 0;
        for (size_t e = j * all->outputs; e < (j + 1) * all->outputs; e++)
            ((double *)self->P.matrix)[e] =
                member || j == all->features ? ((const double *)all->matrix)[e] : 0;
        if (member)
            self->columns[count++] = j;
    }
    tgr_hessian_release(&self->block);
    self->block = (tgr_hessian){0};
    self->P.block = NULL;
    bool fits = count > 0 && count <= most_block_features(&self->P);
    return fits ? make_block(self, count, error) : TGR_OK;
}

tgr_status tgr_confinement_refresh(tgr_confinement *self, tgr_refresh how, bool *grew,
                                   tgr_error *error) {
    memcpy(self->point, self->at->x, self->P.dimension * sizeof(double));
    *self->damping = how.memory * *self->damping + (1 - how.memory) * how.damping;
    TGR_TRY(tgr_revise_working_set(self->at, self->diagonal, most_block_features(&self->P),
                                   self->members, grew, error));
    return make_preconditioner(self, error);
}

tgr_status tgr_confinement_restore(tgr_confinement *self, tgr_error *error) {
    tgr_ledger *ledger = self->at->sums->risk->base.host.ledger, before = *ledger;
    tgr_status status = make_preconditioner(self, error);
    *ledger = before; /* these sums were counted when they were first made */
    return status;
}

tgr_status tgr_confinement_start(tgr_confinement *self, tgr_expansion *at,
                                 const tgr_hessian *diagonal, size_t most_block, tgr_error *error) {
    const tgr_preconditioner *all = &diagonal->inverse;
    double *spare = diagonal->state + diagonal->length;
    *self = (tgr_confinement){.at = at,
                              .diagonal = diagonal,
                              .P = *all,
                              .members = spare,
                              .point = spare + all->features,
                              .damping = spare + all->features + all->dimension,
                              .columns = tgr_aligned(all->features, sizeof(size_t))};
    self->P.matrix = tgr_aligned(all->entries, sizeof(double));
    self->P.places = tgr_aligned(most_block, sizeof(size_t));
    self->P.most_block = most_block;
    self->P.confined = true;
    TGR_TRY(tgr_group_allocated(at->sums->risk->base.host.group,
                                self->columns && self->P.matrix && self->P.places, error));
    return tgr_confinement_refresh(self, (tgr_refresh){.damping = 1}, &(bool){false}, error);
}

void tgr_confinement_release(tgr_confinement *self) {
    tgr_hessian_release(&self->block);
    free(self->P.matrix); /* its centre is the diagonal's */
    free(self->P.places);
    free(self->columns);
}
