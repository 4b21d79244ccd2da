/* A packet's header, to and from bytes. */
#include "comm/tls/packet.h"

#include <endian.h>
#include <string.h>

_Static_assert(sizeof(tgr_packet) == TGR_HEADER_BYTES, "the header has no padding");

/* To little-endian and back are the same change. */
static tgr_packet reorder(tgr_packet packet) {
    packet.tag = htole16(packet.tag);
    packet.length = htole32(packet.length);
    packet.session = htole64(packet.session);
    packet.received = htole64(packet.received);
    return packet;
}

void tgr_packet_write(tgr_packet packet, char header[TGR_HEADER_BYTES]) {
    packet = reorder(packet);
    memcpy(header, &packet, sizeof packet);
}

bool tgr_packet_read(const char header[TGR_HEADER_BYTES], tgr_packet *packet) {
    memcpy(packet, header, sizeof *packet);
    *packet = reorder(*packet);
    if (packet->length > TGR_MOST_PAYLOAD || packet->session > INT64_MAX)
        return false;
    switch (packet->kind) {
    case TGR_PACKET_HELLO:
        return packet->length > TGR_HELLO_FRONT;
    case TGR_PACKET_DATA:
        return packet->length > 0 && packet->flags <= (TGR_ENDS_MESSAGE | TGR_WANTS_RECEIPT);
    case TGR_PACKET_HEARTBEAT:
        return packet->length == 0;
    case TGR_PACKET_LAST_WORD:
        return packet->length <= TGR_MOST_LAST_WORD && packet->tag > TGR_STAYING &&
               packet->tag <= TGR_TERMS_DIFFER;
    default:
        return false;
    }
}
