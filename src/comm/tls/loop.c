/* The event loop of a site's links. */
#include "comm/tls/loop.h"

#include <errno.h>
#include <math.h>
#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

/* In seconds. A site speaks every heartbeat, so a longer silence means that the link is dead. */
static const double HEARTBEAT = 1, SILENCE = 10, LOOKUP_LASTS = 30;

/* A site dials again after a share of the time that the link has been down, within these limits. */
static const double REDIAL_SHARE = 0.1, LEAST_REDIAL = 0.01, MOST_REDIAL = 1;

static void plan_redial(tgr_line *line, const char *fault, double now) {
    snprintf(line->fault, sizeof line->fault, "%s", fault ? fault : "the connection was closed");
    line->dial_at =
        now + fmin(fmax(REDIAL_SHARE * (now - line->down_since), LEAST_REDIAL), MOST_REDIAL);
}

static void hang_up(tgr_loop *loop, int site, double now) {
    tgr_line *line = &loop->lines[site];
    if (loop->protocol.peers[site].talk.greeted)
        line->down_since = now;
    line->parted |= line->connection.parted;
    plan_redial(line, line->connection.fault, now);
    tgr_connection_close(&line->connection);
    tgr_protocol_hang_up(&loop->protocol, site);
    loop->protocol.changes++;
}

/* A site that has heard why this one fails may be started again, and should not hear it twice. */
static bool is_done_with(const tgr_loop *loop, int site) {
    tgr_parting parting = loop->protocol.word.parting;
    return loop->lines[site].parted && parting != TGR_STAYING && parting != TGR_ALL_FINISHED;
}

/* A host may have several addresses, which are tried in turn, and may get others. */
static void dial(tgr_loop *loop, int site, double now) {
    tgr_line *line = &loop->lines[site];
    const char *fault = NULL;
    if (!line->next_place && (!line->places || now > line->resolved_at + LOOKUP_LASTS)) {
        if (line->places)
            freeaddrinfo(line->places);
        pthread_mutex_unlock(&loop->lock);
        fault = tgr_resolve(&loop->protocol.roster->addresses[site], &line->places);
        pthread_mutex_lock(&loop->lock);
        line->resolved_at = now = omp_get_wtime();
    }
    const struct addrinfo *place = line->next_place ? line->next_place : line->places;
    line->next_place = place ? place->ai_next : NULL;
    int socket = place ? tgr_dial(place) : -1;
    if (socket >= 0)
        tgr_connection_open(&line->connection, loop->context, socket, site);
    line->connection.heard_at = now;
    if (!line->connection.ssl)
        plan_redial(line, fault ? fault : strerror(errno), now);
}

static void turn_away(tgr_loop *loop, tgr_connection *caller, const char *reason) {
    loop->turned_away++;
    snprintf(loop->last_turned_away, sizeof loop->last_turned_away, "%s (%s)", caller->from.host,
             reason);
    tgr_connection_close(caller);
}

static uint64_t bytes_heard(const tgr_connection *connection) {
    return BIO_number_read(SSL_get_rbio(connection->ssl));
}

/* A free slot for a caller. If there is none, it drops the oldest caller that has sent nothing, or
 * else the oldest of all. */
static tgr_connection *make_room(tgr_loop *loop) {
    tgr_connection *worst = loop->callers;
    for (tgr_connection *each = worst; each < loop->callers + TGR_MOST_CALLERS; each++) {
        if (!each->ssl)
            return each;
        bool mute = bytes_heard(each) == 0, worst_mute = bytes_heard(worst) == 0;
        if (mute != worst_mute ? mute : each->heard_at < worst->heard_at)
            worst = each;
    }
    turn_away(loop, worst, "too many called at once");
    return worst;
}

static void answer(tgr_loop *loop, double now) {
    for (int taken = 0; taken < TGR_MOST_CALLERS / 8; taken++) {
        tgr_address from;
        int socket = tgr_accept(loop->listener, &from);
        if (socket < 0) {
            if (errno != EAGAIN) /* such as for want of descriptors, which would make poll spin */
                loop->accept_at = now + LEAST_REDIAL;
            return;
        }
        tgr_connection *caller = make_room(loop);
        tgr_connection_open(caller, loop->context, socket, TGR_NOBODY);
        caller->from = from;
        caller->heard_at = now;
    }
}

/* A caller that proves its key replaces that site's connection, which may be dead unnoticed. */
static void serve_caller(tgr_loop *loop, tgr_connection *caller, bool ready, double now) {
    if ((ready || caller->unfinished) && !tgr_connection_shake_hands(caller)) {
        turn_away(loop, caller, caller->fault);
    } else if (caller->authenticated && caller->site == loop->protocol.own) {
        turn_away(loop, caller, "it has this site's own key");
    } else if (caller->authenticated && is_done_with(loop, caller->site)) {
        tgr_connection_close(caller);
    } else if (caller->authenticated) {
        hang_up(loop, caller->site, now);
        caller->heard_at = now;
        tgr_connection_move(&loop->lines[caller->site].connection, caller);
    } else if (now > caller->heard_at + SILENCE) {
        turn_away(loop, caller, "it showed no key in time");
    }
}

static bool has_work(tgr_protocol *protocol, const tgr_connection *connection) {
    const char *from = NULL;
    char *to = NULL;
    if (connection->unfinished || !connection->authenticated)
        return connection->unfinished;
    int site = connection->site;
    return protocol->peers[site].talk.spoiled ||
           (!(connection->events & POLLIN) && tgr_protocol_room(protocol, site, &to)) ||
           (!(connection->events & POLLOUT) && !connection->shut &&
            tgr_protocol_output(protocol, site, &from));
}

static void serve_line(tgr_loop *loop, int site, bool ready, double now) {
    tgr_connection *connection = &loop->lines[site].connection;
    bool alive = true;
    if (ready || has_work(&loop->protocol, connection))
        alive = connection->authenticated ? tgr_connection_converse(connection, &loop->protocol)
                                          : tgr_connection_shake_hands(connection);
    if (loop->protocol.peers[site].talk.greeted && loop->protocol.word.parting == TGR_STAYING)
        loop->lines[site].parted = false;
    bool paused = connection->authenticated && !(connection->events & POLLIN);
    if (paused || bytes_heard(connection) != connection->bytes_heard)
        connection->heard_at = now;
    connection->bytes_heard = bytes_heard(connection);
    if (alive && now > connection->heard_at + SILENCE)
        connection->fault = "there is no answer";
    if (!alive || connection->fault)
        hang_up(loop, site, now);
}

/* Dials and sends heartbeats where that is due. Returns the time at which something is next due. */
static double keep_time(tgr_loop *loop, double now) {
    tgr_protocol *protocol = &loop->protocol;
    bool beats = now >= loop->heartbeat_at;
    if (beats)
        loop->heartbeat_at = now + HEARTBEAT;
    double next = now < loop->accept_at ? loop->accept_at : loop->heartbeat_at;
    for (int site = 0; site < protocol->roster->count; site++) {
        tgr_line *line = &loop->lines[site];
        protocol->peers[site].talk.heartbeat_due |= beats;
        if (line->connection.ssl || !tgr_dials(protocol->roster, protocol->own, site) ||
            is_done_with(loop, site))
            continue;
        if (now >= line->dial_at)
            dial(loop, site, now);
        if (!line->connection.ssl)
            next = fmin(next, line->dial_at);
    }
    return next;
}

/* The lines come first, and then the callers. */
static tgr_connection *connection_at(tgr_loop *loop, int index) {
    int sites = loop->protocol.roster->count;
    return index < sites ? &loop->lines[index].connection : &loop->callers[index - sites];
}

static void take_turn(tgr_loop *loop) {
    enum { ALARM, LISTENER, CONNECTIONS, MOST = CONNECTIONS + TGR_MOST_SITES + TGR_MOST_CALLERS };
    struct pollfd watched[MOST];
    int index_of[MOST], count = CONNECTIONS, sites = loop->protocol.roster->count;
    double now = omp_get_wtime(), pause = keep_time(loop, now) - now;
    watched[ALARM] = (struct pollfd){loop->alarm, POLLIN, 0};
    watched[LISTENER] = (struct pollfd){now < loop->accept_at ? -1 : loop->listener, POLLIN, 0};
    for (int index = 0; index < sites + TGR_MOST_CALLERS; index++) {
        const tgr_connection *each = connection_at(loop, index);
        if (!each->ssl)
            continue;
        pause = has_work(&loop->protocol, each) ? 0 : pause;
        watched[count] = (struct pollfd){each->events ? each->socket : -1, each->events, 0};
        index_of[count++] = index;
    }
    pthread_mutex_unlock(&loop->lock);
    poll(watched, (nfds_t)count, (int)ceil(1000 * fmax(pause, 0)));
    if (watched[ALARM].revents)
        eventfd_read(loop->alarm, &(eventfd_t){0});
    pthread_mutex_lock(&loop->lock);

    now = omp_get_wtime();
    for (int k = CONNECTIONS; k < count; k++) {
        if (index_of[k] < sites)
            serve_line(loop, index_of[k], watched[k].revents, now);
        else
            serve_caller(loop, connection_at(loop, index_of[k]), watched[k].revents, now);
    }
    if (watched[LISTENER].revents)
        answer(loop, now);
}

static void *run(void *context) {
    tgr_loop *loop = context;
    pthread_mutex_lock(&loop->lock);
    for (uint64_t announced = 0; loop->running; announced = loop->protocol.changes) {
        take_turn(loop);
        if (loop->protocol.changes != announced)
            pthread_cond_signal(&loop->changed);
    }
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

/* Only this thread writes to sockets, and it takes no signal. So a closed connection cannot kill
 * the program by SIGPIPE, and the program's handlers stay as they are. */
static bool start_thread(tgr_loop *loop) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    loop->running = true;
    errno = pthread_create(&loop->thread, NULL, run, loop);
    if (errno)
        loop->running = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return errno == 0;
}

tgr_status tgr_loop_start(tgr_loop *loop, const tgr_roster *roster, int own, EVP_PKEY *own_key,
                          const tgr_address *listen, tgr_error *error) {
    pthread_mutex_init(&loop->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&loop->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    loop->listener = loop->alarm = -1;
    TGR_TRY(tgr_protocol_start(&loop->protocol, roster, own, error));
    if (!(loop->lines = tgr_zeros((size_t)roster->count, sizeof *loop->lines)))
        return tgr_no_memory(error);
    for (int site = 0; site < roster->count; site++)
        loop->lines[site].down_since = omp_get_wtime();
    TGR_TRY(tgr_tls_context(roster, own_key, &loop->context, error));
    if (listen)
        TGR_TRY(tgr_listen(listen, &loop->listener, error));
    if ((loop->alarm = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 || !start_thread(loop))
        return tgr_fail(error, TGR_SYSTEM, "cannot start the links: %s", strerror(errno));
    return TGR_OK;
}

void tgr_loop_stop(tgr_loop *loop) {
    if (loop->running) {
        pthread_mutex_lock(&loop->lock);
        loop->running = false;
        pthread_mutex_unlock(&loop->lock);
        tgr_loop_wake(loop);
        pthread_join(loop->thread, NULL);
    }
    for (int site = 0; loop->lines && site < loop->protocol.roster->count; site++) {
        tgr_connection_close(&loop->lines[site].connection);
        if (loop->lines[site].places)
            freeaddrinfo(loop->lines[site].places);
    }
    for (int k = 0; k < TGR_MOST_CALLERS; k++)
        tgr_connection_close(&loop->callers[k]);
    if (loop->listener >= 0)
        close(loop->listener);
    if (loop->alarm >= 0)
        close(loop->alarm);
    SSL_CTX_free(loop->context);
    tgr_protocol_release(&loop->protocol);
    free(loop->lines);
    pthread_cond_destroy(&loop->changed);
    pthread_mutex_destroy(&loop->lock);
}

void tgr_loop_wake(tgr_loop *loop) {
    eventfd_write(loop->alarm, 1);
}

void tgr_loop_await(tgr_loop *loop, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long long nanoseconds = until.tv_nsec + llround(1e9 * seconds);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(&loop->changed, &loop->lock, &until);
}
