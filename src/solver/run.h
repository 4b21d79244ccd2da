/* A run: the parts that the solver's loop ties together. */
#ifndef TGR_SOLVER_RUN_H
#define TGR_SOLVER_RUN_H

#include <stdatomic.h>

#include "base/folder.h"
#include "checkpoint/history_file.h"
#include "solver/assessment.h"
#include "solver/assignment.h"
#include "solver/history.h"
#include "solver/inference.h"
#include "solver/tuning.h"

/* How a run ended, besides its outcome. */
typedef struct {
    tgr_outcome outcome;
    bool stalled;
    double tolerance;            /* that it was held to */
    tgr_certificate certificate; /* the last one */
    char *advice;
} tgr_ending;

enum { TGR_MOST_EXTENSIONS = 7 };

struct tgr_run {
    tgr_assignment job;
    json_t *identity; /* what must not change across ranks or a resume */
    tgr_lasso lasso;
    tgr_course course;
    tgr_tuning tuning; /* if the step is automatic */
    tgr_history history;
    tgr_history_file stored_history;
    bool wrote_checkpoint;
    int64_t checkpointed_at; /* the iteration of the last */
    double checkpoint_due;   /* by the clock, in a study */

    int64_t limit;
    double extensions; /* times that a minibatch run has doubled it */
    double iterations_per_second;
    atomic_bool interrupted;
    tgr_ending ending;
    tgr_inferred inferred;
    tgr_assessment assessment;

    tgr_paths inputs;
    tgr_folder *folder; /* that of the option `out`, or NULL */
    const char *saved;  /* where the last save put the files: "here", "aside" or NULL */
};

#endif
