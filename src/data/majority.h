/* Boyer and Moore's vote, which finds in one pass the value that most rows have, if there is one.
 */
#ifndef TGR_DATA_MAJORITY_H
#define TGR_DATA_MAJORITY_H

#include <stddef.h>

/* Start from zeros. Without a majority, `value` may end as any of the values. */
typedef struct {
    double value;
    size_t lead;
} tgr_vote;

static inline void tgr_cast_votes(tgr_vote *ballot, double value, size_t rows) {
    if (ballot->value == value)
        ballot->lead += rows;
    else if (ballot->lead >= rows)
        ballot->lead -= rows;
    else
        *ballot = (tgr_vote){value, rows - ballot->lead};
}

#endif
