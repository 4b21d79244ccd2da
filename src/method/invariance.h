/* What may be changed under a method without making it wrong. The answers come from running its
 * plan on two nodes with one parameter each. */
#ifndef TGR_METHOD_INVARIANCE_H
#define TGR_METHOD_INVARIANCE_H

#include "method/plan.h"

typedef struct {
    /* It finds the same optimum in any variables, so it may be preconditioned. One that adds a
     * penalty of its own to the gradient does not, nor one that clips it or adds noise. */
    bool linear;

    /* It may start from any point. One that takes its previous x to be 0 may not. */
    bool starts_anywhere;

    /* It forgets old steps and preconditioners, so they may change while it runs. One that keeps
     * step × its last gradient in balance with its last move does not. */
    bool bears_changes;
} tgr_invariance;

tgr_status tgr_find_invariance(const tgr_plan *plan, tgr_invariance *invariance, tgr_error *error);

#endif
