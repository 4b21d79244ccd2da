/* The objective at several points of a line, in one pass over the rows. */
#ifndef TGR_CONVEX_LINE_SEARCH_H
#define TGR_CONVEX_LINE_SEARCH_H

#include "convex/expansion.h"

/* How well f is known at the expansion's point. */
double tgr_value_rounding(const tgr_expansion *at, double l1);

/* What the l1 penalty gains from that point x to x + length × move. */
double tgr_l1_change(const tgr_expansion *at, double l1, double length, const double *move);

/* Finds the power of two t that gives the least f(x + t × move), where x is the expansion's point,
 * among `longest` and the next few below it. If none lowers f, it tries shorter ones, and at last
 * gives 0. Collective. */
tgr_status tgr_search_line(tgr_expansion *at, const double *move, double l1, double longest,
                           double *length, tgr_error *error);

#endif
