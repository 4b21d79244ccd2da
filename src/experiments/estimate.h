/* Measured numbers with their standard errors. */
#ifndef TGR_EXPERIMENTS_ESTIMATE_H
#define TGR_EXPERIMENTS_ESTIMATE_H

#include <stddef.h>

/* Without noise, only the value is set. */
typedef struct {
    double value, error;
    int freedom;   /* the degrees of freedom of the standard error */
    size_t chosen; /* if not 0, it is the most surprising of so many */
} tgr_estimate;

/* The mean of at least two independent samples. */
tgr_estimate tgr_sample_mean(const double *samples, size_t count);

/* The distance from its expectation that noise alone takes the estimate past once in 1,000 times.
 */
double tgr_noise_margin(const tgr_estimate *estimate);

#endif
