/* The step of each iteration. */
#ifndef TGR_ENGINE_SCHEDULE_H
#define TGR_ENGINE_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

/* The share of the step that is left after k = t − 1 iterations. */
typedef enum {
    TGR_DECAY_POWER,     /* 1/(1 + k/span)^power, which is constant if the power is 0 */
    TGR_DECAY_COSINE,    /* half a cosine wave from 1 to `factor`, from the warm-up to `span` */
    TGR_DECAY_STEPS,     /* factor^⌊k/span⌋ */
    TGR_DECAY_MILESTONES /* factor^(the number of milestones up to k) */
} tgr_decay;

enum { TGR_MOST_MILESTONES = 16 };

/* Iteration t takes the step  size × the decay's share × min(t/warmup, 1). */
typedef struct {
    double size;
    double momentum; /* for methods that use one */
    double warmup;   /* 0 for none */
    tgr_decay decay;
    double span, power, factor;
    double milestones[TGR_MOST_MILESTONES];
    int milestone_count;
} tgr_schedule;

double tgr_step_at(const tgr_schedule *schedule, int64_t iteration);

static inline bool tgr_decays(const tgr_schedule *schedule) {
    return schedule->decay != TGR_DECAY_POWER || schedule->power != 0;
}

static inline bool tgr_is_constant(const tgr_schedule *schedule) {
    return !tgr_decays(schedule) && schedule->warmup == 0;
}

#endif
