/* What the methods do, exactly, on f_i = (h/2)‖x − b_i‖² with a constant step γ.
 *
 * In the eigenvectors of W each method falls apart into scalar recursions, or modes, that depend
 * only on the eigenvalue λ and on a = γh. A diagonal Hessian has such modes for each entry. */
#ifndef TGR_THEORY_EXACT_H
#define TGR_THEORY_EXACT_H

#include "objective/quadratic.h"

typedef enum { TGR_GT, TGR_DSGD, TGR_D2, TGR_CLASSIC_COUNT } tgr_classic;

/* As the option `method` spells it. */
const char *tgr_classic_name(tgr_classic method);

/* The factor by which a mode shrinks per iteration, in the long run. At λ = 1 it is the mean's. */
double tgr_mode_radius(tgr_classic method, double lambda, double a);

/* How far D-SGD's nodes stay apart per unit of heterogeneity in one mode: γλ/(1 − λ(1 − a)). */
double tgr_dsgd_bias(double lambda, double step, double h);

/* The open interval of steps that converge. It is empty if least ≥ most. */
typedef struct {
    double least, most;
} tgr_steps;
tgr_steps tgr_stable_steps(tgr_classic method, const tgr_quadratic_spec *spec, double lambda_n);

/* Expectations at stationarity. */
typedef struct {
    double mean;      /* ‖x̄ − x*‖² */
    double gap;       /* f(x̄) − f* */
    double consensus; /* the part of (1/n) Σ ‖x_i − x̄‖² that comes from noise */
    double bias;      /* and the part from heterogeneity ζ, averaged over its directions */
} tgr_floor;

/* For noise N(0, σ²I/d) and a stable step. `eigenvalues` has all of W's, the 1 first. */
tgr_floor tgr_noise_floor(tgr_classic method, const tgr_quadratic_spec *spec, double step,
                          const double *eigenvalues, size_t nodes);

#endif
