/* The options `l2` and `l1` with the value "cv". */
#ifndef TGR_SOLVER_PENALTY_CHOICE_H
#define TGR_SOLVER_PENALTY_CHOICE_H

#include "convex/cross_validation.h"

typedef struct {
    tgr_cross_validation found; /* its count is 0 if nothing was chosen */
    tgr_path_point path[TGR_PATH_LENGTH];
} tgr_penalty_choice;

/* Refuses "cv" and `folds` where they make no sense. `data` may be NULL. */
tgr_status tgr_check_penalty_choice(const tgr_options *options, const tgr_data *data,
                                    tgr_error *error);

/* If an option is "cv", replaces that by the best number, there and in `spec`. Collective. */
tgr_status tgr_choose_penalty(tgr_options *options, const tgr_host *host, tgr_data *data,
                              const tgr_shards *shards, tgr_risk_spec *spec,
                              tgr_penalty_choice *choice, tgr_notes *notes, tgr_error *error);

#endif
