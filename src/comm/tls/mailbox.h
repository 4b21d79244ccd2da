/* The messages under way between this site and one other, in one session. A packet is kept until
 * the other site confirms it, so that a new connection can go on where the last one broke. */
#ifndef TGR_COMM_TLS_MAILBOX_H
#define TGR_COMM_TLS_MAILBOX_H

#include "comm/tls/packet.h"
#include "comm/transport.h"

/* A message up to this size is copied, so that its sender need not wait for a receipt. */
enum { TGR_MOST_COPIED = 1 << 20 };

/* A send or receive that the solver waits for. It belongs to the solver's ticket. */
typedef struct tgr_transfer {
    struct tgr_transfer *next; /* among the posted receives */
    int peer, tag;
    char *data;
    size_t bytes, filled;
    tgr_delivery state;
} tgr_transfer;

/* A data packet in a queue. */
typedef struct tgr_piece {
    struct tgr_piece *next;
    tgr_packet packet;
    const char *payload;  /* `copy`, or the sender's own memory */
    tgr_transfer *closes; /* the send that is complete once this piece is confirmed */
    char copy[];
} tgr_piece;

typedef struct {
    tgr_piece *first, *last;
} tgr_queue;

/* Starts as zeros. */
typedef struct {
    tgr_queue unconfirmed;
    tgr_piece *unwritten;                      /* the next of them for this connection */
    uint64_t confirmed, written, most_written; /* counts of data packets */

    uint64_t received;
    tgr_transfer *posted;
    tgr_queue early; /* packets that came before their receive was posted */
    size_t early_bytes;
    tgr_piece *spare; /* of the largest size: fresh memory costs more than decrypting into it */
} tgr_mailbox;

/* Queues a message. It is copied if `transfer` is NULL. Returns false for want of memory. */
bool tgr_mailbox_send(tgr_mailbox *box, int tag, const char *data, size_t bytes,
                      tgr_transfer *transfer);

/* Notes that the next unwritten packet has gone out. */
void tgr_mailbox_wrote(tgr_mailbox *box);

/* The other site has had `count` packets. Both return false if that cannot be true. The second is
 * for a new connection, which writes again all that follows. */
bool tgr_mailbox_confirm(tgr_mailbox *box, uint64_t count);
bool tgr_mailbox_rewind(tgr_mailbox *box, uint64_t count);

void tgr_mailbox_post(tgr_mailbox *box, tgr_transfer *receive);

/* Where a data packet's payload should go: straight into a posted receive, or else into a new
 * `*piece`. NULL for want of memory. */
char *tgr_mailbox_place(tgr_mailbox *box, const tgr_packet *packet, tgr_piece **piece);

/* That payload is complete. Takes over `piece`, which may be NULL. */
void tgr_mailbox_accept(tgr_mailbox *box, const tgr_packet *packet, tgr_piece *piece);

/* Drops everything, and marks the transfers as lost. */
void tgr_mailbox_clear(tgr_mailbox *box);

#endif
