/* What to tell the user about how a run ended. */
#ifndef TGR_SOLVER_ADVICE_H
#define TGR_SOLVER_ADVICE_H

#include "solver/run.h"

/* Sets the ending's advice, if there is any to give. */
void tgr_advise(tgr_run *run);

/* The names of the features whose weights grow without bound, as a new JSON array. */
json_t *tgr_separating_features(const tgr_run *run);

#endif
