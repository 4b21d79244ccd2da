/* The option `min-count`: nothing that leaves a host may single out fewer rows than that.
 *
 * Leaving a rare value's name out is not enough. Any pattern of features that only a few rows have
 * can be solved for in the sums over rows, so those rows must come to look like many others. */
#ifndef TGR_DATA_PRIVACY_H
#define TGR_DATA_PRIVACY_H

#include "data/draft.h"

static inline bool tgr_is_rare(const tgr_draft *draft, size_t rows) {
    return rows > 0 && rows < draft->min_count;
}

/* Whether a column must be hidden, if its usual value has `usual` rows and all others have
 * `others`. Values without a majority, such as five different ones, set no row apart. */
static inline bool tgr_must_hide(const tgr_draft *draft, size_t usual, size_t others) {
    return tgr_is_rare(draft, usual + others) || (tgr_is_rare(draft, others) && usual >= others);
}

/* Tells the user that values were hidden in so many columns. `first` is the name of the first of
 * them, or NULL in a matrix. */
void tgr_note_hidden(const tgr_draft *draft, const tgr_part *part, const char *first,
                     size_t columns);

#endif
