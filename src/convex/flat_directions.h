/* Directions in which a model's parameters can move without changing its fit, and the terms that
 * they leave undetermined. */
#ifndef TGR_CONVEX_FLAT_DIRECTIONS_H
#define TGR_CONVEX_FLAT_DIRECTIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t dimension, count;
    const double *unit; /* per parameter: the factor that makes its moves comparable to others' */
    double *vectors;    /* count × dimension */
    size_t *aliased;    /* per vector, once they are chosen */
} tgr_flat_directions;

/* Picks a parameter for each direction, as R does: one whose feature is a combination of earlier
 * ones. The first `features` parameters count as later than the rest, which are intercepts. Each
 * vector then has a 1 for its own parameter, and a 0 for the others that were picked. */
void tgr_choose_aliased(tgr_flat_directions *flat, size_t features);

/* Moves v along those directions until the picked parameters are 0. */
void tgr_remove_aliased(const tgr_flat_directions *flat, double *v);

/* Sets `moved` for the parameters that a further flat direction v still moves after that. */
void tgr_mark_moved(const tgr_flat_directions *flat, double *v, bool *moved);

#endif
