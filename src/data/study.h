/* How the steps differ in a study, where a site's facts do not simply go to all others. Numbers are
 * summed under masks. A JSON fact either is open and holds no statistic, or stays at its site. */
#ifndef TGR_DATA_STUDY_H
#define TGR_DATA_STUDY_H

#include "data/steps.h"

/* Whether the study's options name a column of a part, given their `choices` in its own header. */
bool tgr_is_named(const tgr_choices *choices, size_t column);

/* The part's header as a JSON array, with a stand-in for each column that the study does not name.
 */
tgr_status tgr_named_columns(const tgr_draft *draft, const tgr_part *part, json_t **names,
                             tgr_error *error);

#endif
