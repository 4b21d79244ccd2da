/* The state of a run that changes as it advances: its engine, its iteration and step, and how it is
 * measured and judged. The tuning and the loop steer it. Calls that take an error are collective.
 */
#ifndef TGR_SOLVER_COURSE_H
#define TGR_SOLVER_COURSE_H

#include "solver/monitor.h"
#include "solver/termination.h"

typedef struct {
    tgr_objective *objective;
    tgr_engine *engine;
    tgr_monitor monitor;
    int64_t iteration;
    tgr_schedule schedule;
    tgr_curvatures curvatures; /* as last measured, if the step or the method needs them */
    tgr_termination_rule rule;
    tgr_termination termination;
    double iteration_work; /* multiply-adds per node */

    /* Under Newton's method all nodes are at this point; otherwise it is NULL. */
    double *common;
    tgr_newton_memory newton;
} tgr_course;

/* Forgets the method's state, and puts every node at x, or at its own start if x is NULL. */
void tgr_put_nodes_at(tgr_course *course, const double *x);

/* Runs the iterations up to `last`. */
tgr_status tgr_iterate(tgr_course *course, int64_t last, tgr_error *error);

/* Measures everything, with an estimate of the relative error. */
tgr_status tgr_measure_fully(tgr_course *course, tgr_measurement *now, tgr_error *error);

/* Sets now->error again, after the step or the preconditioner has changed. It takes no pass over
 * the data. */
void tgr_estimate_error(tgr_course *course, tgr_measurement *now);

/* now->error without the nodes' disagreement, for an objective that has a gap. */
double tgr_error_of_mean(const tgr_course *course, const tgr_measurement *now);

/* For an objective that has no gap, the error is this over its first value: ‖∇f‖² +
 * consensus/step². */
double tgr_stationarity(const tgr_course *course, const tgr_measurement *now);

/* Tries to prove that the relative error is at most `tolerance`, for an objective that has a
 * certificate. `proved` is the bound that was found, and `likely` an estimate from below. */
typedef struct {
    double proved, likely;
    tgr_certificate certificate;
} tgr_proof;
tgr_status tgr_prove(tgr_course *course, const tgr_measurement *now, double tolerance,
                     bool thorough, tgr_proof *proof, tgr_error *error);

#endif
