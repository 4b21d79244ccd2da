/* The claims that `reproduce` tests. Each file beside this one that starts with `claims_` holds a
 * few. */
#ifndef TGR_EXPERIMENTS_CLAIMS_H
#define TGR_EXPERIMENTS_CLAIMS_H

#include "experiments/experiment.h"

extern const tgr_claim tgr_heterogeneity, tgr_speed_up, tgr_floor_p, tgr_floor_c;
extern const tgr_claim tgr_contraction, tgr_rate_p, tgr_rate_pc, tgr_consensus, tgr_d2_limit;
extern const tgr_claim tgr_sublinear;
extern const tgr_claim tgr_paper_p, tgr_paper_c;

#endif
