/* What a run says of a linear model's coefficients without the option `inference`. */
#ifndef TGR_SOLVER_LARGEST_TERMS_H
#define TGR_SOLVER_LARGEST_TERMS_H

#include "solver/assignment.h"

typedef struct {
    tgr_ranked_term at[TGR_MOST_RANKED_TERMS];
    json_t *names[TGR_MOST_RANKED_TERMS]; /* that the terms point to */
    size_t count;
} tgr_largest_terms;

/* Ranks the user's parameters, and adds a note if the default penalty shrinks some of them severely
 * because of their units. It makes no collective call. Returns false if memory is short. */
bool tgr_rank_terms(const tgr_assignment *job, const double *user, tgr_largest_terms *terms);
void tgr_largest_terms_release(tgr_largest_terms *terms);

#endif
