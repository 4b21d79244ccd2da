/* The step of each iteration. */
#include "engine/schedule.h"

#include <float.h>
#include <math.h>

/* Past the span the last step holds. It is never 0, since some methods divide by it. */
static double cosine_share(const tgr_schedule *schedule, double done) {
    double since_warmup = fmax(fmin(done, schedule->span - 1) - schedule->warmup, 0);
    double wave = pow(cos(M_PI_2 * since_warmup / (schedule->span - schedule->warmup)), 2);
    return schedule->factor + (1 - schedule->factor) * wave; /* cos²(a/2) = (1 + cos a)/2 */
}

static double decayed_step(const tgr_schedule *schedule, double done) {
    double cuts = 0;
    switch (schedule->decay) {
    case TGR_DECAY_POWER:
        return schedule->power == 0
                   ? schedule->size
                   : schedule->size / pow(1 + done / schedule->span, schedule->power);
    case TGR_DECAY_COSINE:
        return schedule->size * cosine_share(schedule, done);
    case TGR_DECAY_STEPS:
        cuts = floor(done / schedule->span);
        break;
    case TGR_DECAY_MILESTONES:
        for (int k = 0; k < schedule->milestone_count; k++)
            cuts += done >= schedule->milestones[k];
        break;
    }
    return schedule->size * fmax(pow(schedule->factor, cuts), DBL_EPSILON);
}

double tgr_step_at(const tgr_schedule *schedule, int64_t iteration) {
    double t = fmax((double)iteration, 1), step = decayed_step(schedule, t - 1);
    return t < schedule->warmup ? step * t / schedule->warmup : step;
}
