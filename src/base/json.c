/* What Jansson lacks: numbers that may be NaN, and the difference of two objects. */
#include "base/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

json_t *tgr_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double tgr_json_number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *tgr_json_difference(const json_t *a, const json_t *b) {
    const json_t *objects[] = {a, b};
    for (int k = 0; k < 2; k++) {
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach((json_t *)objects[k], key, value) {
            if (!json_equal(value, json_object_get(objects[1 - k], key)))
                return key;
        }
    }
    return NULL;
}

tgr_status tgr_json_text(json_t *value, char **text, tgr_error *error) {
    *text = json_dumps(value, JSON_INDENT(2));
    json_decref(value);
    return *text ? TGR_OK : tgr_no_memory(error);
}

void tgr_text_free(char *text) {
    free(text);
}
