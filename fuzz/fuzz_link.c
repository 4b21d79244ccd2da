/* Fuzzes what a site makes of the bytes that a neighbour sends inside TLS, while it has messages of
 * its own under way. The first byte sets the size of each read. After a break of the protocol, the
 * rest arrives on a new connection. */
#include "comm/tls/protocol.h"
#include "fuzz.h"

enum { NEIGHBOUR = 1, RECEIVES = 3 };

/* A few bytes at a time, so that packets are caught half written. */
static void write_a_little(tgr_protocol *protocol) {
    static char wire[40];
    const char *from = NULL;
    size_t ready = tgr_protocol_output(protocol, NEIGHBOUR, &from);
    ready = ready < sizeof wire ? ready : sizeof wire;
    if (ready == 0)
        return;
    memcpy(wire, from, ready);
    tgr_protocol_gave(protocol, NEIGHBOUR, ready);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static bool linked[] = {false, true, true, false};
    static tgr_roster roster = {.count = 2, .names = {"north", "south"}, .linked = linked};
    roster.terms = json_pack("{s:s}", "a", "b");
    tgr_protocol protocol;
    if (tgr_protocol_start(&protocol, &roster, 0, NULL) != TGR_OK)
        abort();
    protocol.process = 1;
    tgr_peer *peer = &protocol.peers[NEIGHBOUR];
    tgr_transfer receives[RECEIVES], send = {0};
    tgr_mailbox_send(&peer->mailbox, 0, "copied", 6, NULL);
    tgr_mailbox_send(&peer->mailbox, 1, "borrowed", 8, &send);
    int posted = 0;
    for (size_t at = 1, turn = 0; at < size; turn++) {
        if (turn % 8 == 0 && posted < RECEIVES) {
            receives[posted] = (tgr_transfer){.tag = posted % 2, .data = malloc(8), .bytes = 8};
            tgr_mailbox_post(&peer->mailbox, &receives[posted++]);
        }
        write_a_little(&protocol);
        char *to = NULL;
        size_t room = tgr_protocol_room(&protocol, NEIGHBOUR, &to);
        if (room > TGR_MOST_PAYLOAD)
            abort();
        size_t step = size - at < bytes[0] + 1U ? size - at : bytes[0] + 1U;
        step = step < room ? step : room;
        if (step > 0)
            memcpy(to, bytes + at, step);
        at += step;
        if (step == 0 || !tgr_protocol_took(&protocol, NEIGHBOUR, step))
            tgr_protocol_hang_up(&protocol, NEIGHBOUR);
    }
    tgr_protocol_release(&protocol);
    for (int k = 0; k < posted; k++) {
        if (receives[k].state == TGR_PENDING ||
            (receives[k].state == TGR_DELIVERED && receives[k].filled != receives[k].bytes))
            abort();
        free(receives[k].data);
    }
    json_decref(roster.terms);
    return 0;
}
