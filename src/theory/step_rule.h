/* The automatic step of gradient tracking. */
#ifndef TGR_THEORY_STEP_RULE_H
#define TGR_THEORY_STEP_RULE_H

#include "objective/objective.h"

/* For a network with gap = 1 − λ₂. */
double tgr_tracking_step(const tgr_smoothness *smoothness, double nodes, double gap,
                         double lambda_n);

/* The same with Nesterov's momentum, which is 0 where it would not help. */
double tgr_accelerated_step(const tgr_smoothness *smoothness, double nodes, double gap,
                            double lambda_n, double *momentum);

#endif
