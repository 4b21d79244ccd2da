/* What makes a run the same run: on every rank, and across a resume. */
#ifndef TGR_SOLVER_IDENTITY_H
#define TGR_SOLVER_IDENTITY_H

#include <jansson.h>

#include "comm/collectives.h"
#include "solver/assignment.h"

/* A new object with the options that differ from their defaults and shape the iterates, and with
 * `all`, those too that ranks must share but a resume may change. */
json_t *tgr_option_identity(const tgr_options *options, bool all);

/* Adds a hash, as text. */
void tgr_identify(json_t *identity, const char *name, uint64_t hash);

/* Refuses, naming the rank and the setting, unless all ranks have the same object. Collective. */
tgr_status tgr_ranks_match(tgr_group *group, const json_t *identity, tgr_error *error);

/* Makes the identity of an assembled run: its options, and hashes of its method, its network and
 * the `given` data, which may be NULL. Refuses ranks that differ in it. The caller releases `*made`
 * even after a failure. Collective. */
tgr_status tgr_identify_run(const tgr_assignment *job, const tgr_data *given, json_t **made,
                            tgr_error *error);

#endif
