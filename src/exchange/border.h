/* What halo.c works out about a rank's border, and rows.c uses to exchange rows across it. */
#ifndef TGR_EXCHANGE_BORDER_H
#define TGR_EXCHANGE_BORDER_H

#include "comm/messages.h"
#include "exchange/halo.h"

/* A row that may cross between this rank and a peer. */
typedef struct {
    int peer;
    int32_t index;     /* local if the row leaves; among the ghosts if it arrives */
    size_t first_link; /* its links run from here to the next row's */
} tgr_crossing;

/* All the rows that cross in one direction, by peer and then by node, as both ends list them. */
typedef struct {
    size_t count;
    tgr_crossing *rows; /* count + 1 */
    size_t *links;      /* the places in a tgr_link_weights of the links that read each row */
    size_t active_count;
    tgr_crossing *active; /* the rows that cross in the current exchange */
    char *packed;
} tgr_flow;

struct tgr_halo_details {
    tgr_group *group;
    const tgr_mixing *mixing;
    tgr_flow out, in;
    bool fixed_rows_chosen; /* `active` is that of the mixing's own, fixed weights */

    tgr_row_format format;
    tgr_parcel *parcels; /* of the current exchange */
    int parcel_count;
    tgr_batch batch;
    double messages, bytes;
};

#endif
