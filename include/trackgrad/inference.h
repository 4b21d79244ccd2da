/* The table of coefficients that the option `inference` asks for. */
#ifndef TRACKGRAD_INFERENCE_H
#define TRACKGRAD_INFERENCE_H

#include "trackgrad/train.h"

typedef enum {
    TGR_TERM_ESTIMATED = 0,
    TGR_TERM_ALIASED, /* other terms add up to it, so the data cannot tell its effect from theirs */
    TGR_TERM_SEPARATED /* it helps to predict some rows perfectly, and has no finite estimate */
} tgr_term_status;

/* One row of the table. All numbers are NaN unless the term is estimated. */
typedef struct {
    const char *term; /* such as "(intercept)", "age" or "ward=surgery" */
    tgr_term_status status;
    double estimate, std_error;
    double statistic, p_value; /* estimate / std_error, and its two-sided test */
    double lower, upper;       /* the 95% interval */
} tgr_coefficient;

/* Later versions add fields only at the end. */
typedef struct {
    const tgr_coefficient *coefficients; /* the intercept, and then the features in order */
    size_t count;
    bool robust;               /* the standard errors are sandwich estimates (HC0) */
    double degrees_of_freedom; /* of Student's t; infinite if the statistic is taken as normal */
    const char *ratio;         /* what exp(estimate) is, such as "odds ratio"; may be NULL */
    const char *const *warnings;
    size_t warning_count;
} tgr_inference;

/* Valid as long as the run is. NULL without the option `inference`, and until the run has converged
 * or found that there is no finite optimum. */
TGR_API const tgr_inference *tgr_run_inference(const tgr_run *run);

#endif
