/* Choosing a penalty by the loss on held-out rows, pooled over all nodes. */
#ifndef TGR_CONVEX_CROSS_VALIDATION_H
#define TGR_CONVEX_CROSS_VALIDATION_H

#include "base/notes.h"
#include "convex/path.h"
#include "trackgrad/evaluation.h"

/* `shards` are as for tgr_risk_init. `path` has room for TGR_PATH_LENGTH points, and `result` will
 * point to it. Every rank gets the same result. Collective. */
tgr_status tgr_cross_validate(const tgr_path_problem *problem, const tgr_shards *shards,
                              size_t folds, tgr_path_point *path, tgr_cross_validation *result,
                              tgr_notes *notes, tgr_error *error);

#endif
