/* Dealing rows into folds, for cross-validation. */
#ifndef TGR_DATA_FOLDS_H
#define TGR_DATA_FOLDS_H

#include "data/data.h"

typedef struct {
    size_t folds;
    uint64_t seed;
    size_t first_site; /* the number of this process's first site among those of all ranks */
    size_t classes;    /* the targets to spread evenly are 0 to classes − 1; 0 for quantities */
} tgr_fold_rule;

/* Writes each row's fold. Every site deals its own rows, so the folds depend on neither the network
 * nor the ranks.
 *
 * Sums over a site's fold can be worked out by the other sites. So with private data, rows that a
 * fold would set apart in a group of fewer than `min_count` go to one fold of their site, and
 * `*gathered` says whether any did. A fold may then be empty. */
tgr_status tgr_deal_folds(const tgr_data *data, const tgr_fold_rule *rule, int32_t *fold,
                          bool *gathered, tgr_error *error);

#endif
