/* Waiting for messages, and finding which rank is the cause when they do not come.
 *
 * The rank that is late with a message is often just waiting for another one. So the first rank to
 * run out of time starts a liveness check: every rank that is waiting says for which, and the chain
 * ends at the silent one. */
#include "comm/messages.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

/* MPI counts in int. Pieces well below that also show that a slow transfer is making progress. */
enum { PIECE_BYTES = 64 << 20 };

/* Seconds into a wait at which it starts to yield the core, starts to sleep and to heed notices,
 * and tells others about itself. */
static const double yield_after = 1e-4, sleep_after = 0.02, tell_after = 0.3;

/* A site that has failed waits so long to say so in a round. Its neighbours may be in an exchange,
 * and then hear it as its last word. A lost message gets as long for the links to say why. */
static const double leave_after = 2;

enum { CALLS_BETWEEN_CLEARINGS = 1024 };

bool tgr_batch_reserve(tgr_batch *batch, size_t count, size_t bytes) {
    return tgr_reserve(&batch->messages, &batch->capacity, count + bytes / PIECE_BYTES,
                       sizeof *batch->messages);
}

static void start(tgr_group *group, tgr_batch *batch, int peer, tgr_tag tag, char *data,
                  size_t bytes, bool incoming) {
    const tgr_transport *transport = group->transport;
    for (size_t done = 0; done < bytes && !tgr_group_broken(group); done += PIECE_BYTES) {
        if (!tgr_batch_reserve(batch, batch->count + 1, 0)) {
            batch->out_of_memory = true;
            return;
        }
        int piece = (int)TGR_MIN(bytes - done, (size_t)PIECE_BYTES);
        tgr_ticket ticket = {0};
        bool started =
            incoming ? transport->receive(group->channel, peer, tag, data + done, piece, &ticket)
                     : transport->send(group->channel, peer, tag, data + done, piece, &ticket);
        batch->messages[batch->count++] =
            (struct tgr_message){ticket, peer, tag, incoming, started ? TGR_PENDING : TGR_LOST};
    }
}

void tgr_batch_send(tgr_group *group, tgr_batch *batch, int peer, tgr_tag tag, const void *data,
                    size_t bytes) {
    start(group, batch, peer, tag, (char *)data, bytes, false);
}

void tgr_batch_receive(tgr_group *group, tgr_batch *batch, int peer, tgr_tag tag, void *data,
                       size_t bytes) {
    start(group, batch, peer, tag, data, bytes, true);
}

bool tgr_batch_poll(tgr_group *group, tgr_batch *batch) {
    for (; batch->delivered < batch->count; batch->delivered++) {
        struct tgr_message *message = &batch->messages[batch->delivered];
        if (message->state == TGR_PENDING)
            message->state = group->transport->test(&message->ticket);
        if (message->state != TGR_DELIVERED)
            return false;
    }
    return true;
}

/* MPI cannot cancel a send. */
void tgr_batch_drop(tgr_group *group, tgr_batch *batch) {
    for (size_t k = batch->delivered; k < batch->count; k++)
        if ((batch->messages[k].incoming || group->transport->wait) &&
            batch->messages[k].state == TGR_PENDING)
            group->transport->cancel(&batch->messages[k].ticket);
    batch->count = batch->delivered = 0;
}

tgr_status tgr_group_blame(const tgr_group *group, int rank, const tgr_error *failure,
                           tgr_error *error) {
    tgr_status status = failure->status;
    return tgr_fail(error, status, "rank %d on %s: %s", rank, group->hosts[rank], failure->message);
}

/* Sent without waiting: a notice is small enough to leave at once, and the peer may be dead. */
static void send_notice(tgr_group *group, bool all) {
    const tgr_notice *mine = &group->notices[group->rank];
    for (int peer = 0; peer < group->size; peer++)
        if (peer != group->rank && (all || peer == mine->awaited))
            group->transport->send(group->channel, peer, TGR_TAG_NOTICE, mine, sizeof *mine, NULL);
}

static void receive_notices(tgr_group *group) {
    const tgr_transport *transport = group->transport;
    for (int peer; (peer = transport->probe(group->channel, TGR_TAG_NOTICE)) >= 0;) {
        tgr_ticket ticket = {0};
        if (!transport->receive(group->channel, peer, TGR_TAG_NOTICE, &group->notices[peer],
                                sizeof(tgr_notice), &ticket))
            break;
        while (transport->test(&ticket) == TGR_PENDING) /* it is here: this only copies it */
            continue;
    }
}

/* Whether a rank has begun a liveness check, or has failed and left the call that this one waits
 * in. */
static bool failure_announced(const tgr_group *group) {
    for (const tgr_notice *other = group->notices; other < group->notices + group->size; other++) {
        bool left = other->call <= group->call && other->call > group->agreement;
        if (other->kind == TGR_ALIVE || (other->failure.status != TGR_OK && left))
            return true;
    }
    return false;
}

/* Whether a rank that has not failed is waiting in another kind of call at the same point. */
static bool in_another_call(const tgr_group *group, const struct tgr_message *message) {
    const tgr_notice *other = &group->notices[message->peer];
    return other->kind == TGR_WAITING && other->call == group->call && other->tag != message->tag &&
           other->failure.status == TGR_OK && group->own_failure.status == TGR_OK;
}

static bool answered_check(const tgr_group *group, int rank) {
    return group->notices[rank].kind == TGR_ALIVE;
}

/* Listens until all ranks have answered, or the time is up. */
static void listen_for(tgr_group *group, double seconds) {
    double end = omp_get_wtime() + seconds;
    for (int answered = 0; answered < group->size && omp_get_wtime() < end; usleep(2000)) {
        receive_notices(group);
        while (answered < group->size && answered_check(group, answered))
            answered++;
    }
}

/* Follows who waits for whom to a rank that did not answer. If the chain runs into a circle
 * instead, its member that has waited least is the one that came late. */
static int find_silent(const tgr_group *group) {
    const tgr_notice *notices = group->notices;
    int rank = group->reporter;
    for (int step = 0; step < group->size && answered_check(group, rank); step++)
        rank = notices[rank].awaited;
    if (!answered_check(group, rank))
        return rank;
    int latest = rank;
    for (int other = notices[rank].awaited; other != rank; other = notices[other].awaited)
        if (notices[other].waited < notices[latest].waited)
            latest = other;
    return latest;
}

/* Breaks the group, with a reason on which all ranks that still hear each other agree. */
static void check_liveness(tgr_group *group) {
    group->notices[group->rank].kind = TGR_ALIVE;
    send_notice(group, true);
    double patience = 1 + group->size / 200.0;
    listen_for(group, patience);
    if (!answered_check(group, 0))
        listen_for(group, 2 * patience); /* if rank 0 is alive, let it report and abort */
    while (!answered_check(group, group->reporter))
        group->reporter++;

    bool timed_out = false;
    for (int rank = 0; rank < group->size; rank++)
        timed_out |= answered_check(group, rank) && group->notices[rank].waited > group->timeout;
    int silent = find_silent(group);
    if (timed_out)
        tgr_set_error(&group->failure, TGR_SYSTEM,
                      "rank %d on %s has been silent for %s seconds: it has stopped, or the link "
                      "to it is down. If it is only slow, raise --timeout",
                      silent, group->hosts[silent], tgr_number(group->timeout).text);
    for (int rank = 0; rank < group->size && !tgr_group_broken(group); rank++)
        if (answered_check(group, rank) && group->notices[rank].failure.status != TGR_OK)
            tgr_group_blame(group, rank, &group->notices[rank].failure, &group->failure);
    if (!tgr_group_broken(group))
        tgr_set_error(&group->failure, TGR_SYSTEM, "lost touch with rank %d on %s", silent,
                      group->hosts[silent]);
}

static void pause_after(const tgr_group *group, double waited) {
    if (waited > sleep_after)
        usleep(waited > 1 ? 1000 : 50);
    else if (waited > yield_after || group->crowded)
        sched_yield();
}

static tgr_notice *note_wait(tgr_group *group, const struct tgr_message *message, double waited) {
    tgr_notice *mine = &group->notices[group->rank];
    *mine = (tgr_notice){TGR_WAITING, message->peer, waited,
                         group->call, message->tag,  group->own_failure};
    return mine;
}

/* Whether the wait for a message has to be given up. */
static bool must_give_up(tgr_group *group, const struct tgr_message *message, double waited) {
    receive_notices(group);
    tgr_notice *mine = note_wait(group, message, waited);
    if (message->state == TGR_WRONG_SIZE || in_another_call(group, message)) {
        tgr_set_error(&mine->failure, TGR_INVALID,
                      "it is out of step with rank %d on %s. Start all ranks with the same command",
                      message->peer, group->hosts[message->peer]);
        return true;
    }
    return message->state == TGR_LOST || waited > group->timeout || failure_announced(group);
}

/* Waits until the batch is delivered or the group is broken. */
static void keep_waiting(tgr_group *group, tgr_batch *batch) {
    double since = omp_get_wtime();
    bool told = false;
    for (size_t delivered = batch->delivered; !tgr_batch_poll(group, batch);) {
        double now = omp_get_wtime();
        if (batch->delivered > delivered) {
            delivered = batch->delivered;
            since = now;
        }
        double waited = now - since;
        const struct tgr_message *message = &batch->messages[delivered];
        if (waited > sleep_after && must_give_up(group, message, waited)) {
            tgr_batch_drop(group, batch);
            check_liveness(group);
            return;
        }
        if (waited > tell_after && !told) {
            send_notice(group, group->own_failure.status != TGR_OK);
            told = true;
        }
        pause_after(group, waited);
    }
}

static void wait_for_ranks(tgr_group *group, tgr_batch *batch) {
    if (batch->out_of_memory && !tgr_group_broken(group)) {
        (void)tgr_no_memory(&note_wait(group, &(struct tgr_message){0}, 0)->failure);
        check_liveness(group);
    }
    if (group->call % CALLS_BETWEEN_CLEARINGS == 0)
        receive_notices(group); /* or they would pile up on a rank that never waits long */
    if (!tgr_group_broken(group) && !tgr_batch_poll(group, batch))
        keep_waiting(group, batch);
}

/* The links of a study keep the time limit themselves, and know which site is missing. */
static void wait_for_sites(tgr_group *group, tgr_batch *batch) {
    tgr_error *failure = &group->failure;
    if (batch->out_of_memory)
        (void)tgr_no_memory(failure);
    double since = omp_get_wtime();
    for (size_t delivered = 0; !tgr_group_broken(group) && !tgr_batch_poll(group, batch);) {
        since = batch->delivered > delivered ? omp_get_wtime() : since;
        delivered = batch->delivered;
        const struct tgr_message *message = &batch->messages[delivered];
        double waited = omp_get_wtime() - since;
        if (group->transport->wait(group->channel, message->peer, waited, failure) != TGR_OK)
            return;
        if (group->own_failure.status != TGR_OK && waited > leave_after)
            *failure = group->own_failure;
        else if (message->state != TGR_PENDING && waited > leave_after)
            tgr_set_error(failure, TGR_SYSTEM, "this site is out of step with %s",
                          group->hosts[message->peer]);
    }
}

tgr_status tgr_batch_wait(tgr_group *group, tgr_batch *batch, tgr_error *error) {
    (group->transport->wait ? wait_for_sites : wait_for_ranks)(group, batch);
    tgr_batch_drop(group, batch);
    if (tgr_group_broken(group) && error)
        *error = group->failure;
    return group->failure.status;
}
