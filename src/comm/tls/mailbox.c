/* Cutting messages into packets, and matching packets with receives. */
#include "comm/tls/mailbox.h"

#include <string.h>

#include "base/memory.h"

static void append(tgr_queue *queue, tgr_piece *piece) {
    piece->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = piece;
    queue->last = piece;
}

/* Frees a piece that is done with, and returns the next. */
static tgr_piece *retire(tgr_piece *piece, tgr_delivery how) {
    tgr_piece *next = piece->next;
    if (piece->closes)
        piece->closes->state = how;
    free(piece);
    return next;
}

bool tgr_mailbox_send(tgr_mailbox *box, int tag, const char *data, size_t bytes,
                      tgr_transfer *transfer) {
    for (size_t done = 0; done < bytes; done += TGR_MOST_PAYLOAD) {
        size_t length = TGR_MIN(bytes - done, (size_t)TGR_MOST_PAYLOAD);
        tgr_piece *piece = malloc(sizeof *piece + (transfer ? 0 : length));
        if (!piece)
            return false;
        bool last = done + length == bytes;
        *piece = (tgr_piece){
            .packet = {.kind = TGR_PACKET_DATA, .tag = (uint16_t)tag, .length = (uint32_t)length},
            .closes = last ? transfer : NULL};
        if (last)
            piece->packet.flags = TGR_ENDS_MESSAGE | (transfer ? TGR_WANTS_RECEIPT : 0);
        piece->payload = transfer ? data + done : memcpy(piece->copy, data + done, length);
        append(&box->unconfirmed, piece);
        if (!box->unwritten)
            box->unwritten = piece;
    }
    return true;
}

void tgr_mailbox_wrote(tgr_mailbox *box) {
    box->unwritten = box->unwritten->next;
    box->written++;
    box->most_written = TGR_MAX(box->most_written, box->written);
}

bool tgr_mailbox_confirm(tgr_mailbox *box, uint64_t count) {
    if (count < box->confirmed || count > box->written)
        return false;
    for (; box->confirmed < count; box->confirmed++)
        box->unconfirmed.first = retire(box->unconfirmed.first, TGR_DELIVERED);
    return true;
}

bool tgr_mailbox_rewind(tgr_mailbox *box, uint64_t count) {
    box->written = box->most_written;
    bool possible = tgr_mailbox_confirm(box, count);
    box->written = box->confirmed;
    box->unwritten = box->unconfirmed.first;
    return possible;
}

/* The place in the list of the oldest receive with this tag, or else its end. */
static tgr_transfer **find_posted(tgr_mailbox *box, int tag) {
    tgr_transfer **at = &box->posted;
    while (*at && (*at)->tag != tag)
        at = &(*at)->next;
    return at;
}

static bool fits(const tgr_transfer *receive, const tgr_packet *packet) {
    size_t room = receive->bytes - receive->filled;
    return packet->flags & TGR_ENDS_MESSAGE ? packet->length == room : packet->length < room;
}

/* Counts a packet towards a receive. Its payload is in `piece`, or else in place already. */
static void fill(tgr_mailbox *box, tgr_transfer *receive, const tgr_packet *packet,
                 tgr_piece *piece) {
    if (fits(receive, packet)) {
        if (piece)
            memcpy(receive->data + receive->filled, piece->copy, packet->length);
        receive->filled += packet->length;
        receive->state = receive->filled == receive->bytes ? TGR_DELIVERED : TGR_PENDING;
    } else {
        receive->state = TGR_WRONG_SIZE;
    }
    if (piece && packet->length == TGR_MOST_PAYLOAD) {
        piece->next = box->spare;
        box->spare = piece;
    } else {
        free(piece);
    }
}

void tgr_mailbox_post(tgr_mailbox *box, tgr_transfer *receive) {
    tgr_piece **at = &box->early.first, *before = NULL;
    while (*at && receive->state == TGR_PENDING) {
        tgr_piece *piece = *at;
        if (piece->packet.tag != receive->tag) {
            before = piece;
            at = &piece->next;
            continue;
        }
        if (!(*at = piece->next))
            box->early.last = before;
        box->early_bytes -= sizeof *piece + piece->packet.length;
        fill(box, receive, &piece->packet, piece);
    }
    if (receive->state == TGR_PENDING)
        *find_posted(box, -1) = receive;
}

char *tgr_mailbox_place(tgr_mailbox *box, const tgr_packet *packet, tgr_piece **piece) {
    tgr_transfer *receive = *find_posted(box, packet->tag);
    *piece = NULL;
    if (receive && fits(receive, packet))
        return receive->data + receive->filled;
    if (box->spare && packet->length == TGR_MOST_PAYLOAD) {
        *piece = box->spare;
        box->spare = box->spare->next;
    } else if (!(*piece = malloc(sizeof **piece + packet->length))) {
        return NULL;
    }
    **piece = (tgr_piece){.packet = *packet};
    return (*piece)->copy;
}

void tgr_mailbox_accept(tgr_mailbox *box, const tgr_packet *packet, tgr_piece *piece) {
    tgr_transfer **at = find_posted(box, packet->tag), *receive = *at;
    box->received++;
    if (!receive) {
        box->early_bytes += sizeof *piece + packet->length;
        append(&box->early, piece);
        return;
    }
    fill(box, receive, packet, piece);
    if (receive->state != TGR_PENDING)
        *at = receive->next;
}

void tgr_mailbox_clear(tgr_mailbox *box) {
    tgr_piece *lists[] = {box->unconfirmed.first, box->early.first, box->spare};
    for (size_t k = 0; k < TGR_LENGTH(lists); k++)
        while (lists[k])
            lists[k] = retire(lists[k], TGR_LOST);
    for (tgr_transfer *receive = box->posted; receive; receive = receive->next)
        receive->state = TGR_LOST;
    *box = (tgr_mailbox){0};
}
