/* One TLS 1.3 connection, with both ends pinned to the study's keys. Nothing here blocks. */
#ifndef TGR_COMM_TLS_CONNECTION_H
#define TGR_COMM_TLS_CONNECTION_H

#include <openssl/ssl.h>

#include "comm/tls/protocol.h"

/* Closed while `ssl` is NULL. OpenSSL points back to it, so move it with tgr_connection_move. */
typedef struct {
    SSL *ssl;
    int socket;
    int site;           /* the one that was dialled, or whose key the caller has shown */
    bool authenticated; /* it has proved that it holds that key */
    short events;       /* for poll */
    bool unfinished;    /* it has more to do, whatever poll says */
    bool shut;          /* this end has said that it will write no more */
    bool parted;        /* and so has the other */
    uint64_t bytes_heard;
    double heard_at;
    tgr_address from;  /* a caller's */
    const char *fault; /* why it should be closed */
} tgr_connection;

tgr_status tgr_tls_context(const tgr_roster *roster, EVP_PKEY *own_key, SSL_CTX **context,
                           tgr_error *error);

/* Takes over a socket: one that dials `site`, or an accepted one if that is TGR_NOBODY. */
void tgr_connection_open(tgr_connection *connection, SSL_CTX *context, int socket, int site);
void tgr_connection_close(tgr_connection *connection);
void tgr_connection_move(tgr_connection *to, tgr_connection *from);

/* Each does what it can for now, and returns false if the connection should be closed. */
bool tgr_connection_shake_hands(tgr_connection *connection);
bool tgr_connection_converse(tgr_connection *connection, tgr_protocol *protocol);

#endif
