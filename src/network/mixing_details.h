/* The side of tgr_mixing that the engine does not need: how its weights came about. */
#ifndef TGR_NETWORK_MIXING_DETAILS_H
#define TGR_NETWORK_MIXING_DETAILS_H

#include "base/notes.h"
#include "network/mixing.h"
#include "network/network.h"

typedef struct tgr_mixing_details {
    tgr_network *network;
    const tgr_weights *base; /* the rule's weights, before scaling and faults */
    double scale;
    char rule[48];
    tgr_spectrum spectrum;

    uint64_t seed;
    double drop, absent;

    /* The network's own, or made here: a complete graph has lists only when it has faults. */
    tgr_graph graph;
    const uint32_t *reverse;

    tgr_link_weights now; /* the iteration that was last asked for */
    uint64_t *draws;      /* per node, room to draw a matching */

    void *owned[12]; /* all that was allocated for the above */
    int owned_count;
} tgr_mixing_details;

/* tgr_mixing_new for any network, be it fit for training or not. `options` may be NULL. */
tgr_status tgr_mixing_describe(tgr_network *network, const tgr_options *options, tgr_notes *notes,
                               tgr_mixing **mixing, tgr_error *error);

/* Sets push_sum from push, so that each node keeps what it does not send. */
void tgr_balance_push(const tgr_mixing_details *details, const tgr_link_weights *weights);

#endif
