/* What a run finds out about its model once it has ended. */
#ifndef TGR_SOLVER_ASSESSMENT_H
#define TGR_SOLVER_ASSESSMENT_H

#include "solver/largest_terms.h"

typedef struct {
    tgr_evaluation *test;
    tgr_largest_terms terms;
} tgr_assessment;

/* Scores a model on the test set, and ranks its coefficients. `user` is its parameters, in the
 * engine's layout. Collective. */
tgr_status tgr_assess(const tgr_assignment *job, const double *user, tgr_assessment *assessment,
                      tgr_error *error);
void tgr_assessment_release(tgr_assessment *assessment);

/* `*scores` stays NULL if `data` is, or if a prediction overflows, which must not cost the run its
 * model. Collective. */
tgr_status tgr_score_rows(const tgr_assignment *job, const double *user, tgr_data *data,
                          tgr_evaluation **scores, tgr_error *error);

/* Adds the test scores, the largest coefficients and the choice of a penalty to a run's summary. */
void tgr_describe_assessment(const tgr_assignment *job, const tgr_assessment *assessment,
                             json_t *summary);

#endif
