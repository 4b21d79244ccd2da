/* The table of coefficients: its tests and intervals, and its JSON and CSV forms. */
#ifndef TGR_MODEL_COEFFICIENTS_H
#define TGR_MODEL_COEFFICIENTS_H

#include <jansson.h>

#include "trackgrad/inference.h"

/* Fills in the statistic, the p-value and the interval from each estimate and its standard error.
 */
void tgr_test_coefficients(tgr_coefficient *coefficients, size_t count, double degrees_of_freedom);

/* A new array with an object per term; NULL without memory. */
json_t *tgr_coefficients_json(const tgr_inference *inference);

/* Writes coefficients.csv. */
tgr_status tgr_save_coefficients(const tgr_inference *inference, const char *folder,
                                 tgr_error *error);

#endif
