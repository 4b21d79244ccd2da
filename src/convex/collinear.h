/* Replacing the features that others nearly repeat. */
#ifndef TGR_CONVEX_COLLINEAR_H
#define TGR_CONVEX_COLLINEAR_H

#include "risk/moments.h"

/* Replaces each such feature by what a regression on the others leaves of it, or by 0 if only
 * rounding is left, and keeps `scaling` current. Under a diagonal form it looks only at a few
 * features that are like time stamps. Otherwise `*gram` gets the final features' Gram matrix, to
 * free. Collective. */
tgr_status tgr_separate_collinear(tgr_risk *risk, tgr_row_sums *sums, tgr_scaling *scaling,
                                  tgr_form form, double **gram, tgr_error *error);

#endif
