/* What a study adds to a group. For this layer only. */
#ifndef TGR_COMM_ROUND_STATE_H
#define TGR_COMM_ROUND_STATE_H

#include <stdio.h>

#include "comm/frame.h"
#include "comm/masks.h"
#include "comm/route.h"
#include "comm/state.h"
#include "comm/study.h"

struct tgr_rounds {
    char **names;
    tgr_route route;
    tgr_masks *masks; /* NULL in a dry run */
    FILE *log;

    uint64_t count, digest;
    const char *subject, *second_subject; /* of the round under way */
    struct {
        double *values;
        size_t count;
        const char *subject;
    } waiting; /* a sum that will travel with the next one */
    unsigned own_signals, signals;
    tgr_study_cost cost;
    tgr_error stop; /* why the study has stopped */

    tgr_frame own, incoming, total;
    tgr_batch sends;
    tgr_open_part *parts;
    tgr_key_card *cards;
};

#endif
