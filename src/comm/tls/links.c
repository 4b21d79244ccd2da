/* The solver's side of the links: the transport's functions, and when a wait must end. */
#include "comm/tls/links.h"

#include <omp.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/lifetime.h"
#include "comm/state.h"
#include "comm/tls/news.h"

/* In seconds. */
static const double TICK = 0.1;             /* between two calls of the user's listener */
static const double SHARE_WAIT_AFTER = 0.5; /* before telling neighbours whom this site waits for */
static const double LAST_RECEIPT = 1.5; /* for a leaving neighbour to confirm this site's leaving */

struct tgr_channel {
    tgr_loop loop;
    tgr_links_spec spec;
    uint64_t session; /* that of the solver's group */
    uint64_t seen;    /* the protocol's changes when the solver last looked */
    bool met, holds_result, unannounced;
    tgr_break broken;
    tgr_news news;
    double told_at;
};

/* What a ticket holds. A send that was copied has no transfer. */
typedef struct {
    tgr_links *links;
    tgr_transfer *transfer;
} receipt;
_Static_assert(sizeof(receipt) <= sizeof(tgr_ticket), "a ticket holds a receipt");

static receipt open_ticket(const tgr_ticket *ticket) {
    receipt held;
    memcpy(&held, ticket, sizeof held);
    return held;
}

static bool start(tgr_links *links, int site, int tag, char *data, int bytes, tgr_ticket *ticket,
                  bool incoming) {
    receipt held = {links, NULL};
    if (incoming || bytes > TGR_MOST_COPIED) {
        if (!(held.transfer = malloc(sizeof *held.transfer)))
            return false;
        *held.transfer =
            (tgr_transfer){.peer = site, .tag = tag, .data = data, .bytes = (size_t)bytes};
    }
    tgr_protocol *protocol = &links->loop.protocol;
    tgr_peer *peer = &protocol->peers[site];
    pthread_mutex_lock(&links->loop.lock);
    bool started = protocol->session == links->session && !peer->abandoned &&
                   tgr_are_linked(protocol->roster, protocol->own, site);
    links->unannounced |= !incoming || peer->mailbox.early_bytes > TGR_MOST_EARLY_BYTES;
    if (started && incoming) {
        tgr_mailbox_post(&peer->mailbox, held.transfer);
    } else if (started &&
               !tgr_mailbox_send(&peer->mailbox, tag, data, (size_t)bytes, held.transfer)) {
        tgr_protocol_abandon(protocol, site);
        started = false;
    }
    pthread_mutex_unlock(&links->loop.lock);
    if (started)
        memcpy(ticket, &held, sizeof held);
    else
        free(held.transfer);
    return started;
}

static bool start_send(tgr_links *links, int site, int tag, const void *data, int bytes,
                       tgr_ticket *ticket) {
    return start(links, site, tag, (char *)data, bytes, ticket, false);
}

static bool start_receive(tgr_links *links, int site, int tag, void *data, int bytes,
                          tgr_ticket *ticket) {
    return start(links, site, tag, data, bytes, ticket, true);
}

/* The thread is woken only here, so that it finds all the messages of an exchange at once. */
static tgr_delivery test(tgr_ticket *ticket) {
    receipt held = open_ticket(ticket);
    tgr_links *links = held.links;
    tgr_delivery state = TGR_DELIVERED;
    if (held.transfer) {
        pthread_mutex_lock(&links->loop.lock);
        state = held.transfer->state;
        links->seen = links->loop.protocol.changes;
        if (state != TGR_PENDING)
            links->loop.protocol.held_up_by = TGR_NOBODY;
        pthread_mutex_unlock(&links->loop.lock);
    }
    if (links->unannounced)
        tgr_loop_wake(&links->loop);
    links->unannounced = false;
    if (state != TGR_PENDING)
        free(held.transfer);
    return state;
}

static void cancel(tgr_ticket *ticket) {
    receipt held = open_ticket(ticket);
    pthread_mutex_lock(&held.links->loop.lock);
    if (held.transfer && held.transfer->state == TGR_PENDING)
        tgr_protocol_abandon(&held.links->loop.protocol, held.transfer->peer);
    pthread_mutex_unlock(&held.links->loop.lock);
    free(held.transfer);
}

/* A site that has failed ends only the waits for itself, since its earlier messages still count. */
static tgr_break judge_last_words(const tgr_links *links, int awaited, tgr_error *error) {
    const tgr_protocol *protocol = &links->loop.protocol;
    for (int site = 0; site < protocol->roster->count; site++) {
        const tgr_last_word *word = &protocol->peers[site].word;
        if (word->parting == TGR_ALL_FINISHED && links->holds_result) {
            tgr_set_error(error, TGR_SYSTEM, "the study has finished");
            return TGR_STUDY_FINISHED;
        }
        if (word->parting == TGR_TERMS_DIFFER && !links->met) {
            tgr_set_error(error, TGR_INVALID, "%s", word->reason);
            return TGR_STUDY_REFUSED;
        }
        if (word->parting == TGR_ONE_FAILED && site == awaited) {
            tgr_set_error(error, TGR_SYSTEM, "%s", word->reason);
            return TGR_STUDY_FAILED;
        }
    }
    return TGR_NOT_BROKEN;
}

static tgr_break judge(const tgr_links *links, int awaited, double waited, tgr_error *error) {
    tgr_break broken = judge_last_words(links, awaited, error);
    if (broken)
        return broken;
    if (links->loop.protocol.session != links->session) {
        tgr_set_error(error, TGR_SYSTEM, "a site has been started again");
        return TGR_SITE_RESTARTED;
    }
    if (waited <= links->spec.timeout)
        return TGR_NOT_BROKEN;
    tgr_set_error(error, TGR_SYSTEM, "gave up after %s seconds (--timeout) of waiting for %.800s",
                  tgr_number(links->spec.timeout).text,
                  tgr_describe_wait(&links->loop, awaited).text);
    return TGR_TIMED_OUT;
}

static bool is_told_to_stop(tgr_links *links, const char *news) {
    double now = omp_get_wtime();
    if (!links->spec.tell || (!*news && now < links->told_at + TICK))
        return false;
    links->told_at = now;
    return links->spec.tell(links->spec.context, *news ? news : NULL) != 0;
}

static tgr_status wait_for(tgr_links *links, int awaited, double waited, tgr_error *error) {
    tgr_loop *loop = &links->loop;
    pthread_mutex_lock(&loop->lock);
    bool unchanged = links->seen == loop->protocol.changes; /* or the message may be here by now */
    links->broken = unchanged ? judge(links, awaited, waited, error) : TGR_NOT_BROKEN;
    links->seen = loop->protocol.changes;
    int cause = waited > SHARE_WAIT_AFTER ? tgr_cause_of_wait(loop, awaited) : TGR_NOBODY;
    if (cause != loop->protocol.held_up_by) {
        loop->protocol.held_up_by = cause;
        loop->heartbeat_at = 0;
        tgr_loop_wake(loop);
    }
    tgr_sentence news = tgr_next_news(&links->news, loop, awaited, waited);
    if (unchanged && !links->broken)
        tgr_loop_await(loop, TICK);
    pthread_mutex_unlock(&loop->lock);
    if (is_told_to_stop(links, news.text)) {
        links->broken = TGR_TOLD_TO_STOP;
        return tgr_fail(error, TGR_CALLBACK, "the site was told to stop");
    }
    return links->broken ? error->status : TGR_OK;
}

static const tgr_transport transport = {.version = TGR_VERSION,
                                        .send = start_send,
                                        .receive = start_receive,
                                        .test = test,
                                        .cancel = cancel,
                                        .wait = wait_for};

tgr_status tgr_links_open(const tgr_links_spec *spec, tgr_links **links, tgr_error *error) {
    tgr_links *made = *links = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    made->spec = *spec;
    tgr_status status =
        tgr_loop_start(&made->loop, spec->roster, spec->own, spec->own_key, spec->listen, error);
    if (status != TGR_OK) {
        tgr_links_close(made);
        *links = NULL;
    }
    return status;
}

void tgr_links_close(tgr_links *links) {
    if (links)
        tgr_loop_stop(&links->loop);
    free(links);
}

/* A study whose addresses are all this machine's is a trial, in which the sites share the cores. */
static bool is_on_one_host(const tgr_roster *roster) {
    for (int site = 0; site < roster->count; site++) {
        const char *host = roster->addresses[site].host;
        if (*host && strncmp(host, "127.", 4) != 0 && strcmp(host, "::1") != 0 &&
            strcmp(host, "localhost") != 0)
            return false;
    }
    return true;
}

tgr_status tgr_links_group(tgr_links *links, tgr_group **group, tgr_error *error) {
    const tgr_roster *roster = links->spec.roster;
    pthread_mutex_lock(&links->loop.lock);
    links->session = links->loop.protocol.session;
    pthread_mutex_unlock(&links->loop.lock);
    links->broken = TGR_NOT_BROKEN;
    int sites_here = is_on_one_host(roster) ? roster->count : 1;
    int cores = TGR_MAX(tgr_within_quota(omp_get_num_procs()) / sites_here, 1);
    TGR_TRY(tgr_group_on_channel(&transport, links, links->spec.own, roster->count, cores, group,
                                 error));
    for (int site = 0; site < roster->count; site++)
        snprintf((*group)->hosts[site], TGR_HOST_BYTES, "%s", roster->names[site]);
    return TGR_OK;
}

tgr_break tgr_links_break(const tgr_links *links) {
    return links->broken;
}

void tgr_links_met(tgr_links *links) {
    links->met = true;
}

void tgr_links_hold_result(tgr_links *links, bool holds, double timeout) {
    links->holds_result = holds;
    links->spec.timeout = timeout;
}

static bool all_have_answered(const tgr_loop *loop, double since) {
    const tgr_protocol *protocol = &loop->protocol;
    for (int site = 0; site < protocol->roster->count; site++) {
        const tgr_line *line = &loop->lines[site];
        bool gone = protocol->peers[site].word.parting != TGR_STAYING &&
                    omp_get_wtime() > TGR_MAX(since, line->down_since) + LAST_RECEIPT;
        if (tgr_are_linked(protocol->roster, protocol->own, site) && !line->parted && !gone)
            return false;
    }
    return true;
}

void tgr_links_leave(tgr_links *links, tgr_parting parting, const char *reason, double seconds) {
    tgr_loop *loop = &links->loop;
    double since = omp_get_wtime();
    pthread_mutex_lock(&loop->lock);
    loop->protocol.word.parting = parting;
    snprintf(loop->protocol.word.reason, sizeof loop->protocol.word.reason, "%s", reason);
    tgr_loop_wake(loop);
    while (!all_have_answered(loop, since) && omp_get_wtime() < since + seconds)
        tgr_loop_await(loop, TICK);
    pthread_mutex_unlock(&loop->lock);
}
