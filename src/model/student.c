/* Student's t distribution, through the regularised incomplete beta function. */
#include "model/student.h"

#include <float.h>
#include <math.h>

enum { MOST_TERMS = 1000 };

/* Past this, the continued fraction has fewer digits left than the normal limit has. */
static const double NORMAL_DEGREES = 1e10;

/* 1/(1 + d₁/(1 + d₂/(1 + ...))) of DLMF 8.17.22, by Lentz's method. It converges fast for
 * x < (a + 1)/(a + b + 2). */
static double beta_fraction(double a, double b, double x) {
    double value = 1, above = 1, below = 0;
    for (int n = 1; n <= MOST_TERMS; n++) {
        double m = floor(n / 2.0);
        double d = (n % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + n - 1) * (a + n));
        below = 1 / (1 + d * below);
        above = 1 + d / above;
        value *= above * below;
        if (n % 2 && fabs(above * below - 1) <= DBL_EPSILON)
            break;
    }
    return 1 / value;
}

/* log(Γ(a + ½)/Γ(a)). The two logarithms cancel for a large a, where Stirling's series does not. */
static double log_gamma_ratio(double a) {
    int sign = 0;
    if (a < 1000)
        return lgamma_r(a + 0.5, &sign) - lgamma_r(a, &sign);
    return log(a) / 2 - 1 / (8 * a) + 1 / (192 * a * a * a);
}

/* I_x(ν/2, ½), with x = ν/(ν + t²). */
double tgr_two_sided_p(double t, double degrees) {
    double a = degrees / 2, odds = t * t / degrees;
    if (degrees > NORMAL_DEGREES || !isfinite(odds))
        return erfc(fabs(t) * M_SQRT1_2);
    double x = 1 / (1 + odds), rest = odds / (1 + odds);
    double front = exp(log_gamma_ratio(a) - a * log1p(odds)) * sqrt(rest / M_PI);
    return rest > 1.5 / (a + 2.5) ? front / a * beta_fraction(a, 0.5, x)
                                  : 1 - 2 * front * beta_fraction(0.5, a, rest);
}

double tgr_critical_value(double p, double degrees) {
    double low = 0,
           high = 1 / p; /* past the value for one degree of freedom, which is the largest */
    while (high - low > 2 * DBL_EPSILON * high) {
        double middle = (low + high) / 2;
        *(tgr_two_sided_p(middle, degrees) > p ? &low : &high) = middle;
    }
    return high;
}
