/* The units in which vectors are compressed: those of centred features with equal curvature.
 * In the data's own units, a compressor would drown the small weight of a large feature. */
#ifndef TGR_PRECONDITION_STANDARDIZE_H
#define TGR_PRECONDITION_STANDARDIZE_H

#include "precondition/precondition.h"

/* out = diag(M)^−½ T⁻¹ v, for one row. Without a preconditioner, a copy. */
void tgr_standardize(const tgr_preconditioner *P, const void *v, void *out);

/* Its inverse. */
void tgr_unstandardize(const tgr_preconditioner *P, const void *v, void *out);

#endif
