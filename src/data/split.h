/* Sharing rows out among nodes. */
#ifndef TGR_DATA_SPLIT_H
#define TGR_DATA_SPLIT_H

#include "base/random.h"
#include "data/data.h"

/* Node i holds row[first[i]] to row[first[i + 1] − 1], in ascending order. None is empty. */
typedef struct {
    size_t *first, *row;
} tgr_shards;

/* `rule` is the option `split`, or NULL for the default: the data's sites, otherwise iid. */
tgr_status tgr_split(const tgr_data *data, const char *rule, int32_t nodes, uint64_t seed,
                     tgr_shards *shards, tgr_error *error);
void tgr_shards_release(tgr_shards *shards);

/* tgr_site_count shards. Those of a test set may be empty. */
tgr_status tgr_split_by_site(const tgr_data *data, tgr_shards *shards, tgr_error *error);

void tgr_shuffle(size_t *items, size_t count, tgr_random *random);

#endif
