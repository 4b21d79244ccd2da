/* Objectives for the experiments that the option `problem` lacks:
 *
 *     f_i(x) = h_i Σ_j φ(x_j) + ζ u_i Σ_j x_j / √d,    u_i = √2 cos(2πi/n).
 *
 * u is a ring's slowest mode. It has mean 0 and mean square 1, so x* = 0, f* = 0, and the
 * heterogeneity is exactly ζ. */
#ifndef TGR_EXPERIMENTS_TEST_OBJECTIVE_H
#define TGR_EXPERIMENTS_TEST_OBJECTIVE_H

#include "trackgrad/train.h"

typedef enum {
    TGR_BOWL,  /* φ = x²/2, with L = 1 */
    TGR_BASIN, /* φ = x⁴/4 up to |x| = 1, then straight: convex, flat at x*, with L = 3 */
    TGR_WELL   /* φ = x²/(1 + x²): concave past |x| = 0.58, with L = 2 */
} tgr_test_shape;

typedef struct {
    tgr_test_shape shape;
    size_t dimension;
    const double *start; /* NULL for zeros */
    bool graded;         /* h_i = 2i, counting from 1; otherwise h_i = 1 */
    double zeta, sigma;  /* the noise is N(0, σ²I/d) */
    bool slow_noise;     /* all nodes draw the same noise, and scale it by u_i */
    uint64_t seed;
} tgr_test_objective;

/* For a run in float64, in one process. The objective must outlive the run. */
tgr_oracle tgr_test_oracle(tgr_test_objective *objective);

#endif
