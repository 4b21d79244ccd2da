/* Sentences for the user about a site's links: whom it waits for, and whom it has turned away. */
#ifndef TGR_COMM_TLS_NEWS_H
#define TGR_COMM_TLS_NEWS_H

#include "comm/tls/loop.h"

typedef struct {
    char text[1000];
} tgr_sentence;

/* What has been said, so that it is not said again too soon. Starts as zeros. */
typedef struct {
    tgr_sentence wait;
    double wait_at, turned_away_at;
    uint64_t turned_away;
} tgr_news;

/* Each needs the loop's lock. `awaited` is the neighbour whose message this site needs. */

/* The site that holds this one up: that neighbour, or the one that it says holds it up. */
int tgr_cause_of_wait(const tgr_loop *loop, int awaited);

/* Such as "south (south.example.org:7447: Connection refused) and east (it has not called)". */
tgr_sentence tgr_describe_wait(const tgr_loop *loop, int awaited);

/* What is worth saying after a wait of so many seconds. It may be empty. */
tgr_sentence tgr_next_news(tgr_news *news, const tgr_loop *loop, int awaited, double waited);

#endif
