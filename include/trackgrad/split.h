/* Sharing out rows that the caller keeps, by the rules of the option `split`. */
#ifndef TRACKGRAD_SPLIT_H
#define TRACKGRAD_SPLIT_H

#include "trackgrad/options.h"

/* Gives each of `rows` rows to one of `nodes` nodes, as a run with the options `split` and `seed`
 * would, and writes the nodes to `owner`. No node stays empty. A label is the index of a class,
 * below `classes`, or any finite number if `classes` is 0. The rules iid and contiguous take NULL
 * for `labels`. */
TGR_API tgr_status tgr_split_labels(const double *labels, size_t rows, size_t classes,
                                    int32_t nodes, const tgr_options *options, int32_t *owner,
                                    tgr_error *error);

#endif
