/* Helpers for the JSON values of Jansson. */
#ifndef TGR_BASE_JSON_H
#define TGR_BASE_JSON_H

#include <jansson.h>

#include "trackgrad/status.h"

/* A JSON number, or null for NaN and infinities, which JSON lacks. */
json_t *tgr_json_number(double value);

/* The way back: NaN for anything but a number. */
double tgr_json_number_at(const json_t *object, const char *key);

/* The first key that two objects do not have with equal values, or NULL. */
const char *tgr_json_difference(const json_t *a, const json_t *b);

/* Turns `value` into text for tgr_text_free, and releases it. NULL stands for no memory. */
tgr_status tgr_json_text(json_t *value, char **text, tgr_error *error);

#endif
