/* How long the runs of a comparison may be, where the user has not said. */
#ifndef TGR_COMPARE_BUDGET_H
#define TGR_COMPARE_BUDGET_H

#include "compare/grid.h"

/* Learns which methods reach the optimum, by a small trial of those that do not say so. */
tgr_status tgr_find_exact_methods(tgr_comparison *comparison, tgr_error *error);

/* A method that stops short of the optimum never meets the default tolerance. Unless the user sets
 * a limit, its runs are followers: they come last, and get as many iterations as the longest run of
 * an exact method took. */
bool tgr_follows_exact_runs(const tgr_comparison *comparison, size_t run);
void tgr_set_followers_budget(tgr_comparison *comparison);

/* The iterations for a run that has that tolerance, or 0 to leave them as they are. */
int64_t tgr_budget_of(const tgr_comparison *comparison, size_t run, double tolerance);

/* Tells the user of each budget that cut a run short. */
void tgr_note_budgets(tgr_comparison *comparison);

#endif
