/* Who takes part in a study, and who may talk to whom. A site's number is its rank. */
#ifndef TGR_COMM_TLS_ROSTER_H
#define TGR_COMM_TLS_ROSTER_H

#include <jansson.h>
#include <openssl/types.h>

#include "comm/tls/sockets.h"

enum { TGR_MOST_SITES = 256 };

typedef struct {
    int count;
    const char *names[TGR_MOST_SITES];
    EVP_PKEY *keys[TGR_MOST_SITES];        /* public */
    tgr_address addresses[TGR_MOST_SITES]; /* the host is empty if the site only dials out */
    bool *linked;                          /* count × count */
    json_t *terms; /* names to strings: all that two sites must agree on before they talk */
} tgr_roster;

static inline bool tgr_has_address(const tgr_roster *roster, int site) {
    return roster->addresses[site].host[0] != '\0';
}

static inline bool tgr_are_linked(const tgr_roster *roster, int one, int other) {
    return roster->linked[one * roster->count + other];
}

/* Of two linked sites, the one without an address dials, or else the later one. */
static inline bool tgr_dials(const tgr_roster *roster, int caller, int called) {
    return tgr_are_linked(roster, caller, called) && tgr_has_address(roster, called) &&
           (caller > called || !tgr_has_address(roster, caller));
}

#endif
