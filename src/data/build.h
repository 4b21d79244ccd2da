/* From parts to a data set: one path for files and arrays, in one process or on many ranks. */
#ifndef TGR_DATA_BUILD_H
#define TGR_DATA_BUILD_H

#include "comm/collectives.h"
#include "data/data.h"
#include "data/part.h"

typedef struct {
    tgr_part *parts; /* this process's own; building uses up their rows */
    size_t count;
    const tgr_options *options;
    tgr_group *group;         /* NULL unless each rank has parts of its own */
    const tgr_encoding *like; /* NULL to infer an encoding */
    bool need_labels;
    bool rank_mark; /* the paths hold {rank}, though there may be only one */
} tgr_recipe;

/* Whether the option `min-count` protects the rows. */
bool tgr_is_private(const tgr_recipe *recipe);

/* Collective over the recipe's group, like every failure in it. */
tgr_status tgr_data_build(const tgr_recipe *recipe, tgr_data **data, tgr_error *error);

/* Releases `count` parts and frees their array. */
void tgr_parts_free(tgr_part *parts, size_t count);

#endif
