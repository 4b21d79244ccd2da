/* A data set, encoded as numbers and ready to train on. It never changes once it is made. */
#ifndef TGR_DATA_DATA_H
#define TGR_DATA_DATA_H

#include <jansson.h>
#include <stdatomic.h>

#include "base/paths.h"
#include "data/table.h"
#include "trackgrad/data.h"

typedef struct {
    char *name;
    double filled_cells; /* NaN if they are fewer than min_count, but not none */
} tgr_site_facts;

struct tgr_data {
    tgr_table table;
    double *target; /* per row: the class's index, or the value; NULL if there are no labels */
    size_t classes; /* in the sorted class list of all ranks; 0 for regression */
    tgr_encoding *encoding;

    /* Per row, or NULL. Weights and exposures are above 0. A time is that of the event if the
     * target is 1, and of the censoring if it is 0. */
    double *weight, *exposure, *time;

    /* Natural sites, one node each: several files, or the values of a column. With data per rank
     * these are this rank's own, numbered from 0, and a rank with one file has none. A test set
     * has them if it has the training data's column of sites. */
    size_t sites;               /* 0 if there are none */
    int32_t *site;              /* per row */
    tgr_site_facts *site_facts; /* tgr_site_count of them */

    bool per_rank;         /* each rank of the group holds rows of its own */
    size_t total_rows;     /* over all ranks */
    size_t min_count;      /* the fewest rows that a result may describe; 1 unless it is private */
    struct tgr_data *test; /* a test set that came with the data, or NULL */
    json_t *description;   /* what was read and inferred, as tgr_data_describe gives it */
    tgr_paths files;       /* that this process read it from */
    atomic_int references;
};

/* In this process. Rows without sites count as one site. */
static inline size_t tgr_site_count(const tgr_data *data) {
    return data->sites ? data->sites : 1;
}

/* One more owner, who calls tgr_data_free. Returns `data`. */
tgr_data *tgr_data_retain(tgr_data *data);

/* A hash of this process's rows, targets, extras and sites, to notice changed data. It takes the
 * features as they are in that precision. */
uint64_t tgr_data_fingerprint(const tgr_data *data, tgr_precision precision);

#endif
