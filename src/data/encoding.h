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

typedef enum { TGR_IGNORED, TGR_NUMERIC, TGR_ONE_HOT, TGR_LABEL, TGR_SITE } tgr_role;

/* What becomes of one column. */
typedef struct {
    tgr_role role;
    size_t offset;         /* its first feature */
    double mean;           /* numeric: what fills a missing cell; NaN if unknown */
    tgr_words categories;  /* in order and as spelled; for the label, the classes */
    tgr_matching matching; /* which other spellings stand for them */
    double *shares;        /* one-hot: what fills a missing cell, per category; NULL for zeros */
    bool dates;            /* its numbers are days */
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

/* A field's name for messages: its header, or "column 3". */
tgr_shown tgr_encoding_name(const tgr_encoding *encoding, size_t field);

static inline bool tgr_is_feature(const tgr_field *field) {
    return field->role == TGR_NUMERIC || field->role == TGR_ONE_HOT;
}

/* Sets each field's offset and, unless the features are a matrix, their number. */
void tgr_encoding_lay_out(tgr_encoding *encoding);

#endif
