/* A check: whether the run stops, and if not, how it is steered. Calls that take an error are
 * collective, and `now` is the measurement of the current iterate. */
#ifndef TGR_SOLVER_CHECK_H
#define TGR_SOLVER_CHECK_H

#include "solver/run.h"

/* Sets the outcome, or else the next check. A check that ends the run changes nothing that a
 * checkpoint holds, so a resumed run ends the same way. */
tgr_status tgr_check(tgr_run *run, tgr_measurement *now, tgr_error *error);

/* Sets the next check. */
void tgr_plan_check(tgr_run *run, const tgr_measurement *now);

/* When the iterations have run out: sets the outcome, unless it grants more of them. */
tgr_status tgr_check_at_limit(tgr_run *run, tgr_measurement *now, tgr_error *error);

/* The iteration at which the run ends at the latest. */
static inline int64_t tgr_limit_of(const tgr_run *run) {
    return run->limit << (int)run->extensions;
}

#endif
