/* Deriving options, for the runs that the library makes for itself. */
#include "options/changes.h"

#include "base/error.h"
#include "base/text.h"

tgr_status tgr_options_with(const tgr_options *base, const char *const *changes,
                            tgr_options **options, tgr_error *error) {
    *options = NULL;
    TGR_TRY(tgr_options_copy(base, options, error));
    for (; changes[0]; changes += 2)
        TGR_TRY(tgr_options_set(*options, changes[0], changes[1], error));
    return TGR_OK;
}

tgr_status tgr_options_set_number(tgr_options *options, const char *name, double value,
                                  tgr_error *error) {
    return tgr_options_set(options, name, tgr_number(value).text, error);
}
