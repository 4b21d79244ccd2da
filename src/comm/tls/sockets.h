/* TCP sockets that never block. */
#ifndef TGR_COMM_TLS_SOCKETS_H
#define TGR_COMM_TLS_SOCKETS_H

#include <netdb.h>

#include "trackgrad/status.h"

typedef struct {
    char host[256], port[8];
} tgr_address;

/* Whether `text` is HOST:PORT. An IPv6 host stands in square brackets. */
bool tgr_address_parse(const char *text, tgr_address *address);

typedef struct {
    char text[sizeof(tgr_address) + 2];
} tgr_address_text;
tgr_address_text tgr_address_show(const tgr_address *address);

/* Looks the host up, which may block. Returns NULL, or what went wrong. */
const char *tgr_resolve(const tgr_address *address, struct addrinfo **found);

tgr_status tgr_listen(const tgr_address *address, int *listener, tgr_error *error);

/* Each returns a socket, or −1 with errno set. A call is still under way when tgr_dial returns. */
int tgr_dial(const struct addrinfo *to);
int tgr_accept(int listener, tgr_address *from);

#endif
