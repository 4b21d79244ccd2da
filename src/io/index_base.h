/* Whether the indices of LIBSVM files count from 0 or from 1. */
#ifndef TGR_IO_INDEX_BASE_H
#define TGR_IO_INDEX_BASE_H

#include "data/build.h"

/* Renumbers the LIBSVM parts of a recipe to one base, which becomes their `least_index`: that of
 * the encoding that they are for, if it has one. Collective over the recipe's group, but a refusal
 * may come on some ranks only. */
tgr_status tgr_settle_index_base(const tgr_recipe *recipe, tgr_error *error);

#endif
