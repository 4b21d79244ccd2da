/* Starting messages, and waiting for them. */
#include "comm/messages.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/liveness.h"

/* MPI counts in int. Pieces well below that also show that a slow transfer is making progress. */
enum { PIECE_BYTES = 64 << 20 };

/* Seconds into a wait at which it starts to yield the core, starts to sleep and to heed notices,
 * and tells others about itself. */
static const double yield_after = 1e-4, sleep_after = 0.02, tell_after = 0.3;

/* Seconds after which a site that has failed stops waiting for the round that would report this.
 * Its neighbours may be exchanging rows instead, and then learn of the failure when it leaves.
 * After a lost message, the links get the same time to find the cause. */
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

/* MPI can cancel only receives. A study's links, which have `wait`, can cancel sends too. */
void tgr_batch_drop(tgr_group *group, tgr_batch *batch) {
    for (size_t k = batch->delivered; k < batch->count; k++)
        if ((batch->messages[k].incoming || group->transport->wait) &&
            batch->messages[k].state == TGR_PENDING)
            group->transport->cancel(&batch->messages[k].ticket);
    batch->count = batch->delivered = 0;
}

static void pause_after(const tgr_group *group, double waited) {
    if (waited > sleep_after)
        usleep(waited > 1 ? 1000 : 50);
    else if (waited > yield_after || group->crowded)
        sched_yield();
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
        if (waited > sleep_after && tgr_must_give_up(group, message, waited)) {
            tgr_batch_drop(group, batch);
            tgr_check_liveness(group);
            return;
        }
        if (waited > tell_after && !told) {
            tgr_send_notice(group, group->own_failure.status != TGR_OK);
            told = true;
        }
        pause_after(group, waited);
    }
}

static void wait_for_ranks(tgr_group *group, tgr_batch *batch) {
    if (batch->out_of_memory && !tgr_group_broken(group)) {
        (void)tgr_no_memory(&tgr_note_wait(group, &(struct tgr_message){0}, 0)->failure);
        tgr_check_liveness(group);
    }
    if (group->call % CALLS_BETWEEN_CLEARINGS == 0)
        tgr_receive_notices(group); /* or they would pile up on a rank that never waits long */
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
            tgr_set_error(failure, TGR_SYSTEM,
                          "this site is out of step with %s. All sites need the same study, "
                          "version and kind of data",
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
