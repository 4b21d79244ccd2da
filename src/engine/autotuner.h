/* The thread autotuner, which chooses how many threads to use. Where cores are busy or share no
 * cache, half as many can be faster, which only timing shows. So short iterations are now and then
 * timed with the other number. No result depends on it.
 */
#ifndef TGR_ENGINE_AUTOTUNER_H
#define TGR_ENGINE_AUTOTUNER_H

#include <stdint.h>

typedef struct {
    int threads;
    int settled;         /* during a trial, the number to go back to; otherwise 0 */
    double seconds_each; /* of an iteration; 0 until it is known */
    double began, next_trial;
} tgr_autotuner;

/* Sets `threads`, and returns how many of the `wanted` iterations to run with them. */
int64_t tgr_autotuner_begin(tgr_autotuner *autotuner, int workers, int64_t wanted);
void tgr_autotuner_end(tgr_autotuner *autotuner, int64_t done);

#endif
