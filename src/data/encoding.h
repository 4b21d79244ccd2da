/* How columns and labels become numbers. It is shared, and never changes once its data is made. */
#ifndef TGR_DATA_ENCODING_H
#define TGR_DATA_ENCODING_H

#include <jansson.h>
#include <stdatomic.h>

#include "data/safe_text.h"
#include "data/spelling.h"
#include "options/settings.h"
#include "trackgrad/data.h"

enum {
    TGR_MAX_FEATURES = 100000000,
    TGR_MAX_COLUMNS = 2000000,  /* of a table with cells */
    TGR_MAX_CATEGORIES = 100000 /* of one column; classes and sites too */
};

#define TGR_NO_COLUMN SIZE_MAX

/* The numbers that a row may have beside its features and label. */
typedef enum { TGR_EXTRA_WEIGHT, TGR_EXTRA_EXPOSURE, TGR_EXTRA_TIME, TGR_EXTRAS } tgr_extra;

/* The last three are the extras, in their order. */
typedef enum {
    TGR_IGNORED,
    TGR_NUMERIC,
    TGR_ONE_HOT,
    TGR_LABEL,
    TGR_SITE,
    TGR_ROW_WEIGHT,
    TGR_EXPOSURE,
    TGR_TIME
} tgr_role;

static inline tgr_role tgr_role_of(tgr_extra extra) {
    return (tgr_role)(TGR_ROW_WEIGHT + (int)extra);
}

static inline bool tgr_is_extra(tgr_role role) {
    return role >= TGR_ROW_WEIGHT;
}

/* What becomes of one column. */
typedef struct {
    tgr_role role;
    size_t offset;         /* its first feature */
    double mean;           /* numeric: what fills a missing cell; NaN if unknown */
    tgr_words categories;  /* in order and as spelled; for the label, the classes */
    tgr_matching matching; /* which other spellings stand for them */
    double *shares;        /* one-hot: what fills a missing cell, per category; NULL for zeros */
    bool has_reference;    /* one-hot: the category number `reference` has no feature */
    size_t reference;
    bool dates;                        /* its numbers are days */
    tgr_date_order_setting date_order; /* in which the training data wrote them, if that showed */
    json_t *edits; /* [old, new] pairs from the options `na` and `recode`, or NULL */
} tgr_field;

struct tgr_encoding {
    size_t features;
    bool matrix;    /* the features came as a matrix, so the only field is the label */
    int index_base; /* of LIBSVM files, 0 or 1; −1 if the data came from none */
    bool pixels;    /* the features were divided by 255 */

    size_t count, label; /* the number of fields, and which is the label */
    tgr_field *fields;
    tgr_words names; /* one per field; none if the table had no header */

    bool extras[TGR_EXTRAS]; /* those that the training rows had, as columns or apart */
    bool counts;             /* the labels count events. Not saved, since a model's loss says so */
    tgr_field sites;         /* one-hot if each site has an intercept. Its features are the last */

    char *positive;      /* the option `positive`, or NULL */
    json_t *class_names; /* the classes as written; empty for regression */
    atomic_int references;
};

/* An encoding with `count` ignored fields and one owner, or NULL without memory. */
tgr_encoding *tgr_encoding_new(size_t count);

/* One more owner, who calls tgr_encoding_free. Returns `encoding`. NULL is fine for both. */
tgr_encoding *tgr_encoding_retain(const tgr_encoding *encoding);
void tgr_encoding_free(tgr_encoding *encoding);

/* A new JSON object, or NULL without memory. */
json_t *tgr_encoding_to_json(const tgr_encoding *encoding);

/* Checks everything, so `json` may be anything, or NULL. The message names no file. */
tgr_status tgr_encoding_from_json(const json_t *json, tgr_encoding **encoding, tgr_error *error);

size_t tgr_encoding_features(const tgr_encoding *encoding);
size_t tgr_encoding_classes(const tgr_encoding *encoding); /* 0 for regression */

/* A class's label as the user wrote it, in valid UTF-8. */
const char *tgr_encoding_class(const tgr_encoding *encoding, size_t index);

/* A new JSON array such as ["age", "sex=female", "sex=male"]; JSON null if the features came as a
 * matrix, which names none; NULL without memory. */
json_t *tgr_encoding_feature_names(const tgr_encoding *encoding);

/* The same, but a matrix's features are called x1, x2 and so on. */
json_t *tgr_encoding_terms(const tgr_encoding *encoding);

/* One of those terms, as a new JSON string. */
json_t *tgr_encoding_term(const tgr_encoding *encoding, size_t feature);

/* A new JSON object with the reference level of each column that has one. */
json_t *tgr_encoding_references(const tgr_encoding *encoding);

/* The field that one of a table's own features comes from. */
const tgr_field *tgr_field_of_feature(const tgr_encoding *encoding, size_t feature);

/* The first field with that role, or TGR_NO_COLUMN. */
size_t tgr_field_with_role(const tgr_encoding *encoding, tgr_role role);

/* A field's name for messages: its header, or "column 3". */
tgr_shown tgr_encoding_name(const tgr_encoding *encoding, size_t field);

static inline bool tgr_is_feature(const tgr_field *field) {
    return field->role == TGR_NUMERIC || field->role == TGR_ONE_HOT;
}

static inline bool tgr_is_reference(const tgr_field *field, size_t category) {
    return field->has_reference && category == field->reference;
}

/* Which of its field's features stands for a category other than the reference. */
static inline size_t tgr_level_number(const tgr_field *field, size_t category) {
    return category - (field->has_reference && category > field->reference);
}

static inline size_t tgr_feature_count(const tgr_field *field) {
    return field->role == TGR_ONE_HOT ? field->categories.count - field->has_reference
                                      : field->role == TGR_NUMERIC;
}

/* How many features are the sites' intercepts, and how many come from the rows' own cells. */
static inline size_t tgr_site_features(const tgr_encoding *encoding) {
    return tgr_feature_count(&encoding->sites);
}

static inline size_t tgr_own_features(const tgr_encoding *encoding) {
    return encoding->features - tgr_site_features(encoding);
}

/* Sets each field's offset and, unless the features are a matrix, their number. */
void tgr_encoding_lay_out(tgr_encoding *encoding);

#endif
