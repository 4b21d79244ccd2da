/* The option `positive`, which makes two classes of the labels. */
#ifndef TGR_DATA_POSITIVE_H
#define TGR_DATA_POSITIVE_H

#include "data/draft.h"

/* Whether the option, which may be NULL, has the form ">N". A label may start with '>' too. */
bool tgr_is_threshold(const char *positive);

/* Puts the option into the encoding, with its two classes unless a regression fits the 0 and 1. */
tgr_status tgr_keep_positive(tgr_draft *draft, bool as_classes, tgr_error *error);

#endif
