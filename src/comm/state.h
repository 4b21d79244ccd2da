/* What a group holds. For this layer and the exchange layer only. */
#ifndef TGR_COMM_STATE_H
#define TGR_COMM_STATE_H

#include "comm/transport.h"
#include "trackgrad/group.h"

/* Calls of different kinds never take each other's messages, even if the ranks are out of step. */
typedef enum {
    TGR_TAG_REDUCE,
    TGR_TAG_BROADCAST,
    TGR_TAG_GATHER,
    TGR_TAG_ALLGATHER,
    TGR_TAG_AGREE,
    TGR_TAG_LEAVE,
    TGR_TAG_ROWS,
    TGR_TAG_FILE,
    TGR_TAG_NOTICE
} tgr_tag;

/* Messages that are waited for together. Start from zeros, and free `messages`. */
typedef struct {
    struct tgr_message {
        tgr_ticket ticket;
        int peer;
        tgr_tag tag;
        bool incoming;
        tgr_delivery state;
    } * messages;
    size_t count, delivered, capacity;
    bool out_of_memory;
} tgr_batch;

/* What a rank tells others when a wait lasts, and in a liveness check. */
typedef struct {
    enum { TGR_NO_NOTICE, TGR_WAITING, TGR_ALIVE } kind;
    int awaited;       /* the rank that it is waiting for */
    double waited;     /* for this many seconds */
    uint64_t call;     /* in this call */
    tgr_tag tag;       /* of this kind */
    tgr_error failure; /* its own, if it has one */
} tgr_notice;

enum { TGR_HOST_BYTES = 72, TGR_SCRATCH_BYTES = 1 << 20 };

struct tgr_group {
    const tgr_transport *transport;
    tgr_channel *channel;
    int rank, size, cores;
    bool crowded; /* its host has more ranks than cores */
    char (*hosts)[TGR_HOST_BYTES];
    double timeout;
    tgr_batch batch; /* of the collective call under way */
    void *scratch;
    struct tgr_rounds *rounds; /* NULL unless the ranks are the sites of a study */

    uint64_t call;         /* counts the calls that all ranks make: collectives and exchanges */
    uint64_t agreement;    /* the last of them that was tgr_group_agree */
    tgr_notice *notices;   /* the last one from each rank */
    tgr_error own_failure; /* this rank's own failure, while it is in tgr_group_agree */
    tgr_error failure;     /* why the group is broken */
    bool withheld; /* the others got only the start of the last failure, which was its own */
    int reporter;
};

#endif
