/* Deriving options, for the runs that the library makes for itself. */
#ifndef TGR_OPTIONS_CHANGES_H
#define TGR_OPTIONS_CHANGES_H

#include "trackgrad/options.h"

/* A copy of `base`, or of the defaults if that is NULL, with some options changed. `changes` holds
 * a name, its value (NULL for the default), a name and so on, and ends with a NULL name. The caller
 * frees `*options` whatever the result. */
tgr_status tgr_options_with(const tgr_options *base, const char *const *changes,
                            tgr_options **options, tgr_error *error);

tgr_status tgr_options_set_number(tgr_options *options, const char *name, double value,
                                  tgr_error *error);

#endif
