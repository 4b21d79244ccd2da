/* The life of an encoding, and what it tells of features and classes. */
#include "data/encoding.h"

#include <stdio.h>

#include "base/memory.h"

tgr_encoding *tgr_encoding_new(size_t count) {
    tgr_encoding *encoding = tgr_zeros(1, sizeof *encoding);
    if (!encoding)
        return NULL;
    atomic_init(&encoding->references, 1);
    encoding->index_base = -1;
    encoding->fields = tgr_zeros(count, sizeof *encoding->fields);
    encoding->class_names = json_array();
    if (!encoding->fields || !encoding->class_names) {
        tgr_encoding_free(encoding);
        return NULL;
    }
    encoding->count = count;
    return encoding;
}

tgr_encoding *tgr_encoding_retain(const tgr_encoding *encoding) {
    tgr_encoding *shared = (tgr_encoding *)encoding; /* only the count of owners changes */
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void tgr_encoding_free(tgr_encoding *encoding) {
    if (!encoding || atomic_fetch_sub(&encoding->references, 1) > 1)
        return;
    for (size_t f = 0; f < encoding->count; f++) {
        tgr_words_release(&encoding->fields[f].categories);
        free(encoding->fields[f].shares);
        json_decref(encoding->fields[f].edits);
    }
    free(encoding->fields);
    tgr_words_release(&encoding->sites.categories);
    free(encoding->sites.shares);
    tgr_words_release(&encoding->names);
    free(encoding->positive);
    json_decref(encoding->class_names);
    free(encoding);
}

size_t tgr_encoding_features(const tgr_encoding *encoding) {
    return encoding->features;
}

size_t tgr_encoding_classes(const tgr_encoding *encoding) {
    return json_array_size(encoding->class_names);
}

const char *tgr_encoding_class(const tgr_encoding *encoding, size_t index) {
    return json_string_value(json_array_get(encoding->class_names, index));
}

tgr_shown tgr_encoding_name(const tgr_encoding *encoding, size_t field) {
    if (encoding->names.count)
        return tgr_show_string(tgr_words_at(&encoding->names, field));
    tgr_shown shown = {"label"};
    if (!encoding->matrix)
        snprintf(shown.text, sizeof shown.text, "column %zu", field + 1);
    return shown;
}

size_t tgr_field_with_role(const tgr_encoding *encoding, tgr_role role) {
    for (size_t f = 0; f < encoding->count; f++)
        if (encoding->fields[f].role == role)
            return f;
    return TGR_NO_COLUMN;
}

/* Field number `count` stands for the sites' intercepts. */
static const tgr_field *field_at(const tgr_encoding *encoding, size_t f, tgr_shown *name) {
    size_t named = f < encoding->count ? f : tgr_field_with_role(encoding, TGR_SITE);
    *name = named == TGR_NO_COLUMN ? (tgr_shown){"site"} : tgr_encoding_name(encoding, named);
    return f < encoding->count ? &encoding->fields[f] : &encoding->sites;
}

/* The last field that starts at or before the feature. */
const tgr_field *tgr_field_of_feature(const tgr_encoding *encoding, size_t feature) {
    size_t low = 0, high = encoding->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(encoding->fields[middle].offset <= feature ? &low : &high) = middle;
    }
    return &encoding->fields[low];
}

/* The term of a field's feature number `level`. */
static json_t *term_of(const tgr_field *field, const tgr_shown *name, size_t level) {
    size_t category = level + (field->has_reference && level >= field->reference);
    return field->role == TGR_NUMERIC
               ? json_string(name->text)
               : json_sprintf("%s=%s", name->text, tgr_words_at(&field->categories, category));
}

json_t *tgr_encoding_term(const tgr_encoding *encoding, size_t feature) {
    size_t own = tgr_own_features(encoding);
    if (encoding->matrix && feature < own)
        return json_sprintf("x%zu", feature + 1);
    size_t f = feature < own ? (size_t)(tgr_field_of_feature(encoding, feature) - encoding->fields)
                             : encoding->count;
    tgr_shown name;
    const tgr_field *field = field_at(encoding, f, &name);
    return term_of(field, &name, feature - (feature < own ? field->offset : own));
}

json_t *tgr_encoding_terms(const tgr_encoding *encoding) {
    json_t *names = json_array();
    for (size_t j = 0; encoding->matrix && j < tgr_own_features(encoding); j++)
        json_array_append_new(names, tgr_encoding_term(encoding, j));
    for (size_t f = 0; f <= encoding->count; f++) {
        tgr_shown name;
        const tgr_field *field = field_at(encoding, f, &name);
        for (size_t level = 0; level < tgr_feature_count(field); level++)
            json_array_append_new(names, term_of(field, &name, level));
    }
    if (json_array_size(names) == encoding->features)
        return names;
    json_decref(names);
    return NULL;
}

json_t *tgr_encoding_feature_names(const tgr_encoding *encoding) {
    return encoding->matrix ? json_null() : tgr_encoding_terms(encoding);
}

json_t *tgr_encoding_references(const tgr_encoding *encoding) {
    json_t *references = json_object();
    for (size_t f = 0; f <= encoding->count; f++) {
        tgr_shown name;
        const tgr_field *field = field_at(encoding, f, &name);
        if (field->has_reference)
            json_object_set_new(references, name.text,
                                json_string(tgr_words_at(&field->categories, field->reference)));
    }
    return references;
}

void tgr_encoding_lay_out(tgr_encoding *encoding) {
    size_t features = 0;
    for (size_t f = 0; f < encoding->count; f++) {
        encoding->fields[f].offset = features;
        features += tgr_feature_count(&encoding->fields[f]);
    }
    if (!encoding->matrix)
        encoding->features = features + tgr_site_features(encoding);
}
