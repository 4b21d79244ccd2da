/* A schedule of steps, from and to the text of the options `decay` and `warmup`. */
#ifndef TGR_SOLVER_DECAY_H
#define TGR_SOLVER_DECAY_H

#include "engine/schedule.h"
#include "options/settings.h"

/* Sets all but the size and the momentum. The decays auto and none are constant. */
tgr_status tgr_parse_schedule(const tgr_settings *settings, tgr_schedule *schedule,
                              tgr_error *error);

typedef struct {
    char text[512];
} tgr_decay_text;

/* The decay, as the option would give it. */
tgr_decay_text tgr_decay_name(const tgr_schedule *schedule);

#endif
