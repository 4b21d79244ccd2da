/* Reading and writing the packets of one site's links. */
#include "comm/tls/protocol.h"

#include <string.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

tgr_status tgr_protocol_start(tgr_protocol *protocol, const tgr_roster *roster, int own,
                              tgr_error *error) {
    *protocol = (tgr_protocol){.roster = roster, .own = own, .held_up_by = TGR_NOBODY};
    if (getrandom(&protocol->process, sizeof protocol->process, 0) < 0)
        return tgr_fail(error, TGR_SYSTEM, "the system gives no random numbers");
    size_t length = json_dumpb(roster->terms, NULL, 0, JSON_COMPACT);
    if (length > TGR_MOST_PAYLOAD - TGR_HELLO_FRONT)
        return tgr_fail(error, TGR_INVALID, "the study is too large: its terms must fit in %d kB",
                        TGR_MOST_PAYLOAD >> 10);
    protocol->hello_bytes = TGR_HELLO_FRONT + length;
    protocol->peers = tgr_zeros((size_t)roster->count, sizeof *protocol->peers);
    if (!protocol->peers)
        return tgr_no_memory(error);
    for (int site = 0; site < roster->count; site++)
        protocol->peers[site].held_up_by = TGR_NOBODY;
    return TGR_OK;
}

void tgr_protocol_release(tgr_protocol *protocol) {
    for (int site = 0; protocol->peers && site < protocol->roster->count; site++) {
        tgr_protocol_hang_up(protocol, site);
        tgr_mailbox_clear(&protocol->peers[site].mailbox);
    }
    free(protocol->peers);
}

void tgr_protocol_hang_up(tgr_protocol *protocol, int site) {
    tgr_peer *peer = &protocol->peers[site];
    free(peer->talk.piece);
    free(peer->talk.hello);
    peer->talk = (tgr_conversation){0};
    peer->held_up_by = TGR_NOBODY;
}

static void empty_mailbox(tgr_peer *peer) {
    tgr_conversation *talk = &peer->talk;
    talk->spoiled |= (talk->writing && talk->out.packet.kind == TGR_PACKET_DATA) ||
                     (talk->in.done >= TGR_HEADER_BYTES && !talk->piece);
    tgr_mailbox_clear(&peer->mailbox);
}

void tgr_protocol_abandon(tgr_protocol *protocol, int site) {
    tgr_peer *peer = &protocol->peers[site];
    tgr_mailbox before = peer->mailbox;
    empty_mailbox(peer);
    peer->mailbox.received = before.received; /* the other site may still ask for these counts */
    peer->mailbox.confirmed = before.confirmed;
    peer->abandoned = true;
}

static void enter_session(tgr_protocol *protocol, uint64_t session) {
    if (session <= protocol->session)
        return;
    protocol->session = session;
    protocol->changes++;
    for (int site = 0; site < protocol->roster->count; site++) {
        tgr_peer *peer = &protocol->peers[site];
        empty_mailbox(peer);
        peer->abandoned = false;
        peer->talk.heartbeat_due = true;
    }
}

/* Text from another site ends up on a terminal. */
static void make_printable(char *text) {
    text[tgr_utf8_prefix(text, strlen(text))] = '\0';
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = '?';
}

static const char *term(const json_t *terms, const char *name) {
    const char *value = json_string_value(json_object_get(terms, name));
    return value ? value : "not given";
}

/* Returns whether the terms are this site's. If not, the difference is the peer's last word. */
static bool compare_terms(tgr_protocol *protocol, int site, const json_t *theirs) {
    const tgr_roster *roster = protocol->roster;
    const char *name = tgr_json_difference(roster->terms, theirs);
    if (!name)
        return true;
    tgr_last_word *word = &protocol->peers[site].word;
    word->parting = TGR_TERMS_DIFFER;
    tgr_format(word->reason, sizeof word->reason,
               "%s and %s differ in %.100s: it is %.250s at the first, and %.250s at the second",
               roster->names[protocol->own], roster->names[site], name, term(roster->terms, name),
               term(theirs, name));
    make_printable(word->reason);
    return false;
}

static bool take_hello(tgr_protocol *protocol, int site) {
    tgr_peer *peer = &protocol->peers[site];
    const tgr_passage *in = &peer->talk.in;
    json_t *terms =
        json_loadb(in->payload + TGR_HELLO_FRONT, in->packet.length - TGR_HELLO_FRONT, 0, NULL);
    bool readable = json_is_object(terms);
    peer->talk.refused = readable && !compare_terms(protocol, site, terms);
    json_decref(terms);
    protocol->changes++;
    if (!readable || peer->talk.refused || !tgr_are_linked(protocol->roster, protocol->own, site))
        return peer->talk.refused;

    uint64_t processes[2]; /* only ever compared, so their byte order does not matter */
    memcpy(processes, in->payload, sizeof processes);
    enter_session(protocol, in->packet.session);
    if (processes[0] != peer->process || peer->word.parting == TGR_TERMS_DIFFER)
        peer->word.parting = TGR_STAYING;
    if (processes[0] != peer->process && (peer->mailbox.received || peer->mailbox.confirmed))
        enter_session(protocol, protocol->session + 1);
    peer->process = processes[0];
    peer->talk.greeted = true;
    bool goes_on = processes[1] == protocol->process && in->packet.session == protocol->session;
    return peer->abandoned || tgr_mailbox_rewind(&peer->mailbox, goes_on ? in->packet.received : 0);
}

static bool is_current(const tgr_protocol *protocol, const tgr_peer *peer) {
    return peer->talk.in.packet.session == protocol->session && !peer->abandoned;
}

/* Acts on a header, and finds room for its payload. */
static bool take_header(tgr_protocol *protocol, tgr_peer *peer) {
    tgr_conversation *talk = &peer->talk;
    tgr_packet *packet = &talk->in.packet;
    if (!tgr_packet_read(talk->in.header, packet) || talk->refused ||
        (packet->kind == TGR_PACKET_HELLO) == talk->greeted)
        return false;
    if (talk->greeted) {
        talk->in.done = 0; /* this packet is of the new session, and need not be cut short */
        enter_session(protocol, packet->session);
        talk->in.done = TGR_HEADER_BYTES;
    }
    if (talk->greeted && is_current(protocol, peer)) {
        protocol->changes += packet->received != peer->mailbox.confirmed;
        if (!tgr_mailbox_confirm(&peer->mailbox, packet->received))
            return false;
    }
    if (packet->kind == TGR_PACKET_DATA && is_current(protocol, peer)) {
        talk->in.payload = tgr_mailbox_place(&peer->mailbox, packet, &talk->piece);
        return talk->in.payload && peer->mailbox.early_bytes / 2 < TGR_MOST_EARLY_BYTES;
    }
    talk->piece = malloc(sizeof *talk->piece + packet->length);
    talk->in.payload = talk->piece ? talk->piece->copy : NULL;
    return talk->piece;
}

static bool take_payload(tgr_protocol *protocol, int site) {
    tgr_peer *peer = &protocol->peers[site];
    tgr_conversation *talk = &peer->talk;
    const tgr_packet *packet = &talk->in.packet;
    if (packet->kind == TGR_PACKET_HELLO)
        return take_hello(protocol, site);
    if (packet->kind == TGR_PACKET_HEARTBEAT) {
        peer->held_up_by = packet->tag - 1;
        return packet->tag <= protocol->roster->count;
    }
    if (packet->kind == TGR_PACKET_LAST_WORD) {
        peer->word = (tgr_last_word){.parting = packet->tag};
        memcpy(peer->word.reason, talk->in.payload, packet->length);
        make_printable(peer->word.reason);
        protocol->changes++;
    } else if (is_current(protocol, peer)) {
        tgr_mailbox_accept(&peer->mailbox, packet, talk->piece);
        talk->piece = NULL;
        talk->heartbeat_due |= (packet->flags & TGR_WANTS_RECEIPT) != 0;
        protocol->changes += packet->flags & TGR_ENDS_MESSAGE;
    }
    return true;
}

/* The rest of the header, or else of the payload. */
static size_t next_stretch(tgr_passage *passage, char **start) {
    if (passage->done < TGR_HEADER_BYTES) {
        *start = passage->header + passage->done;
        return TGR_HEADER_BYTES - passage->done;
    }
    *start = passage->payload + (passage->done - TGR_HEADER_BYTES);
    return TGR_HEADER_BYTES + passage->packet.length - passage->done;
}

static bool is_through(const tgr_passage *passage) {
    return passage->done == TGR_HEADER_BYTES + (size_t)passage->packet.length;
}

size_t tgr_protocol_room(tgr_protocol *protocol, int site, char **to) {
    tgr_peer *peer = &protocol->peers[site];
    bool ahead = peer->mailbox.early_bytes > TGR_MOST_EARLY_BYTES && !peer->mailbox.posted;
    return ahead || peer->talk.spoiled ? 0 : next_stretch(&peer->talk.in, to);
}

bool tgr_protocol_took(tgr_protocol *protocol, int site, size_t bytes) {
    tgr_conversation *talk = &protocol->peers[site].talk;
    talk->in.done += bytes;
    if (talk->in.done == TGR_HEADER_BYTES && !take_header(protocol, &protocol->peers[site]))
        return false;
    if (!is_through(&talk->in))
        return true;
    bool valid = take_payload(protocol, site);
    free(talk->piece);
    talk->piece = NULL;
    talk->in.done = 0;
    return valid;
}

static char *write_hello(tgr_protocol *protocol, int site) {
    char *hello = malloc(protocol->hello_bytes);
    if (!hello)
        return NULL;
    memcpy(hello, (uint64_t[]){protocol->process, protocol->peers[site].process}, TGR_HELLO_FRONT);
    json_dumpb(protocol->roster->terms, hello + TGR_HELLO_FRONT,
               protocol->hello_bytes - TGR_HELLO_FRONT, JSON_COMPACT);
    return hello;
}

/* Returns whether there is a packet to write. The last word follows all the data. */
static bool choose_packet(tgr_protocol *protocol, int site) {
    tgr_peer *peer = &protocol->peers[site];
    tgr_conversation *talk = &peer->talk;
    const tgr_piece *piece = peer->mailbox.unwritten;
    tgr_passage out = {0};
    if (!talk->hello) {
        if (!(out.payload = talk->hello = write_hello(protocol, site)))
            return false;
        out.packet =
            (tgr_packet){.kind = TGR_PACKET_HELLO, .length = (uint32_t)protocol->hello_bytes};
    } else if (talk->greeted && piece) {
        out.packet = piece->packet;
        out.payload = (char *)piece->payload;
    } else if (talk->greeted && protocol->word.parting != TGR_STAYING && !talk->word_sent) {
        talk->word_sent = true;
        out.packet = (tgr_packet){.kind = TGR_PACKET_LAST_WORD,
                                  .tag = (uint16_t)protocol->word.parting,
                                  .length = (uint32_t)strlen(protocol->word.reason)};
        out.payload = protocol->word.reason;
    } else if (talk->greeted && talk->heartbeat_due) {
        out.packet =
            (tgr_packet){.kind = TGR_PACKET_HEARTBEAT, .tag = (uint16_t)(protocol->held_up_by + 1)};
    } else {
        return false;
    }
    talk->heartbeat_due = false; /* any packet carries the session and the receipt */
    out.packet.session = protocol->session;
    out.packet.received = peer->mailbox.received;
    tgr_packet_write(out.packet, out.header);
    talk->out = out;
    return true;
}

size_t tgr_protocol_output(tgr_protocol *protocol, int site, const char **from) {
    tgr_conversation *talk = &protocol->peers[site].talk;
    if (talk->spoiled || !(talk->writing = talk->writing || choose_packet(protocol, site)))
        return 0;
    return next_stretch(&talk->out, (char **)from);
}

void tgr_protocol_gave(tgr_protocol *protocol, int site, size_t bytes) {
    tgr_peer *peer = &protocol->peers[site];
    peer->talk.out.done += bytes;
    peer->talk.writing = !is_through(&peer->talk.out);
    if (!peer->talk.writing && peer->talk.out.packet.kind == TGR_PACKET_DATA)
        tgr_mailbox_wrote(&peer->mailbox);
}

bool tgr_protocol_is_over(const tgr_protocol *protocol, int site) {
    const tgr_peer *peer = &protocol->peers[site];
    const tgr_conversation *talk = &peer->talk;
    return talk->hello && !talk->writing &&
           (talk->refused || (talk->word_sent && peer->word.parting != TGR_STAYING));
}
