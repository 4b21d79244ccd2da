/* A loss ℓ(z, y) of a row's scores z and its target y, with all that the library needs to know of
 * it. A new loss is a file that defines one descriptor, and a line in loss/losses.def.
 *
 * Every loss is convex in z, and its infimum over z is 0. */
#ifndef TGR_LOSS_LOSS_H
#define TGR_LOSS_LOSS_H

#include "kernel/kernel.h"

typedef enum {
    TGR_REGRESSION, /* one score; the target is a value */
    TGR_BINARY,     /* one score; the target is 0 or 1 */
    TGR_MULTICLASS  /* a score per class; the target is the class's index */
} tgr_loss_task;

/* How far a loss's bound on its curvature can be trusted. */
typedef enum {
    TGR_BOUND_HOLDS,    /* at every z */
    TGR_BOUND_ATTAINED, /* it holds, and every row reaches it at z = 0 */
    TGR_BOUND_TYPICAL /* there is no bound for all z, and this is the curvature's scale at z = 0 */
} tgr_bound_kind;

/* One row, at its current scores. Each array has `outputs` entries. */
typedef struct {
    const double *score, *derivative;
    size_t outputs;
    double target, parameter;
} tgr_loss_point;

typedef struct {
    const char *name;  /* for --model */
    const char *title; /* of the model, for the heading of a report */
    tgr_loss_task task;
    double parameter; /* the default of the positive number in "name:NUMBER"; 0 if there is none */

    bool counts_events;    /* the target is a number of events, and exp(z) their rate */
    bool takes_exposure;   /* a row's expected count may be that rate times an exposure */
    bool variance_is_mean; /* the standard errors assume so, and a large deviance is warned of */
    const char *ratio;     /* what exp(a coefficient) is called, if it has a name */

    /* The loss is no sum over rows, but a function of all scores of a stratum, whose rows have
     * times. It then has none of the functions below, and loss/partial_likelihood.h takes their
     * place. */
    bool stratified;

    /* The value and derivative: a vector kernel, or else a function of one score. */
    tgr_loss_kernel kernel;
    tgr_scalar_loss *evaluate;

    /* Writes h, where the Hessian in z is diag(h), or diag(h) − h hᵀ for TGR_MULTICLASS. */
    void (*curvature)(const tgr_loss_point *at, double *h);
    double curvature_bound; /* on that Hessian's eigenvalues */
    tgr_bound_kind bound_kind;
    double slope_bound; /* on each |∂ℓ/∂z|; 0 if none is known */
    bool quadratic;     /* the curvature is the same at every z */
    bool linear_tails;  /* |ℓ′| is at most the parameter */
    bool of_residual;   /* ℓ depends on z − y alone, so targets may be shifted */

    /* The conjugate ℓ*, in the form that does not cancel. Shortens `change` until
     * α = derivative + change is in the domain of ℓ*, and returns a bound on ℓ(z) + ℓ*(α) − αᵀz. */
    double (*dual_gap)(const tgr_loss_point *at, double *change);

    /* How far `move` is from a direction along which ℓ never rises; 0 if it is one. NULL for a loss
     * that rises in every direction, and so always has a finite optimum. */
    double (*setback)(const tgr_loss_point *at, const double *move);

    /* The link, from scores to a value or a class's index, and to each class's probability. NULL if
     * the prediction is the score, and for a regression. */
    double (*predict)(const double *score, size_t outputs);
    void (*probabilities)(const double *score, size_t outputs, double *probability);
} tgr_loss;

#define TGR_LOSS(name) extern const tgr_loss tgr_##name##_loss;
#include "loss/losses.def"
#undef TGR_LOSS

/* The loss of a --model such as "logistic" or "huber:2", or NULL if it names none. */
const tgr_loss *tgr_loss_named(const char *model);

/* The default loss for that many classes, or for values if that is 0. */
const tgr_loss *tgr_default_loss(size_t classes);

/* Whether a --model names a stratified loss. */
bool tgr_names_stratified_loss(const char *model);

/* Whether the loss is a negative log-likelihood, whose Hessian gives standard errors. */
bool tgr_loss_has_inference(const tgr_loss *loss);

/* The names of the losses that are `wanted`, or of all if that is NULL. Commas part them, and
 * `last_joint` comes before the last: "logistic, poisson and cox" for " and ". */
typedef struct {
    char text[256];
} tgr_loss_list;
tgr_loss_list tgr_loss_names(bool (*wanted)(const tgr_loss *loss), const char *last_joint);

#endif
