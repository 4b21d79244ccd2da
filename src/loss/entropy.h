/* The duality gap of a cross-entropy loss, which is a Kullback–Leibler divergence. */
#ifndef TGR_LOSS_ENTROPY_H
#define TGR_LOSS_ENTROPY_H

#include "base/memory.h"

/* A bound on one class's term q log(q/p) − (q − p), for q = p + change ≥ 0. The term's second
 * derivative is 1/q, which gives change²/(2 min(p, q)), and log t ≤ t − 1 gives change²/p. */
static inline double tgr_divergence_bound(double p, double change) {
    return change == 0 ? 0 : change * change / TGR_MAX(p, 2 * TGR_MIN(p, p + change));
}

#endif
