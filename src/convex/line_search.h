/* The objective at several points of a line, in one pass over the rows. */
#ifndef TGR_CONVEX_LINE_SEARCH_H
#define TGR_CONVEX_LINE_SEARCH_H

#include <float.h>

#include "convex/expansion.h"

/* A value of f is known to about this share of itself. */
#define TGR_VALUE_ROUNDING (16 * DBL_EPSILON)

/* Finds the power of two t that gives the least f(x + t × move), where x is the expansion's point,
 * among `longest` and the next few below it. If none lowers f, it tries shorter ones, and at last
 * gives 0. Collective. */
tgr_status tgr_search_line(tgr_expansion *at, const double *move, double l1, double longest,
                           double *length, tgr_error *error);

#endif
