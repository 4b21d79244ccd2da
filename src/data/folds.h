/* Dealing rows into folds, for cross-validation. */
#ifndef TGR_DATA_FOLDS_H
#define TGR_DATA_FOLDS_H

#include "comm/collectives.h"
#include "data/data.h"

typedef struct {
    size_t folds;
    uint64_t seed;
    size_t first_site; /* the number of this process's first site among those of all ranks */
    size_t classes;    /* to spread evenly; 0 for quantities. Counts are two: 0, and more */
} tgr_fold_rule;

/* Writes each row's fold. Every site deals its own rows, so the folds depend on neither the network
 * nor the ranks.
 *
 * Sums over a site's fold can be worked out by the other sites. So with private data, rows that a
 * fold would set apart in a group of fewer than `min_count` go to one fold of their site, and
 * `*gathered` says whether any did. A fold may then be empty. */
tgr_status tgr_deal_folds(const tgr_data *data, const tgr_fold_rule *rule, int32_t *fold,
                          bool *gathered, tgr_error *error);

enum { TGR_NEVER_HELD_OUT = -1 };

/* A class that lies in a single fold would have no finite intercept while that fold is held out,
 * and its loss would drown all others. This takes such rows out of the folds, judging each site by
 * itself if `by_site`. Private data loses all of that site's rows in the fold, so that no smaller
 * group arises. `group` is NULL unless the data is per rank. Collective. */
tgr_status tgr_keep_lone_classes(const tgr_data *data, const tgr_fold_rule *rule, bool by_site,
                                 tgr_group *group, int32_t *fold, tgr_error *error);

#endif
