/* Student's t distribution. With infinitely many degrees of freedom it is the standard normal. */
#ifndef TGR_MODEL_STUDENT_H
#define TGR_MODEL_STUDENT_H

/* The probability that |T| > |t|, which keeps its digits far into the tail. */
double tgr_two_sided_p(double t, double degrees);

/* The t > 0 that has that probability. `degrees` is at least 1. */
double tgr_critical_value(double p, double degrees);

#endif
