/* Measured numbers with their standard errors. */
#include "experiments/estimate.h"

#include <math.h>

#include "model/student.h"

static const double FALSE_ALARM = 1e-3;

tgr_estimate tgr_sample_mean(const double *samples, size_t count) {
    double n = (double)count, mean = 0, squares = 0;
    for (size_t k = 0; k < count; k++)
        mean += samples[k] / n;
    for (size_t k = 0; k < count; k++)
        squares += pow(samples[k] - mean, 2);
    return (tgr_estimate){
        .value = mean, .error = sqrt(squares / (n - 1) / n), .freedom = (int)count - 1};
}

/* The chance is shared among the candidates, as Bonferroni does. */
double tgr_noise_margin(const tgr_estimate *estimate) {
    if (estimate->freedom == 0)
        return 0;
    double chance = FALSE_ALARM / fmax((double)estimate->chosen, 1);
    return tgr_critical_value(chance, estimate->freedom) * estimate->error;
}
