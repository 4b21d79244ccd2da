/* The thread that keeps a site's links up: it answers, dials, reads and writes, also while the
 * solver computes. */
#ifndef TGR_COMM_TLS_LOOP_H
#define TGR_COMM_TLS_LOOP_H

#include <pthread.h>

#include "comm/tls/connection.h"

/* The most incoming connections that may be proving their keys at once. A further one replaces the
 * oldest. */
enum { TGR_MOST_CALLERS = 128 };

/* The connection to one site, and when to dial it again. */
typedef struct {
    tgr_connection connection;
    char fault[128]; /* why the last connection ended */
    bool parted;     /* the site has confirmed this site's last word */
    double down_since, dial_at, resolved_at;
    struct addrinfo *places, *next_place;
} tgr_line;

typedef struct {
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    tgr_protocol protocol;
    tgr_line *lines; /* by site */
    tgr_connection callers[TGR_MOST_CALLERS];
    uint64_t turned_away; /* callers */
    char last_turned_away[400];

    SSL_CTX *context;
    int listener, alarm; /* the first is −1 at a site without a port; the second wakes the thread */
    double heartbeat_at, accept_at;
    pthread_t thread;
    bool running;
} tgr_loop;

/* `loop` starts as zeros, and is for tgr_loop_stop whatever the result. `listen` may be NULL. */
tgr_status tgr_loop_start(tgr_loop *loop, const tgr_roster *roster, int own, EVP_PKEY *own_key,
                          const tgr_address *listen, tgr_error *error);
void tgr_loop_stop(tgr_loop *loop);

/* Tells the thread that there is something new to write, or room to read. */
void tgr_loop_wake(tgr_loop *loop);

/* With the lock held: waits for a change of the protocol's, for at most `seconds`. */
void tgr_loop_await(tgr_loop *loop, double seconds);

#endif
