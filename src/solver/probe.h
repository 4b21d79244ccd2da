/* Learning the curvature at x̄ from differences of gradients, which every objective can give. `now`
 * is the monitor's last measurement. Both calls are collective. */
#ifndef TGR_SOLVER_PROBE_H
#define TGR_SOLVER_PROBE_H

#include "solver/monitor.h"

/* Sets L_max and L_mean, by so many steps of power iteration on each node. Noisy gradients are
 * probed on one batch, whose curvature is what a step must survive. */
tgr_status tgr_probe_nodes(tgr_monitor *monitor, const tgr_measurement *now, int64_t iteration,
                           int steps, tgr_smoothness *smoothness, tgr_error *error);

/* Sets L and mu, by conjugate gradients, for an objective without a preconditioner. They are NaN if
 * the gradient is 0. */
tgr_status tgr_probe_objective(tgr_monitor *monitor, const tgr_measurement *now, int64_t iteration,
                               tgr_smoothness *smoothness, tgr_error *error);

#endif
