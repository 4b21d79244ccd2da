/* The estimates of a linear model with one output and no penalty, and their variances. */
#ifndef TGR_CONVEX_ESTIMATES_H
#define TGR_CONVEX_ESTIMATES_H

#include "convex/expansion.h"
#include "risk/moments.h"
#include "trackgrad/inference.h"

enum { TGR_MOST_TERMS = 4096 };

/* The arrays are by the user's parameters, with the intercept last. */
typedef struct {
    double
        *estimate; /* a model that predicts rightly: 0 where aliased, and large where separated */
    double *variance;
    tgr_term_status *status;
    size_t rank;     /* the parameters that are not aliased */
    double deviance; /* for least squares, the weighted sum of squared residuals */
} tgr_estimates;

typedef struct {
    tgr_expansion *at;
    const tgr_scaling *scaling;
    const double *unit;      /* per parameter: the spread of its feature, as the user gave it */
    const double *x;         /* near the optimum, or far along `direction` */
    const double *direction; /* along which f falls for ever; NULL if there is none */
    bool robust;
} tgr_estimate_request;

/* Takes Newton steps from x until they are negligible beside the standard errors. Release the
 * result even after a failure. Collective. */
tgr_status tgr_estimate(const tgr_estimate_request *request, tgr_estimates *result,
                        tgr_error *error);
void tgr_estimates_release(tgr_estimates *estimates);

#endif
