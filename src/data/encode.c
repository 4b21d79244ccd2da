/* Turning the parts' cells into the table, the targets and the sites, under a finished encoding. */
#include "base/memory.h"
#include "base/text.h"
#include "data/steps.h"
#include "data/tallies.h"

/* A cell of a column whose words have places: its place, −1 if it has none, NaN if it is missing.
 */
static double place_of(const tgr_part_column *column, double cell) {
    const tgr_entry *entry = tgr_cell_entry(column, cell);
    return entry && tgr_is_present(entry) ? (double)entry->place : NAN;
}

static double target_of(const tgr_draft *draft, const tgr_part *part, size_t row, size_t column) {
    const tgr_part_column *owner = &part->columns[column];
    double cell = *tgr_part_cell(part, row, column), value = tgr_cell_value(owner, cell);
    if (!part->positive)
        return draft->data->classes ? place_of(owner, cell) : value;
    bool present = !isnan(value) || (draft->text_labels && !isnan(place_of(owner, cell)));
    return present ? (double)part->positive[row] : NAN;
}

static tgr_status encode_labels(tgr_draft *draft, tgr_part *part, size_t start, tgr_error *error) {
    tgr_data *data = draft->data;
    size_t field = draft->encoding->label, column = part->column_of[field];
    bool known = column != TGR_NO_COLUMN;
    if (known && data->classes && !part->positive)
        TGR_TRY(tgr_place_words(draft, part, field, &tgr_trained_field(draft, field)->categories,
                                error));
    for (size_t r = 0; known && data->target && r < part->rows; r++) {
        if (part->dropped[r])
            continue;
        double target = target_of(draft, part, r, column);
        data->target[start++] = target;
        known = data->classes ? target >= 0 : isfinite(target);
        if (!known && draft->purpose != TGR_TO_PREDICT)
            return tgr_part_fail(part, r, error,
                                 "the class '%s' is not in the training data; if it is another "
                                 "name for one, use --recode",
                                 tgr_part_show(part, r, column).text);
    }
    if (!known) {
        free(data->target);
        data->target = NULL;
    }
    return TGR_OK;
}

static void encode_sites(tgr_draft *draft, size_t index, size_t start) {
    const tgr_part *part = &draft->parts[index];
    for (size_t r = 0; draft->data->site && r < part->rows; r++)
        if (!part->dropped[r])
            draft->data->site[start++] = part->site ? part->site[r] : (int32_t)index;
}

/* Writes one row's entries, in order of their columns. */
typedef struct {
    const tgr_part *part;
    const tgr_field **fields; /* the features, and the column of each */
    size_t *columns, count;
    size_t most_entries;    /* in a row */
    size_t unknown, filled; /* cells */
    size_t *site_fills;
    double *values;
    int32_t *places;
} row_encoder;

/* Returns the new number of entries. */
static size_t put_level(row_encoder *encoder, size_t entries, const tgr_field *field,
                        size_t category, double value) {
    encoder->places[entries] = (int32_t)(field->offset + tgr_level_number(field, category));
    encoder->values[entries] = value;
    return entries + !tgr_is_reference(field, category);
}

static size_t encode_row(row_encoder *encoder, size_t row, const double *cells) {
    size_t entries = 0, filled_before = encoder->filled;
    for (size_t i = 0; i < encoder->count; i++) {
        const tgr_field *field = encoder->fields[i];
        double cell = cells[encoder->columns[i]];
        if (isnan(cell)) { /* as every cell of a one-hot column is */
            const tgr_part_column *column = &encoder->part->columns[encoder->columns[i]];
            cell =
                field->role == TGR_ONE_HOT ? place_of(column, cell) : tgr_cell_value(column, cell);
            encoder->filled += isnan(cell) != 0;
        }
        if (field->role == TGR_NUMERIC) {
            encoder->places[entries] = (int32_t)field->offset;
            encoder->values[entries++] = isnan(cell) ? field->mean : cell;
        } else if (cell >= 0) {
            entries = put_level(encoder, entries, field, (size_t)cell, 1);
        } else {
            encoder->unknown += !isnan(cell);
            for (size_t k = 0; isnan(cell) && field->shares && k < field->categories.count; k++)
                entries = put_level(encoder, entries, field, k, field->shares[k]);
        }
    }
    if (encoder->part->site)
        encoder->site_fills[encoder->part->site[row]] += encoder->filled - filled_before;
    return entries;
}

/* Works in the cells' own memory. If rows grow, the cells first move to its far end, so that the
 * writing never overtakes the reading. */
static tgr_status fill_dense(row_encoder *encoder, tgr_part *part, tgr_table *table,
                             tgr_error *error) {
    size_t row_bytes = table->columns * tgr_real_size(table->precision);
    size_t room = TGR_MAX((row_bytes + sizeof(double) - 1) / sizeof(double), part->width);
    double *cells = reallocarray(part->cells, part->rows, room * sizeof *cells);
    if (!cells)
        return tgr_no_memory(error);
    part->cells = NULL;
    table->values = cells;
    if (room > part->width)
        cells = memmove(cells + part->rows * (room - part->width), cells,
                        part->rows * part->width * sizeof *cells);
    for (size_t r = 0; r < part->rows; r++, cells += part->width) {
        if (part->dropped[r])
            continue;
        size_t entries = encode_row(encoder, r, cells);
        memset((char *)table->values + table->rows * row_bytes, 0, row_bytes);
        for (size_t e = 0, start = table->rows * table->columns; e < entries; e++)
            tgr_table_set(table, start + (size_t)encoder->places[e], encoder->values[e]);
        table->rows++;
    }
    void *smaller = realloc(table->values, TGR_MAX(table->rows * row_bytes, 1));
    table->values = smaller ? smaller : table->values;
    return TGR_OK;
}

static tgr_status fill_sparse(row_encoder *encoder, const tgr_part *part, tgr_table *table,
                              tgr_error *error) {
    size_t used = 0, value_capacity = 0, column_capacity = 0;
    table->first = tgr_zeros(part->kept + 1, sizeof *table->first);
    for (size_t r = 0; r < part->rows; r++) {
        if (part->dropped[r])
            continue;
        size_t entries = encode_row(encoder, r, tgr_part_cell(part, r, 0));
        if (!table->first ||
            !tgr_reserve(&table->values, &value_capacity, used + entries + 1,
                         tgr_real_size(table->precision)) ||
            !tgr_reserve(&table->column, &column_capacity, used + entries + 1, sizeof(int32_t)))
            return tgr_no_memory(error);
        for (size_t e = 0; e < entries; e++) {
            table->column[used] = encoder->places[e];
            tgr_table_set(table, used, encoder->values[e]);
            used += encoder->values[e] != 0;
        }
        table->first[++table->rows] = (int64_t)used;
    }
    return TGR_OK;
}

static tgr_status list_features(tgr_draft *draft, tgr_part *part, row_encoder *encoder,
                                tgr_error *error) {
    const tgr_encoding *encoding = draft->encoding;
    encoder->fields = tgr_zeros(encoding->count, sizeof(const tgr_field *));
    encoder->columns = tgr_zeros(encoding->count, sizeof *encoder->columns);
    if (!encoder->fields || !encoder->columns)
        return tgr_no_memory(error);
    for (size_t f = 0; f < encoding->count; f++) {
        const tgr_field *field = &encoding->fields[f];
        if (field->role == TGR_ONE_HOT)
            TGR_TRY(tgr_place_words(draft, part, f, &field->categories, error));
        else if (field->role != TGR_NUMERIC)
            continue;
        encoder->fields[encoder->count] = field;
        encoder->columns[encoder->count++] = part->column_of[f];
        encoder->most_entries += field->shares ? field->categories.count : 1;
    }
    encoder->values = tgr_zeros(encoder->most_entries, sizeof *encoder->values);
    encoder->places = tgr_zeros(encoder->most_entries, sizeof *encoder->places);
    return encoder->values && encoder->places ? TGR_OK : tgr_no_memory(error);
}

/* Makes the part's matrix from its cells. */
static tgr_status encode_cells(tgr_draft *draft, tgr_part *part, tgr_error *error) {
    row_encoder encoder = {.part = part, .site_fills = draft->site_fills};
    tgr_table *table = &part->matrix;
    *table = (tgr_table){.columns = tgr_own_features(draft->encoding),
                         .precision = tgr_storage_precision(draft->settings)};
    tgr_status status = list_features(draft, part, &encoder, error);
    if (status == TGR_OK)
        status = tgr_mostly_filled((double)encoder.count, 1, (double)table->columns)
                     ? fill_dense(&encoder, part, table, error)
                     : fill_sparse(&encoder, part, table, error);
    part->filled_cells += encoder.filled;
    if (encoder.unknown)
        tgr_note(part->notes,
                 "%s: %zu cells hold a category that the training data lacks, and count as none.",
                 part->name, encoder.unknown);
    free(encoder.fields);
    free(encoder.columns);
    free(encoder.values);
    free(encoder.places);
    return status;
}

/* Turns a LIBSVM file's indices into columns, without those that the model does not have. */
static void rebase(const tgr_encoding *encoding, tgr_part *part) {
    tgr_table *table = &part->matrix;
    int32_t base = encoding->index_base < 0 ? part->least_index : encoding->index_base;
    size_t entries = tgr_table_start(table, table->rows), kept = 0;
    size_t features = tgr_own_features(encoding);
    for (size_t e = 0; e < entries; e++)
        table->column[e] -= base;
    if (table->columns <= features + (size_t)base)
        return;
    for (size_t r = 0, e = 0; r < table->rows; r++) {
        for (; e < (size_t)table->first[r + 1]; e++) {
            table->column[kept] = table->column[e];
            tgr_table_set(table, kept, tgr_table_get(table, e));
            kept += (size_t)table->column[e] < features;
        }
        table->first[r + 1] = (int64_t)kept;
    }
    tgr_note(part->notes, "%s: %zu values lie beyond the model's %zu features, and were left out.",
             part->name, entries - kept, features);
}

static tgr_status finish_matrix(const tgr_draft *draft, tgr_part *part, tgr_error *error) {
    if (part->least_index >= 0)
        rebase(draft->encoding, part);
    part->matrix.columns = tgr_own_features(draft->encoding);
    return part->matrix.first && draft->dense ? tgr_table_densify(&part->matrix, error) : TGR_OK;
}

tgr_status tgr_encode_rows(tgr_draft *draft, tgr_error *error) {
    tgr_data *data = draft->data;
    size_t rows = tgr_kept_rows(draft);
    data->classes = tgr_encoding_classes(data->encoding);
    data->sites = draft->sites.count;
    if (data->sites == 0 && draft->count > 1 && draft->purpose == TGR_TO_TRAIN)
        data->sites = draft->count;
    data->target = tgr_zeros(rows, sizeof *data->target);
    data->site = data->sites ? tgr_zeros(rows, sizeof *data->site) : NULL;
    if (!data->target || (data->sites && !data->site))
        return tgr_no_memory(error);
    for (size_t p = 0; p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        TGR_TRY(encode_labels(draft, part, data->table.rows, error));
        encode_sites(draft, p, data->table.rows);
        TGR_TRY(part->is_matrix ? finish_matrix(draft, part, error)
                                : encode_cells(draft, part, error));
        free(part->cells);
        part->cells = NULL;
        if (p > 0)
            TGR_TRY(tgr_table_append(&data->table, &part->matrix, error));
        else
            data->table = part->matrix;
        part->matrix = (tgr_table){0};
    }
    return TGR_OK;
}
