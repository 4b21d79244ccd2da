/* Which features each local node's rows use, in a sparse table. A node's sum over its rows is 0 at
 * all others, so it is kept packed, and adding up the nodes costs no more than their entries. */
#ifndef TGR_RISK_SUPPORT_H
#define TGR_RISK_SUPPORT_H

#include "risk/risk.h"

/* Features that equally many nodes use, and that are added up together. */
typedef struct {
    size_t users, count;
    const int32_t *features;
    const size_t *places; /* count × users */
} tgr_feature_batch;

typedef struct {
    size_t *first;    /* per node, its first place; then the number of places */
    int32_t *feature; /* per place */
    tgr_feature_batch *batches;
    size_t batch_count, batch_capacity;
    size_t most_terms; /* count × users of any batch */
    int32_t *order;    /* what the batches point into */
    size_t *places;
} tgr_support;

/* Leaves `first` NULL if the nodes use so many of the features that packing would not pay. Returns
 * false if memory is short. Release it in any case. */
bool tgr_support_init(tgr_support *support, const tgr_risk *risk);
void tgr_support_release(tgr_support *support);

/* Moves a node's `width` entries for each of its features from `sum`, which is left as zeros, to
 * their places in `packed`. */
void tgr_pack_sum(const tgr_support *support, int32_t node, size_t width, double *sum,
                  double *packed);

/* The doubles of scratch that the next call needs. */
size_t tgr_batch_scratch(const tgr_support *support, size_t width);

/* Adds up the packed sums for a batch's features, into `values` or if that is NULL into `bins`.
 * The bits are those that the unpacked sums would give. */
void tgr_add_packed_sums(const tgr_feature_batch *batch, const tgr_kernels *f64, size_t width,
                         const double *packed, double *scratch, double *values, tgr_binned *bins);

#endif
