/* From options and a network to what a method is planned for. */
#ifndef TGR_SOLVER_SETTING_H
#define TGR_SOLVER_SETTING_H

#include "exchange/compress.h"
#include "method/method.h"
#include "network/mixing.h"

/* The option `method`, whose default depends on `l1`. */
const char *tgr_chosen_method(const tgr_options *options);

/* The bound that the method sets on λₙ; −1 if it sets none, or the option `unchecked` waives it. */
double tgr_least_eigenvalue(const tgr_method *method, const tgr_options *options);

/* Fills in all of a setting that does not depend on the objective, and the compressor if the method
 * or the options have one. The options must outlive the setting. */
tgr_status tgr_complete_setting(tgr_setting *setting, const tgr_method *method,
                                const tgr_mixing *mixing, const tgr_options *options,
                                size_t dimension, tgr_compressor *compressor, tgr_error *error);

#endif
