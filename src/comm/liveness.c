/* Notices between ranks, and the liveness check. */
#include "comm/liveness.h"

#include <omp.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

tgr_status tgr_group_blame(const tgr_group *group, int rank, const tgr_error *failure,
                           tgr_error *error) {
    tgr_status status = failure->status;
    return tgr_fail(error, status, "rank %d on %s: %s", rank, group->hosts[rank], failure->message);
}

/* It does not wait: a notice is small enough to leave at once, and the peer may be dead. */
void tgr_send_notice(tgr_group *group, bool all) {
    const tgr_notice *mine = &group->notices[group->rank];
    for (int peer = 0; peer < group->size; peer++)
        if (peer != group->rank && (all || peer == mine->awaited))
            group->transport->send(group->channel, peer, TGR_TAG_NOTICE, mine, sizeof *mine, NULL);
}

void tgr_receive_notices(tgr_group *group) {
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
        tgr_receive_notices(group);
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

void tgr_check_liveness(tgr_group *group) {
    group->notices[group->rank].kind = TGR_ALIVE;
    tgr_send_notice(group, true);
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
        tgr_set_error(&group->failure, TGR_SYSTEM,
                      "lost touch with rank %d on %s: it has stopped, or the link to it is down",
                      silent, group->hosts[silent]);
}

tgr_notice *tgr_note_wait(tgr_group *group, const struct tgr_message *message, double waited) {
    tgr_notice *mine = &group->notices[group->rank];
    *mine = (tgr_notice){TGR_WAITING, message->peer, waited,
                         group->call, message->tag,  group->own_failure};
    return mine;
}

bool tgr_must_give_up(tgr_group *group, const struct tgr_message *message, double waited) {
    tgr_receive_notices(group);
    tgr_notice *mine = tgr_note_wait(group, message, waited);
    if (message->state == TGR_WRONG_SIZE || in_another_call(group, message)) {
        tgr_set_error(&mine->failure, TGR_INVALID,
                      "it is out of step with rank %d on %s. Start all ranks with the same command",
                      message->peer, group->hosts[message->peer]);
        return true;
    }
    return message->state == TGR_LOST || waited > group->timeout || failure_announced(group);
}
