/* The parts that every kind of objective has. */
#include "objective/objective.h"

#include "base/memory.h"

bool tgr_objective_allocate(tgr_objective *objective, double l1) {
    const tgr_kernels *kernels = objective->host.kernels;
    size_t d = objective->dimension;
    objective->preconditioner = (tgr_preconditioner){.kernels = kernels, .dimension = d};
    objective->curvature = tgr_aligned(d, kernels->size);
    objective->penalty = l1 > 0 ? tgr_aligned(d, kernels->size) : NULL;
    if (!objective->curvature || (l1 > 0 && !objective->penalty))
        return false;
    kernels->fill(objective->curvature, 1, d);
    if (objective->penalty)
        kernels->fill(objective->penalty, l1, d);
    return true;
}

void tgr_objective_free(tgr_objective *objective) {
    if (!objective)
        return;
    tgr_preconditioner_release(&objective->preconditioner);
    free(objective->curvature);
    free(objective->penalty);
    objective->operations->free(objective);
}
