/* One attempt of all sites at a study's run. */
#ifndef TGR_STUDY_SESSION_H
#define TGR_STUDY_SESSION_H

#include "study/member.h"

/* Meets the other sites, trains from the start or from a checkpoint, and sets `member->fit`. It
 * succeeds only if every site has the result. */
tgr_status tgr_hold_session(tgr_member *member, tgr_error *error);

#endif
