/* What a run is held to, where the options do not say. */
#ifndef TGR_SOLVER_DEFAULTS_H
#define TGR_SOLVER_DEFAULTS_H

#include "solver/assignment.h"
#include "solver/course.h"

/* 0 if the error cannot be driven down or measured, so that the run has a fixed length. */
double tgr_default_tolerance(const tgr_assignment *job);

/* These two need the course's monitor and its work per iteration, and the second its rule too. */
tgr_termination_rule tgr_termination_rule_of(const tgr_assignment *job, const tgr_course *course,
                                             double tolerance);
int64_t tgr_default_limit(const tgr_assignment *job, const tgr_course *course);

#endif
