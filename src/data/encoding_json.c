/* An encoding as JSON, and back. The model file around it carries the version. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "data/encoding.h"

static const char *const role_names[] = {"ignored", "numeric", "one-hot",  "label",
                                         "site",    "weight",  "exposure", "time"};
static const char *const matching_names[] = {"value", "loose", "exact"};
static const char *const date_order_names[] = {"auto", "dmy", "mdy", "ymd"};

static json_t *field_to_json(const tgr_field *field, const char *name) {
    size_t count = field->role == TGR_SITE ? 0 : field->categories.count;
    json_t *categories = count ? json_array() : NULL, *shares = field->shares ? json_array() : NULL;
    int failed = 0;
    for (size_t k = 0; k < count; k++) {
        failed |=
            json_array_append_new(categories, json_string(tgr_words_at(&field->categories, k)));
        if (field->shares)
            failed |= json_array_append_new(shares, json_real(field->shares[k]));
    }
    json_t *mean = field->role == TGR_NUMERIC ? tgr_json_number(field->mean) : NULL;
    json_t *json =
        json_pack("{s:s*, s:s, s:o*, s:s*, s:o*, s:s*, s:o*, s:o*}", "name", name, "role",
                  role_names[field->role], "mean", mean, "dates",
                  field->dates ? date_order_names[field->date_order] : NULL, "categories",
                  categories, "match", count ? matching_names[field->matching] : NULL, "shares",
                  shares, "recode", json_deep_copy(field->edits));
    if (field->has_reference)
        failed |= json_object_set_new(json, "reference",
                                      json_incref(json_array_get(categories, field->reference)));
    if (!failed)
        return json;
    json_decref(json);
    return NULL;
}

json_t *tgr_encoding_to_json(const tgr_encoding *encoding) {
    json_t *columns = json_array();
    for (size_t f = 0; columns && f < encoding->count; f++) {
        const char *name = encoding->names.count ? tgr_words_at(&encoding->names, f) : NULL;
        if (json_array_append_new(columns, field_to_json(&encoding->fields[f], name)) != 0) {
            json_decref(columns);
            return NULL;
        }
    }
    json_t *json =
        json_pack("{s:I, s:b, s:i, s:b, s:s*, s:o, s:o}", "features",
                  (json_int_t)encoding->features, "matrix", encoding->matrix, "index_base",
                  encoding->index_base, "pixels", encoding->pixels, "positive", encoding->positive,
                  "classes", json_deep_copy(encoding->class_names), "columns", columns);
    int failed = 0;
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        if (encoding->extras[extra])
            failed |= json_object_set_new(json, role_names[tgr_role_of(extra)], json_true());
    if (encoding->sites.role == TGR_ONE_HOT)
        failed |= json_object_set_new(json, "sites", field_to_json(&encoding->sites, NULL));
    if (!failed)
        return json;
    json_decref(json);
    return NULL;
}

static tgr_status damaged(const char *what, tgr_error *error) {
    return tgr_fail(error, TGR_INVALID,
                    "the encoding has bad %s, so the file is damaged or was edited", what);
}

static tgr_status add_new_word(tgr_words *words, const json_t *word, const char *what,
                               tgr_error *error) {
    const char *text = json_string_value(word);
    if (!text || tgr_words_find(words, text, strlen(text)) != TGR_NO_WORD)
        return damaged(what, error);
    return tgr_words_add(words, text, strlen(text)) == TGR_NO_WORD ? tgr_no_memory(error) : TGR_OK;
}

static tgr_status read_categories(const json_t *json, tgr_field *field, tgr_error *error) {
    const json_t *categories = json_object_get(json, "categories");
    const json_t *shares = json_object_get(json, "shares");
    size_t count = json_array_size(categories);
    if (count > TGR_MAX_CATEGORIES || (count == 0 && field->role == TGR_ONE_HOT))
        return damaged("categories", error);
    for (size_t k = 0; k < count; k++)
        TGR_TRY(
            add_new_word(&field->categories, json_array_get(categories, k), "categories", error));
    if (json_object_get(json, "reference")) {
        const char *level = json_string_value(json_object_get(json, "reference"));
        field->reference =
            level ? tgr_words_find(&field->categories, level, strlen(level)) : TGR_NO_WORD;
        if (field->reference == TGR_NO_WORD || field->role != TGR_ONE_HOT)
            return damaged("reference", error);
        field->has_reference = true;
    }
    if (!shares || field->role != TGR_ONE_HOT)
        return TGR_OK;
    field->shares = tgr_zeros(count, sizeof *field->shares);
    if (!field->shares)
        return tgr_no_memory(error);
    for (size_t k = 0; k < count; k++) {
        field->shares[k] = json_number_value(json_array_get(shares, k));
        if (!(field->shares[k] > 0 && field->shares[k] <= 1))
            return damaged("shares", error);
    }
    return TGR_OK;
}

/* The place of a member's value among `count` names: 0 if it is absent, `count` if it is none. */
static size_t read_choice(const json_t *member, const char *const *names, size_t count) {
    const char *name = json_string_value(member);
    size_t choice = 0;
    while (member && choice < count && !(name && strcmp(name, names[choice]) == 0))
        choice++;
    return choice;
}

static tgr_status read_edits(const json_t *edits, tgr_field *field, tgr_error *error) {
    bool fits = !edits || json_is_array(edits);
    for (size_t k = 0; k < json_array_size(edits); k++) {
        const json_t *pair = json_array_get(edits, k);
        fits = fits && json_array_size(pair) == 2 && json_is_string(json_array_get(pair, 0)) &&
               json_is_string(json_array_get(pair, 1));
    }
    if (!fits)
        return damaged("recode", error);
    field->edits = json_deep_copy(edits);
    return edits && !field->edits ? tgr_no_memory(error) : TGR_OK;
}

/* Version 1 has no "match", "dates" or "recode", and their absence means what it did there. */
static tgr_status read_field(const json_t *json, tgr_field *field, tgr_error *error) {
    const json_t *named_role = json_object_get(json, "role"),
                 *dates = json_object_get(json, "dates");
    size_t role = read_choice(named_role, role_names, TGR_LENGTH(role_names));
    size_t order = read_choice(dates, date_order_names, TGR_LENGTH(date_order_names));
    size_t matching =
        read_choice(json_object_get(json, "match"), matching_names, TGR_LENGTH(matching_names));
    if (!named_role || role == TGR_LENGTH(role_names))
        return damaged("roles", error);
    if (order == TGR_LENGTH(date_order_names) || matching == TGR_LENGTH(matching_names))
        return damaged(order == TGR_LENGTH(date_order_names) ? "dates" : "match", error);
    field->role = (tgr_role)role;
    field->matching = (tgr_matching)matching;
    field->dates = dates != NULL;
    field->date_order = (tgr_date_order_setting)order;
    TGR_TRY(read_edits(json_object_get(json, "recode"), field, error));
    field->mean = tgr_json_number_at(json, "mean");
    bool listed = field->role == TGR_ONE_HOT || field->role == TGR_LABEL;
    return listed ? read_categories(json, field, error) : TGR_OK;
}

static tgr_status read_fields(const json_t *columns, tgr_encoding *encoding, tgr_error *error) {
    size_t labels = 0;
    bool named = json_object_get(json_array_get(columns, 0), "name") != NULL;
    for (size_t f = 0; f < encoding->count; f++) {
        const json_t *column = json_array_get(columns, f);
        TGR_TRY(read_field(column, &encoding->fields[f], error));
        if (named)
            TGR_TRY(add_new_word(&encoding->names, json_object_get(column, "name"), "column names",
                                 error));
        if (encoding->fields[f].role == TGR_LABEL) {
            encoding->label = f;
            labels++;
        }
    }
    return labels == 1 && (!encoding->matrix || encoding->count == 1) ? TGR_OK
                                                                      : damaged("columns", error);
}

static tgr_status read_classes(const json_t *json, tgr_encoding *encoding, tgr_error *error) {
    const json_t *classes = json_object_get(json, "classes");
    const char *positive = json_string_value(json_object_get(json, "positive"));
    size_t count = encoding->fields[encoding->label].categories.count;
    if (!json_is_array(classes) || json_array_size(classes) != count || count == 1)
        return damaged("classes", error);
    for (size_t k = 0; k < count; k++) {
        const char *name = json_string_value(json_array_get(classes, k));
        if (!name)
            return damaged("classes", error);
        if (json_array_append_new(encoding->class_names, json_string(name)) != 0)
            return tgr_no_memory(error);
    }
    encoding->positive = positive ? strdup(positive) : NULL;
    return positive && !encoding->positive ? tgr_no_memory(error) : TGR_OK;
}

static tgr_status read_sites(const json_t *json, tgr_field *sites, tgr_error *error) {
    if (!json)
        return TGR_OK;
    if (json_object_get(json, "recode"))
        return damaged("sites", error);
    TGR_TRY(read_field(json, sites, error));
    return sites->role == TGR_ONE_HOT && sites->shares ? TGR_OK : damaged("sites", error);
}

static tgr_status read_encoding(const json_t *json, tgr_encoding *encoding, tgr_error *error) {
    json_int_t features = json_integer_value(json_object_get(json, "features"));
    const json_t *base = json_object_get(json, "index_base");
    if (!json_is_integer(base) || json_integer_value(base) < -1 || json_integer_value(base) > 1)
        return damaged("index_base", error);
    encoding->index_base = (int)json_integer_value(base);
    encoding->matrix = json_is_true(json_object_get(json, "matrix"));
    encoding->pixels = json_is_true(json_object_get(json, "pixels"));
    encoding->features = (size_t)features;
    TGR_TRY(read_fields(json_object_get(json, "columns"), encoding, error));
    TGR_TRY(read_sites(json_object_get(json, "sites"), &encoding->sites, error));
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        encoding->extras[extra] =
            json_is_true(json_object_get(json, role_names[tgr_role_of(extra)]));
    tgr_encoding_lay_out(encoding);
    if (features < 1 || (size_t)features < tgr_site_features(encoding) + encoding->matrix ||
        features > TGR_MAX_FEATURES || encoding->features != (size_t)features)
        return damaged("features", error);
    return read_classes(json, encoding, error);
}

tgr_status tgr_encoding_from_json(const json_t *json, tgr_encoding **encoding, tgr_error *error) {
    size_t count = json_array_size(json_object_get(json, "columns"));
    *encoding = NULL;
    if (count == 0 || count > TGR_MAX_COLUMNS)
        return damaged("columns", error);
    *encoding = tgr_encoding_new(count);
    tgr_status status = *encoding ? read_encoding(json, *encoding, error) : tgr_no_memory(error);
    if (status != TGR_OK) {
        tgr_encoding_free(*encoding);
        *encoding = NULL;
    }
    return status;
}
