/* This process's part of the network, and the rows that cross its border. */
#ifndef TGR_EXCHANGE_HALO_H
#define TGR_EXCHANGE_HALO_H

#include "comm/collectives.h"
#include "exchange/compress.h"
#include "method/plan.h"
#include "network/mixing.h"

/* Nodes have a local index: first the interior ones, then those with a neighbour on another rank,
 * then (from `count` on) the ghosts, which are those neighbours. In one process, the local index
 * is the node's number. */
typedef struct {
    int32_t count, interior, ghosts;
    int32_t *node;                    /* count + ghosts: each local index's number in the network */
    int32_t *owner;                   /* per node of the network, its rank; NULL in one process */
    struct tgr_halo_details *details; /* private to this layer */
} tgr_halo;

/* Places the nodes on the ranks, evenly and so that few links cross; with as many nodes as ranks,
 * node i is on rank i. Every rank gets a node, so fewer nodes than ranks are refused, unless
 * `allow_idle`. Collective. */
tgr_status tgr_halo_new(const tgr_mixing *mixing, tgr_group *group, bool allow_idle,
                        tgr_halo **halo, tgr_error *error);
void tgr_halo_free(tgr_halo *halo);

/* One vector to exchange. Its rows lie in pages of 2^shift, and its ghosts end to end. */
typedef struct {
    char *const *pages;
    char *ghosts;
    tgr_wire wire;
} tgr_parcel;

typedef struct {
    size_t dimension;
    tgr_precision precision;
    int shift;
    int most_parcels;                 /* in one exchange */
    const tgr_compressor *compressor; /* or NULL */
} tgr_row_format;

/* Makes the buffers, so that the three calls below allocate nothing. */
tgr_status tgr_halo_prepare(tgr_halo *halo, const tgr_row_format *format, tgr_error *error);

/* Starts an exchange. A row goes once to each rank that has a link from it with a non-zero weight
 * in `weights`. Until the wait ends, the border rows must not change nor the ghosts be read. */
tgr_status tgr_halo_post(tgr_halo *halo, const tgr_parcel *parcels, int count,
                         const tgr_link_weights *weights, tgr_error *error);

/* Lets messages move. Call it between pieces of interior work. */
void tgr_halo_poll(tgr_halo *halo);

/* Ends the exchange. A neighbour that stays silent past the time limit is an error that names it.
 */
tgr_status tgr_halo_wait(tgr_halo *halo, tgr_error *error);

/* What this rank has sent in exchanges so far. */
void tgr_halo_traffic(const tgr_halo *halo, double *messages, double *bytes);

#endif
