/* A run's table of coefficients, under the option `inference`. */
#ifndef TGR_SOLVER_INFERENCE_H
#define TGR_SOLVER_INFERENCE_H

#include "convex/estimates.h"
#include "solver/assignment.h"

/* All zeros until it is made. `table` points into the rest. */
typedef struct {
    tgr_inference table;
    tgr_estimates estimates;
    tgr_coefficient *coefficients;
    json_t *terms;
    tgr_notes *warnings;
} tgr_inferred;

/* From an x near the optimum, or any x if there is no finite one. Collective. */
tgr_status tgr_infer(tgr_assignment *job, const double *x, tgr_inferred *inferred,
                     tgr_error *error);
void tgr_inferred_release(tgr_inferred *inferred);

/* NULL until it is made. */
static inline const tgr_inference *tgr_table_of(const tgr_inferred *inferred) {
    return inferred->table.coefficients ? &inferred->table : NULL;
}

/* Adds the members `coefficients` and `inference` to a summary, if the table is made. */
void tgr_describe_inference(const tgr_assignment *job, const tgr_inferred *inferred,
                            json_t *summary);

#endif
