/* A study whose sites are threads, over links in memory that keep every message. */
#ifndef TGR_TESTS_STUDY_CHECK_H
#define TGR_TESTS_STUDY_CHECK_H

#include "check.h"

#include <openssl/evp.h>
#include <pthread.h>

#include "base/memory.h"
#include "comm/collectives.h"
#include "comm/round.h"
#include "comm/state.h"

enum { MOST_SITES = 20 };

typedef struct message {
    struct message *next;
    int from, tag;
    int hops; /* the longest chain of messages that ends in this one */
    bool taken;
    size_t bytes;
    _Alignas(8) char data[];
} message;

typedef struct study study;

/* One site. */
struct tgr_channel {
    study *study;
    int rank, hops;
    message *inbox, **end;
    tgr_group group;
    char *log;
    size_t log_bytes;
    tgr_status status;
    tgr_error error;
};
typedef struct tgr_channel site;

struct study {
    int size;
    bool chain; /* or else all pairs are linked */
    tgr_status (*work)(site *own, tgr_error *why);
    void *context;
    void (*tamper)(message *sent, int to);

    pthread_mutex_t lock;
    bool linked[MOST_SITES * MOST_SITES], strayed;
    EVP_PKEY *keys[MOST_SITES];
    site sites[MOST_SITES];
};

typedef struct {
    site *own;
    int peer, tag;
    void *data;
    size_t bytes;
} wish;

static bool send_in_memory(site *own, int peer, int tag, const void *data, int bytes,
                           tgr_ticket *ticket) {
    (void)ticket;
    study *s = own->study;
    if (tag == TGR_TAG_NOTICE)
        return true;
    message *sent = malloc(sizeof *sent + (size_t)bytes);
    *sent = (message){.from = own->rank, .tag = tag, .hops = own->hops + 1, .bytes = (size_t)bytes};
    memcpy(sent->data, data, sent->bytes);
    pthread_mutex_lock(&s->lock);
    if (s->tamper)
        s->tamper(sent, peer);
    s->strayed |= !s->linked[own->rank * s->size + peer];
    *s->sites[peer].end = sent;
    s->sites[peer].end = &sent->next;
    pthread_mutex_unlock(&s->lock);
    return true;
}

static bool receive_in_memory(site *own, int peer, int tag, void *data, int bytes,
                              tgr_ticket *ticket) {
    wish *wanted = malloc(sizeof *wanted);
    *wanted = (wish){own, peer, tag, data, (size_t)bytes};
    memcpy(ticket, &wanted, sizeof(wish *));
    return true;
}

static tgr_delivery test_in_memory(tgr_ticket *ticket) {
    wish *wanted = NULL;
    memcpy(&wanted, ticket, sizeof(wish *));
    if (!wanted)
        return TGR_DELIVERED;
    site *own = wanted->own;
    pthread_mutex_lock(&own->study->lock);
    message *m = own->inbox;
    while (m && (m->taken || m->from != wanted->peer || m->tag != wanted->tag))
        m = m->next;
    pthread_mutex_unlock(&own->study->lock);
    if (!m)
        return TGR_PENDING;
    bool fits = m->bytes == wanted->bytes;
    if (fits)
        memcpy(wanted->data, m->data, m->bytes);
    m->taken = true;
    own->hops = TGR_MAX(own->hops, m->hops);
    free(wanted);
    return fits ? TGR_DELIVERED : TGR_WRONG_SIZE;
}

static void cancel_in_memory(tgr_ticket *ticket) {
    wish *wanted = NULL;
    memcpy(&wanted, ticket, sizeof(wish *));
    free(wanted);
}

static int probe_in_memory(site *own, int tag) {
    (void)own, (void)tag;
    return -1;
}

static const char *const site_names[MOST_SITES] = {"north", "south", "east", "west", "e", "f", "g",
                                                   "h",     "i",     "j",    "k",    "l", "m", "n",
                                                   "o",     "p",     "q",    "r",    "s", "t"};

static void *be_site(void *argument) {
    static const tgr_transport in_memory = {.send = send_in_memory,
                                            .receive = receive_in_memory,
                                            .test = test_in_memory,
                                            .cancel = cancel_in_memory,
                                            .probe = probe_in_memory};
    site *own = argument;
    study *s = own->study;
    char hosts[MOST_SITES][TGR_HOST_BYTES] = {""};
    tgr_notice notices[MOST_SITES] = {0};
    own->group = (tgr_group){.transport = &in_memory,
                             .channel = own,
                             .rank = own->rank,
                             .size = s->size,
                             .cores = 1,
                             .crowded = true,
                             .hosts = hosts,
                             .timeout = 60,
                             .notices = notices};
    tgr_study_terms terms = {.names = site_names,
                             .linked = s->linked,
                             .own_key = s->keys[own->rank],
                             .keys = s->keys,
                             .digest = (const unsigned char[TGR_DIGEST_BYTES]){1},
                             .log = open_memstream(&own->log, &own->log_bytes)};
    own->status = tgr_rounds_start(&own->group, &terms, &own->error);
    if (own->status == TGR_OK)
        own->status = tgr_group_confirm(&own->group, s->work(own, &own->error), &own->error);
    tgr_rounds_free(&own->group);
    free(own->group.batch.messages);
    fclose(terms.log);
    return NULL;
}

/* The sites keep their keys from one run to the next. */
static inline void run_study(study *s) {
    pthread_t threads[MOST_SITES];
    pthread_mutex_init(&s->lock, NULL);
    for (int i = 0; i < s->size; i++) {
        s->keys[i] = s->keys[i] ? s->keys[i] : EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
        s->sites[i] = (site){.study = s, .rank = i, .end = &s->sites[i].inbox};
        for (int j = 0; j < s->size; j++)
            s->linked[i * s->size + j] = s->chain ? abs(i - j) == 1 : i != j;
    }
    for (int i = 0; i < s->size; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, be_site, &s->sites[i]), 0);
    for (int i = 0; i < s->size; i++)
        pthread_join(threads[i], NULL);
    assert_false(s->strayed);
}

static inline void assert_all_succeeded(const study *s) {
    for (int i = 0; i < s->size; i++)
        if (s->sites[i].status != TGR_OK)
            fail_msg("%s: %s", site_names[i], s->sites[i].error.message);
}

/* Whether these bytes are in any message that the site got. */
static inline bool has_received(const site *own, const void *bytes, size_t length) {
    for (const message *m = own->inbox; m; m = m->next)
        if (memmem(m->data, m->bytes, bytes, length))
            return true;
    return false;
}

static inline void release_study(study *s) {
    for (int i = 0; i < s->size; i++) {
        for (message *m = s->sites[i].inbox, *next; m; m = next) {
            next = m->next;
            free(m);
        }
        free(s->sites[i].log);
        EVP_PKEY_free(s->keys[i]);
    }
}

#endif
