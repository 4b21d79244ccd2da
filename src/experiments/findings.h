/* What the experiments found, as JSON and as a report. */
#ifndef TGR_EXPERIMENTS_FINDINGS_H
#define TGR_EXPERIMENTS_FINDINGS_H

#include <jansson.h>

#include "experiments/experiment.h"

typedef struct {
    size_t count;
    const tgr_claim *const *claims;
    const tgr_experiment *experiments; /* one per claim */
} tgr_findings;

/* A new array, with an object per experiment. */
json_t *tgr_findings_json(const tgr_findings *findings);

tgr_status tgr_findings_save(const tgr_findings *findings, const char *folder, const char *command,
                             tgr_error *error);

#endif
