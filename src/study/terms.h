/* What two sites compare before they talk. */
#ifndef TGR_STUDY_TERMS_H
#define TGR_STUDY_TERMS_H

#include "study/study.h"

/* Sets the roster's terms and the study's digest. They hold what the file means, so its spacing,
 * the order of its options and the spelling of its numbers do not count. */
tgr_status tgr_state_terms(tgr_study *study, tgr_error *error);

#endif
