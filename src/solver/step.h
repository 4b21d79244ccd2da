/* The step that the curvature and the network suggest, and how it decays under noise. */
#ifndef TGR_SOLVER_STEP_H
#define TGR_SOLVER_STEP_H

#include "method/method.h"
#include "solver/monitor.h"

/* The curvatures at the monitor's last measurement, which is `now`. All are positive and finite,
 * and L ≤ L_mean ≤ L_max. Collective. */
tgr_status tgr_measure_smoothness(tgr_monitor *monitor, const tgr_measurement *now,
                                  int64_t iteration, tgr_smoothness *smoothness, tgr_error *error);

/* The method's step, and its momentum if it is accelerated, for those curvatures. */
tgr_status tgr_suggest_step(const tgr_objective *objective, const tgr_method *method,
                            const tgr_setting *setting, const tgr_smoothness *smoothness,
                            double *step, double *momentum, tgr_error *error);

/* Sets the span and power of a schedule whose size is known. */
void tgr_choose_decay(const tgr_objective *objective, const tgr_setting *setting, double mu,
                      tgr_schedule *schedule);

#endif
