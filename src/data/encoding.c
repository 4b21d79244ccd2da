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

json_t *tgr_encoding_feature_names(const tgr_encoding *encoding) {
    if (encoding->matrix)
        return json_null();
    json_t *names = json_array();
    for (size_t f = 0; f < encoding->count; f++) {
        const tgr_field *field = &encoding->fields[f];
        tgr_shown name = tgr_encoding_name(encoding, f);
        if (field->role == TGR_NUMERIC)
            json_array_append_new(names, json_string(name.text));
        for (size_t k = 0; field->role == TGR_ONE_HOT && k < field->categories.count; k++)
            json_array_append_new(
                names, json_sprintf("%s=%s", name.text, tgr_words_at(&field->categories, k)));
    }
    if (json_array_size(names) == encoding->features)
        return names;
    json_decref(names);
    return NULL;
}

void tgr_encoding_lay_out(tgr_encoding *encoding) {
    size_t features = 0;
    for (size_t f = 0; f < encoding->count; f++) {
        tgr_field *field = &encoding->fields[f];
        field->offset = features;
        features +=
            field->role == TGR_ONE_HOT ? field->categories.count : field->role == TGR_NUMERIC;
    }
    if (!encoding->matrix)
        encoding->features = features;
}
