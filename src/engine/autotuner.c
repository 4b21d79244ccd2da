/* The thread autotuner, which chooses how many threads to use. */
#include "engine/autotuner.h"

#include <math.h>
#include <omp.h>

enum { TRIAL_ITERATIONS = 6, REST_PER_TRIAL = 50 };
static const double TRIAL_SECONDS = 2e-4, LONGEST_TRIED = 3e-3;

int64_t tgr_autotuner_begin(tgr_autotuner *autotuner, int workers, int64_t wanted) {
    autotuner->began = omp_get_wtime();
    if (workers == 1 || autotuner->seconds_each == 0 ||
        (autotuner->seconds_each > LONGEST_TRIED && autotuner->threads == workers))
        return wanted;
    double trial = fmax(TRIAL_ITERATIONS, TRIAL_SECONDS / autotuner->seconds_each);
    if (autotuner->began < autotuner->next_trial)
        return (int64_t)fmin((double)wanted, trial + (autotuner->next_trial - autotuner->began) /
                                                         autotuner->seconds_each);
    if ((double)wanted < trial)
        return wanted;
    autotuner->settled = autotuner->threads;
    autotuner->threads = autotuner->threads == workers ? (workers + 1) / 2 : workers;
    return (int64_t)trial;
}

void tgr_autotuner_end(tgr_autotuner *autotuner, int64_t done) {
    double now = omp_get_wtime(), each = (now - autotuner->began) / (double)done;
    /* A trial that wins is followed by another at once, because it may only have beaten a cold
     * start or a short stall. */
    if (autotuner->settled && each >= autotuner->seconds_each) {
        autotuner->threads = autotuner->settled;
        autotuner->next_trial = now + REST_PER_TRIAL * (now - autotuner->began);
    } else if (done >= TRIAL_ITERATIONS) { /* with fewer, starting and ending would dominate */
        autotuner->seconds_each = each;
    }
    autotuner->settled = 0;
}
