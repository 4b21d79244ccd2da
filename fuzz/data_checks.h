/* What the fuzzers of data files share: read a file, and abort if the result breaks a promise. */
#ifndef TGR_FUZZ_DATA_CHECKS_H
#define TGR_FUZZ_DATA_CHECKS_H

#include <math.h>

#include "data/encoding.h"
#include "fuzz.h"
#include "io/data_file.h"

static inline void require(bool holds) {
    if (!holds)
        abort();
}

static inline void check_data(const tgr_data *data) {
    const tgr_table *table = &data->table;
    require(table->rows > 0 && table->columns == tgr_encoding_features(data->encoding));
    for (size_t r = 0; r < table->rows; r++) {
        size_t start = tgr_table_start(table, r);
        for (size_t e = start; e < tgr_table_start(table, r + 1); e++) {
            require(isfinite(tgr_table_get(table, e)));
            require(!table->first || ((size_t)table->column[e] < table->columns &&
                                      (e == start || table->column[e - 1] < table->column[e])));
        }
        double target = data->target ? data->target[r] : 0;
        require(data->classes ? target >= 0 && target < (double)data->classes : isfinite(target));
        require(!data->sites || (size_t)data->site[r] < data->sites);
    }
}

/* The file must read again under its own encoding, after that went through JSON. */
static inline void check_read_again(const char *path, const tgr_data *data,
                                    const tgr_options *options) {
    json_t *json = tgr_encoding_to_json(data->encoding);
    tgr_encoding *encoding = NULL;
    tgr_data *again = NULL;
    require(tgr_encoding_from_json(json, &encoding, NULL) == TGR_OK);
    if (tgr_data_read_like(path, encoding, options, false, &again, NULL) == TGR_OK)
        check_data(again);
    tgr_data_free(again);
    tgr_encoding_free(encoding);
    json_decref(json);
}

/* Reads the path once or twice over, with an option or two, as `choice` picks. */
static inline void read_and_check(const char *path, size_t choice) {
    static const char *const settings[][2] = {
        {"seed", "0"},          {"precision", "f32"},   {"missing", "drop"},
        {"label", "1"},         {"positive", ">0"},     {"positive", "a,1"},
        {"split", "column:2"},  {"categorical", "1-2"}, {"header", "yes"},
        {"decimal", "comma"},   {"task", "regression"}, {"model", "softmax"},
        {"header", "no"},       {"min-count", "2"},     {"min-count", "3"},
        {"na", "*=0,a"},        {"numeric", "1"},       {"recode", "1:1=a,b=2,2@0:x=1"},
        {"date-order", "ymd"},  {"features", "2"},      {"index-base", "0"},
        {"index-base", "each"}, {"encoding", "UTF-16"}, {"encoding", "windows-1258"}};
    size_t count = sizeof settings / sizeof *settings;
    tgr_options *options = NULL;
    require(tgr_options_new(&options, NULL) == TGR_OK);
    for (size_t i = 0, pick = choice; i < 2; i++, pick /= count)
        tgr_options_set(options, settings[pick % count][0], settings[pick % count][1], NULL);
    tgr_data *data = NULL;
    tgr_error error;
    const char *paths[] = {path, path};
    tgr_status status = tgr_data_read(paths, choice % 5 ? 1 : 2, options, NULL, &data, &error);
    if (status == TGR_OK) {
        check_data(data);
        check_read_again(path, data, options);
    }
    require(status == TGR_OK || status == TGR_INVALID);
    tgr_data_free(data);
    tgr_options_free(options);
}

#endif
