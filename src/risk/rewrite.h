/* Changing a risk's rows to new variables, and recording that in its basis. All calls are
 * collective, and come before the risk settles. */
#ifndef TGR_RISK_REWRITE_H
#define TGR_RISK_REWRITE_H

#include "risk/moments.h"

/* Takes the mean off features and targets that are so far from 0 that it would cost digits, and
 * measures the scaling again if there are any. */
tgr_status tgr_remove_offsets(tgr_risk *risk, tgr_row_sums *sums, tgr_scaling *scaling,
                              tgr_error *error);

/* Makes room in the basis for `count` more replacements, past its own count. */
tgr_status tgr_reserve_replacements(tgr_risk *risk, size_t count, tgr_error *error);

/* Applies the basis's replacements from number `first` on. They are in ascending order of column,
 * and none mixes in a column that another replaces. */
tgr_status tgr_apply_replacements(tgr_risk *risk, size_t first, tgr_error *error);

/* Sets the flagged features to 0 in every row. The risk must own its rows. */
tgr_status tgr_clear_features(tgr_risk *risk, const bool *flagged, tgr_error *error);

#endif
