/* Carrying out the tuner's decisions on a run. Calls that take an error are collective. */
#ifndef TGR_SOLVER_TUNING_H
#define TGR_SOLVER_TUNING_H

#include "method/invariance.h"
#include "method/method.h"
#include "solver/course.h"
#include "solver/tuner.h"

typedef struct {
    /* Set by the caller. */
    const tgr_method *method;
    const tgr_setting *setting;
    tgr_invariance invariance;
    bool chooses_decay;
    double *best; /* the point that a restart returns to */

    tgr_tuner tuner;
    double first_step, step_changes, restarts; /* the last for any reason */

    /* A method that does not bear a decaying step gets one that halves, with a restart each time.
     * This is the schedule that it follows. */
    tgr_schedule stepwise;
} tgr_tuning;

static inline bool tgr_is_tuning(const tgr_course *course) {
    return course->rule.tuned && !course->rule.newton;
}

/* Chooses the first step, with `now` measured at the start. */
tgr_status tgr_tuning_start(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now,
                            tgr_error *error);

/* At a check: decides and acts. After a restart, `now` describes the new point. */
tgr_status tgr_tune(tgr_tuning *tuning, tgr_course *course, tgr_measurement *now, bool exploded,
                    bool stalled, tgr_action *action, tgr_error *error);

/* Goes on from x, which came from another run of the same problem, as from a new best point. */
tgr_status tgr_tuning_adopt(tgr_tuning *tuning, tgr_course *course, const double *x,
                            tgr_measurement *now, tgr_error *error);

/* The iteration by which the tuning wants the next check. */
double tgr_tuning_deadline(const tgr_tuning *tuning, const tgr_course *course);

#endif
