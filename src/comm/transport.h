/* What the core needs from a message-passing library. The MPI plug-in fills this table, so that
 * the core links no MPI, and so do a study's TLS links. Collectives are built on top. */
#ifndef TGR_COMM_TRANSPORT_H
#define TGR_COMM_TRANSPORT_H

#include "trackgrad/status.h"

typedef struct tgr_channel tgr_channel;

/* A message under way. */
typedef struct {
    uint64_t opaque[2];
} tgr_ticket;

typedef enum { TGR_PENDING, TGR_DELIVERED, TGR_LOST, TGR_WRONG_SIZE } tgr_delivery;

typedef struct {
    const char *version; /* TGR_VERSION, which must be the core's */

    /* Opens a private channel among the ranks of a communicator's Fortran `handle`, or among all
     * ranks if that is NULL. Returns NULL, or what went wrong. */
    const char *(*open)(const int *handle, tgr_channel **channel, int *rank, int *size);

    /* Unless `orderly`, it only releases memory, because the other ranks may never answer. */
    void (*close)(tgr_channel *channel, bool orderly);
    void (*abort)(tgr_channel *channel, int exit_status);

    /* Start a message, and return whether that worked. Messages between two ranks with the same
     * tag arrive in order. A ticket starts as zeros; a send without one is never waited for. */
    bool (*send)(tgr_channel *channel, int peer, int tag, const void *data, int bytes,
                 tgr_ticket *ticket);
    bool (*receive)(tgr_channel *channel, int peer, int tag, void *data, int bytes,
                    tgr_ticket *ticket);

    /* Lets all messages move, and says how one fares. Only a pending ticket stays valid. A message
     * of another length than was asked for gives TGR_WRONG_SIZE. */
    tgr_delivery (*test)(tgr_ticket *ticket);
    void (*cancel)(tgr_ticket *ticket);

    /* Only a study's links have this, and they have none of the other functions but the four
     * above. It sleeps until a message may have moved, and fails if the wait for `peer`, which has
     * lasted for `waited` seconds, must be given up. MPI is polled instead. */
    tgr_status (*wait)(tgr_channel *channel, int peer, double waited, tgr_error *error);

    /* A rank from which a message with this tag has come, or −1. */
    int (*probe)(tgr_channel *channel, int tag);

    /* Cuts a graph into `parts` of about equal size with few links between them. The same
     * input gives the same `part` of each node. Returns whether it could. */
    bool (*partition)(int32_t nodes, const size_t *first, const int32_t *neighbour, int parts,
                      int32_t *part);
} tgr_transport;

/* The name under which the plug-in exports its table. */
#define TGR_TRANSPORT_SYMBOL "tgr_mpi_transport"

/* Finds and loads the plug-in. It stays loaded, since MPI cannot be unloaded safely. */
tgr_status tgr_transport_load(const tgr_transport **transport, tgr_error *error);

#endif
