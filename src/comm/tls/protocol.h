/* What two sites say to each other, as a machine that takes and gives bytes. It knows no socket, no
 * thread and no clock.
 *
 * A session is one attempt of all sites at the run, and has a number. A cut link does not end it.
 * But a site that has been restarted has forgotten its part, so the neighbour who notices raises
 * the number. Every packet carries it, so the new one spreads, and older packets are dropped. */
#ifndef TGR_COMM_TLS_PROTOCOL_H
#define TGR_COMM_TLS_PROTOCOL_H

#include "comm/tls/mailbox.h"
#include "comm/tls/roster.h"

/* A site that is this far ahead has to wait until its messages are asked for. */
enum { TGR_MOST_EARLY_BYTES = 256 << 20 };

enum { TGR_NOBODY = -1 };

typedef struct {
    tgr_parting parting;
    char reason[TGR_MOST_LAST_WORD + 1];
} tgr_last_word;

/* A packet on its way in or out. */
typedef struct {
    char header[TGR_HEADER_BYTES];
    tgr_packet packet;
    char *payload;
    size_t done; /* bytes, counting the header's */
} tgr_passage;

/* What starts afresh with each connection. */
typedef struct {
    char *hello; /* this site's, once it is on its way */
    bool word_sent, heartbeat_due, writing;
    bool greeted; /* its hello has come, with the same terms */
    bool refused; /* or with others */
    bool spoiled; /* a packet was cut short, so the connection must be closed */
    tgr_passage in, out;
    tgr_piece *piece; /* holds the incoming payload, unless that goes straight to its receive */
} tgr_conversation;

typedef struct {
    tgr_mailbox mailbox;
    bool abandoned;   /* the solver gave up on a message, so no more pass in this session */
    uint64_t process; /* the random number by which the other site's process was last known */
    int held_up_by;   /* the site that it is waiting for */
    tgr_last_word word;
    tgr_conversation talk;
} tgr_peer;

typedef struct {
    const tgr_roster *roster;
    int own;
    uint64_t process, session;
    int held_up_by;
    tgr_last_word word;
    tgr_peer *peers;  /* by site */
    uint64_t changes; /* counts events that may end a wait */
    size_t hello_bytes;
} tgr_protocol;

tgr_status tgr_protocol_start(tgr_protocol *protocol, const tgr_roster *roster, int own,
                              tgr_error *error);
void tgr_protocol_release(tgr_protocol *protocol);

/* Forgets the connection to a site. */
void tgr_protocol_hang_up(tgr_protocol *protocol, int site);

/* How many bytes from a site are wanted next, and where; 0 while it is too far ahead. Then
 * tgr_protocol_took says how many came. It returns false if they break the protocol. */
size_t tgr_protocol_room(tgr_protocol *protocol, int site, char **to);
bool tgr_protocol_took(tgr_protocol *protocol, int site, size_t bytes);

/* The same for the bytes to write next; 0 if there are none. */
size_t tgr_protocol_output(tgr_protocol *protocol, int site, const char **from);
void tgr_protocol_gave(tgr_protocol *protocol, int site, size_t bytes);

/* Lets go of all the solver's memory that is under way to or from a site. */
void tgr_protocol_abandon(tgr_protocol *protocol, int site);

/* Whether both ends have said all that they will. */
bool tgr_protocol_is_over(const tgr_protocol *protocol, int site);

#endif
