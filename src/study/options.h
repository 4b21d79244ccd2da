/* The options that a study file sets for all its sites. */
#ifndef TGR_STUDY_OPTIONS_H
#define TGR_STUDY_OPTIONS_H

#include "study/study.h"

/* Sets `study->options` from the file's object of that name. */
tgr_status tgr_take_study_options(tgr_study *study, json_t *given, tgr_error *error);

#endif
