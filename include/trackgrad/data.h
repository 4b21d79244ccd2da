/* Data sets: read from files or taken from arrays, and encoded as numbers.
 *
 * The options that count here are those of TGR_TOPIC_DATA, with `model`, `task`, `precision`,
 * `no-intercept`, `site-intercepts` and `inference`.
 * `options` may be NULL for the defaults, and `group` for this process alone. With a group, every
 * rank makes the same call, and all succeed or all fail. */
#ifndef TRACKGRAD_DATA_H
#define TRACKGRAD_DATA_H

#include "trackgrad/options.h"

/* It never changes once it is made, so runs on several threads may share it. */
typedef struct tgr_data tgr_data;

/* How columns and labels became numbers. A model keeps it, to treat new rows alike. */
typedef struct tgr_encoding tgr_encoding;

struct tgr_group;

/* Reads `count` files: LIBSVM, CSV, TSV, .npy or folders in the MNIST layout. Several files are one
 * site each. With `{rank}` in the paths each rank opens only its own files; without it every rank
 * reads them all. */
TGR_API tgr_status tgr_data_read(const char *const *paths, size_t count, const tgr_options *options,
                                 struct tgr_group *group, tgr_data **data, tgr_error *error);

/* Reads a file with labels under the encoding of other data. `{rank}` works as above. */
TGR_API tgr_status tgr_data_read_test(const char *path, const tgr_encoding *encoding,
                                      const tgr_options *options, struct tgr_group *group,
                                      tgr_data **data, tgr_error *error);

/* One column in memory: `numbers`, or `texts`, or `texts` with `codes`. Text is UTF-8, and is read
 * as a CSV file's cells are, so "1.5" is a number and "NA" is missing. */
typedef struct {
    const char *name;         /* may be NULL */
    const double *numbers;    /* one per row; NaN is missing */
    const char *const *texts; /* one per row, or one per code; NULL is missing */
    const int32_t *codes;     /* one per row: an index into `texts`; negative is missing */
    size_t text_count;        /* the length of `texts`, if there are codes */
    bool ordered; /* with codes: categories or classes keep the order of `texts`, and are not sorted
                   */
} tgr_column;

/* The rows of one site: a dense matrix, a sparse (CSR) one, or a frame. Unused fields are NULL. */
typedef struct {
    size_t rows, columns;
    tgr_precision precision; /* of `values` */
    const void *values;      /* dense: row after row; sparse: one per entry. All finite */
    const int64_t *first;    /* sparse: row r has entries first[r] to first[r + 1] */
    const int32_t *column;   /* sparse: each entry's column, from 0, at most once in a row */
    const tgr_column *frame; /* in place of `values`: `columns` columns, encoded as a CSV file's */
    tgr_column labels;       /* a frame may leave this empty, and hold the labels as a column */
    const char *name;        /* of the site, for messages; may be NULL */

    /* One per row, in place of the columns that `row-weight`, `exposure` and `time` name. */
    const double *weights, *exposures, *times;
} tgr_arrays;

/* Makes data from `count` parts, which are one site each if there are several. With a group, these
 * are this rank's own rows, which the option `min-count` protects. A single matrix in the precision
 * of the options is borrowed: `values`, `first` and `column` must stay unchanged until the data and
 * its runs are freed. */
TGR_API tgr_status tgr_data_from_arrays(const tgr_arrays *parts, size_t count,
                                        const tgr_options *options, struct tgr_group *group,
                                        tgr_data **data, tgr_error *error);

/* The same for new rows under an existing encoding: a test set if `need_labels`, otherwise rows to
 * predict, of which none is ever dropped. A frame's columns are matched by name. */
TGR_API tgr_status tgr_data_from_arrays_like(const tgr_arrays *part, const tgr_encoding *encoding,
                                             const tgr_options *options, bool need_labels,
                                             struct tgr_group *group, tgr_data **data,
                                             tgr_error *error);

/* Gives up the caller's reference; runs keep their own. NULL is fine. */
TGR_API void tgr_data_free(tgr_data *data);

TGR_API size_t tgr_data_rows(const tgr_data *data);     /* in this process */
TGR_API size_t tgr_data_features(const tgr_data *data); /* after one-hot encoding */
TGR_API size_t tgr_data_classes(const tgr_data *data);  /* 0 for regression */
TGR_API size_t tgr_data_sites(const tgr_data *data);    /* in this process; 0 if there are none */

/* Valid as long as the data is. */
TGR_API const tgr_encoding *tgr_data_encoding(const tgr_data *data);

/* What was read and inferred, as a JSON object for tgr_text_free. Counts cover all ranks.
 *
 *   format        "libsvm", "csv", "npy", "mnist", "arrays" or "frame"
 *   rows, features, sparse
 *   label         the label column's name; null if the labels are no column
 *   task          "classification" or "regression"
 *   classes       the labels as written, in order; class_counts has the rows of each
 *   event         of two classes, the second, whose probability the model gives; else null
 *   missing       the rule for missing cells; filled_cells and dropped_rows say what it did
 *   categorical   an object: the number of categories of each one-hot column
 *   ignored       the names of the columns that were left out
 *   sites         a list of {name, rows, filled_cells}; empty if there are no sites. A count of
 *                 filled cells is null if it is below `min-count` at a private site
 *   notes         sentences for the user, about each guess and each repair */
TGR_API tgr_status tgr_data_describe(const tgr_data *data, char **json, tgr_error *error);

#endif
