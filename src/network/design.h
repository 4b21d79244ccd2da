/* Weights chosen for the largest p (`fastest`) or the largest p·c (`best`). */
#ifndef TGR_NETWORK_DESIGN_H
#define TGR_NETWORK_DESIGN_H

#include "network/network.h"

/* What the rule maximises. */
double tgr_design_merit(tgr_rule rule, tgr_spectrum spectrum);

/* The common factor on all links that does best, and leaves no self-weight negative. */
double tgr_design_scale(tgr_rule rule, const tgr_weights *weights);

/* False if p is 0 whatever the weights, or is already 1 with Metropolis weights. */
bool tgr_design_can_help(const tgr_network *network, const tgr_weights *metropolis);

/* Fills in everything, given a zeroed `pull`. `max_degree` is read only if design can help. */
tgr_status tgr_weigh_by_design(const tgr_network *network, tgr_rule rule,
                               const tgr_weights *metropolis, const tgr_weights *max_degree,
                               tgr_weights *weights, tgr_error *error);

#endif
