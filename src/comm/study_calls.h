/* Sums, unions, maxima and gathers as rounds of a study. collectives.h says what each does. */
#ifndef TGR_COMM_STUDY_CALLS_H
#define TGR_COMM_STUDY_CALLS_H

#include "comm/fixed_point.h"
#include "comm/round.h"

/* Masked. The exact sum is rounded once. `likely` is the format that is tried first. */
tgr_status tgr_masked_sum(tgr_group *group, tgr_fixed_format likely, double *values, size_t count,
                          tgr_error *error);

/* One sum may wait for the next. If one is waiting already, the two go at once. */
tgr_status tgr_let_sum_wait(tgr_group *group, double *values, size_t count, tgr_error *error);
tgr_status tgr_masked_sum_with_waiting(tgr_group *group, double *values, size_t count,
                                       tgr_error *error);

tgr_status tgr_masked_sum_of_counts(tgr_group *group, double *counts, size_t length,
                                    tgr_error *error);

/* Masked. It does not tell how many sites have a bit. */
tgr_status tgr_masked_union(tgr_group *group, uint64_t *bits, size_t count, tgr_error *error);

/* Open. */
tgr_status tgr_open_max(tgr_group *group, double *values, size_t count, tgr_error *error);
tgr_status tgr_open_broadcast(tgr_group *group, void *data, size_t bytes, tgr_error *error);
tgr_status tgr_open_gather(tgr_group *group, const void *mine, size_t bytes, char **all,
                           size_t **offsets, tgr_error *error);

#endif
