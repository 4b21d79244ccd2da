/* The life of a data set, and what it tells of itself. */
#include "data/data.h"

#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include <xxhash.h>

#include "base/json.h"
#include "base/memory.h"
#include "data/encoding.h"

tgr_data *tgr_data_retain(tgr_data *data) {
    if (data)
        atomic_fetch_add(&data->references, 1);
    return data;
}

void tgr_data_free(tgr_data *data) {
    while (data && atomic_fetch_sub(&data->references, 1) == 1) {
        tgr_data *test = data->test;
        tgr_table_release(&data->table);
        tgr_encoding_free(data->encoding);
        json_decref(data->description);
        tgr_paths_release(&data->files);
        free(data->target);
        free(data->weight);
        free(data->exposure);
        free(data->time);
        free(data->site);
        for (size_t s = 0; data->site_facts && s < tgr_site_count(data); s++)
            free(data->site_facts[s].name);
        free(data->site_facts);
        free(data);
        data = test;
    }
}

static uint64_t mix_in(uint64_t hash, const void *items, size_t count, size_t size) {
    return items ? XXH3_64bits_withSeed(items, count * size, hash) : hash;
}

/* The hash that the values would have as an array of floats. */
static uint64_t mix_in_rounded(uint64_t hash, const double *values, size_t count) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, hash);
    float block[1024];
    for (size_t done = 0; done < count; done += TGR_LENGTH(block)) {
        size_t length = TGR_MIN(TGR_LENGTH(block), count - done);
        for (size_t k = 0; k < length; k++)
            block[k] = (float)values[done + k];
        XXH3_64bits_update(&state, block, length * sizeof *block);
    }
    return XXH3_64bits_digest(&state);
}

uint64_t tgr_data_fingerprint(const tgr_data *data, tgr_precision precision) {
    const tgr_table *table = &data->table;
    size_t entries = tgr_table_start(table, table->rows);
    uint64_t shape[] = {table->rows, table->columns, data->classes, data->sites};
    uint64_t hash = mix_in(0, shape, TGR_LENGTH(shape), sizeof *shape);
    hash = precision == TGR_F32 && table->precision == TGR_F64
               ? mix_in_rounded(hash, table->values, entries)
               : mix_in(hash, table->values, entries, tgr_real_size(table->precision));
    hash = mix_in(hash, table->first, table->rows + 1, sizeof *table->first);
    hash = mix_in(hash, table->column, entries, sizeof *table->column);
    hash = mix_in(hash, data->target, table->rows, sizeof *data->target);
    hash = mix_in(hash, data->weight, table->rows, sizeof *data->weight);
    hash = mix_in(hash, data->exposure, table->rows, sizeof *data->exposure);
    hash = mix_in(hash, data->time, table->rows, sizeof *data->time);
    return mix_in(hash, data->site, table->rows, sizeof *data->site);
}

size_t tgr_data_rows(const tgr_data *data) {
    return data->table.rows;
}

size_t tgr_data_features(const tgr_data *data) {
    return data->table.columns;
}

size_t tgr_data_classes(const tgr_data *data) {
    return data->classes;
}

size_t tgr_data_sites(const tgr_data *data) {
    return data->sites;
}

const tgr_encoding *tgr_data_encoding(const tgr_data *data) {
    return data->encoding;
}

tgr_status tgr_data_describe(const tgr_data *data, char **json, tgr_error *error) {
    return tgr_json_text(json_deep_copy(data->description), json, error);
}
