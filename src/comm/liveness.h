/* Finding which rank is the cause when a message does not come under MPI.
 *
 * The rank that is late with a message is often just waiting for another one. So the first rank to
 * run out of time starts a liveness check: every rank that is waiting says for which, and the chain
 * ends at the silent one. */
#ifndef TGR_COMM_LIVENESS_H
#define TGR_COMM_LIVENESS_H

#include "comm/state.h"

/* Makes this rank's notice say that it has waited so many seconds for `message`, and returns it. */
tgr_notice *tgr_note_wait(tgr_group *group, const struct tgr_message *message, double waited);

/* Sends that notice to the rank that this one waits for, or to `all`. */
void tgr_send_notice(tgr_group *group, bool all);
void tgr_receive_notices(tgr_group *group);

/* Whether the wait for a message has to be given up. */
bool tgr_must_give_up(tgr_group *group, const struct tgr_message *message, double waited);

/* Breaks the group, with a reason on which all ranks that still hear each other agree. */
void tgr_check_liveness(tgr_group *group);

/* Sets `error` to `failure`, as that of the given rank. Returns its status. */
tgr_status tgr_group_blame(const tgr_group *group, int rank, const tgr_error *failure,
                           tgr_error *error);

#endif
