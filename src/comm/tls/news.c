/* Putting the state of the links into words. */
#include "comm/tls/news.h"

#include <omp.h>
#include <stdarg.h>
#include <string.h>

/* In seconds. */
static const double MISSING_AFTER = 1;  /* before telling of a site that is not connected */
static const double SLOW_AFTER = 30;    /* before telling of one that is only slow */
static const double LEAST_PAUSE = 2;    /* between two different sentences on one subject */
static const double REPEAT_AFTER = 300; /* before saying the same again */

enum { MOST_NAMED = 5 };

__attribute__((format(printf, 2, 3))) static void add(tgr_sentence *to, const char *format, ...) {
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

static bool is_missing(const tgr_loop *loop, int site) {
    const tgr_protocol *protocol = &loop->protocol;
    const tgr_peer *peer = &protocol->peers[site];
    return tgr_are_linked(protocol->roster, protocol->own, site) &&
           (!peer->talk.greeted || peer->word.parting != TGR_STAYING);
}

int tgr_cause_of_wait(const tgr_loop *loop, int awaited) {
    int cause = loop->protocol.peers[awaited].held_up_by;
    return cause == TGR_NOBODY || cause == loop->protocol.own ? awaited : cause;
}

static void describe_missing(const tgr_loop *loop, int site, tgr_sentence *to) {
    const tgr_roster *roster = loop->protocol.roster;
    const tgr_peer *peer = &loop->protocol.peers[site];
    const char *fault = loop->lines[site].fault;
    add(to, "%s (", roster->names[site]);
    if (peer->word.parting == TGR_TERMS_DIFFER)
        add(to, "refused: %s)", peer->word.reason);
    else if (peer->word.parting != TGR_STAYING)
        add(to, "it has ended its run)");
    else if (tgr_dials(roster, loop->protocol.own, site))
        add(to, "%s: %s)", tgr_address_show(&roster->addresses[site]).text,
            *fault ? fault : "there is no answer");
    else
        add(to, peer->process ? "it has not called again)" : "it has not called yet)");
}

tgr_sentence tgr_describe_wait(const tgr_loop *loop, int awaited) {
    const tgr_roster *roster = loop->protocol.roster;
    tgr_sentence said = {""};
    int missing = 0, cause = tgr_cause_of_wait(loop, awaited);
    for (int site = 0; site < roster->count; site++)
        if (is_missing(loop, site) && ++missing <= MOST_NAMED) {
            add(&said, "%s", missing > 1 ? " and " : "");
            describe_missing(loop, site, &said);
        }
    if (missing > MOST_NAMED)
        add(&said, " and %d more", missing - MOST_NAMED);
    if (cause != awaited && !is_missing(loop, cause))
        add(&said, "%s%s (%s waits for it)", missing ? " and " : "", roster->names[cause],
            roster->names[awaited]);
    else if (!missing)
        add(&said, "%s (it is connected, and still at work)", roster->names[awaited]);
    return said;
}

tgr_sentence tgr_next_news(tgr_news *news, const tgr_loop *loop, int awaited, double waited) {
    tgr_sentence said = {""};
    double now = omp_get_wtime();
    if (loop->turned_away > news->turned_away &&
        (!news->turned_away || now > news->turned_away_at + REPEAT_AFTER)) {
        add(&said, "Turned away a caller from %s.", loop->last_turned_away);
        if (loop->turned_away > 1)
            add(&said, " That makes %llu.", (unsigned long long)loop->turned_away);
        news->turned_away = loop->turned_away;
        news->turned_away_at = now;
        return said;
    }
    bool slow = !is_missing(loop, awaited) && tgr_cause_of_wait(loop, awaited) == awaited;
    if (waited < (slow ? SLOW_AFTER : MISSING_AFTER))
        return said;
    tgr_sentence wait = tgr_describe_wait(loop, awaited);
    bool same = strcmp(wait.text, news->wait.text) == 0 && now - waited < news->wait_at;
    if (news->wait_at > 0 && now < news->wait_at + (same ? REPEAT_AFTER : LEAST_PAUSE))
        return said;
    news->wait = wait;
    news->wait_at = now;
    add(&said, "Waiting for %s.", wait.text);
    return said;
}
