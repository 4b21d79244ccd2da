/* Messages between two ranks of a group, with a time limit. */
#ifndef TGR_COMM_MESSAGES_H
#define TGR_COMM_MESSAGES_H

#include "comm/group.h"
#include "comm/state.h"

/* Makes room for `count` messages of `bytes` in all, so that starting them allocates nothing. */
bool tgr_batch_reserve(tgr_batch *batch, size_t count, size_t bytes);

/* Start a message of any size. Failures show in tgr_batch_wait. */
void tgr_batch_send(tgr_group *group, tgr_batch *batch, int peer, tgr_tag tag, const void *data,
                    size_t bytes);
void tgr_batch_receive(tgr_group *group, tgr_batch *batch, int peer, tgr_tag tag, void *data,
                       size_t bytes);

/* Lets messages move, and returns whether all have been delivered. */
bool tgr_batch_poll(tgr_group *group, tgr_batch *batch);

/* Waits for all messages and empties the batch. A failure breaks the group. */
tgr_status tgr_batch_wait(tgr_group *group, tgr_batch *batch, tgr_error *error);

/* Gives up on the messages that are left, and empties the batch. */
void tgr_batch_drop(tgr_group *group, tgr_batch *batch);

#endif
