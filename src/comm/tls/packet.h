/* What travels inside TLS: packets, each a header of 24 bytes and then a payload. */
#ifndef TGR_COMM_TLS_PACKET_H
#define TGR_COMM_TLS_PACKET_H

#include "trackgrad/status.h"

enum { TGR_HEADER_BYTES = 24, TGR_MOST_PAYLOAD = 256 << 10, TGR_MOST_LAST_WORD = 900 };

typedef enum {
    /* The first packet: the sender's process, the receiver's as the sender last knew it, and the
     * terms as JSON. Its layout must never change, so that any two versions can name each other. */
    TGR_PACKET_HELLO = 1,
    TGR_PACKET_DATA,      /* a piece of a message, with the message's tag */
    TGR_PACKET_HEARTBEAT, /* empty; the tag is the site that holds the sender up, plus 1, or 0 */
    TGR_PACKET_LAST_WORD /* the sender is leaving; the tag is a tgr_parting, the payload says why */
} tgr_packet_kind;

enum { TGR_ENDS_MESSAGE = 1, TGR_WANTS_RECEIPT = 2 };
enum { TGR_HELLO_FRONT = 2 * sizeof(uint64_t) };

typedef enum {
    TGR_STAYING,
    TGR_ALL_FINISHED, /* every site has its result */
    TGR_ONE_FAILED,
    TGR_TERMS_DIFFER
} tgr_parting;

/* On the wire: these fields in this order, little-endian. */
typedef struct {
    uint8_t kind, flags;
    uint16_t tag;
    uint32_t length;   /* of the payload */
    uint64_t session;  /* the sender's */
    uint64_t received; /* the data packets of that session which the sender has had on this link */
} tgr_packet;

void tgr_packet_write(tgr_packet packet, char header[TGR_HEADER_BYTES]);

/* Returns whether the header is one that a site could have written. */
bool tgr_packet_read(const char header[TGR_HEADER_BYTES], tgr_packet *packet);

#endif
