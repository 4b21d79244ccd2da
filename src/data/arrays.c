/* Data sets from the caller's arrays. */
#include <float.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/build.h"
#include "data/columns.h"

static bool is_given(const tgr_column *column) {
    return column->numbers || column->texts;
}

/* `known` has, per code, the word that it was stored as, or else 0. */
static tgr_status put_text(tgr_part *part, size_t row, size_t index, const tgr_column *column,
                           double *known, tgr_error *error) {
    int64_t code = column->codes ? column->codes[row] : (int64_t)row;
    if (!column->texts || (column->codes && code >= (int64_t)column->text_count))
        return tgr_part_fail(
            part, row, error,
            "column %zu has neither numbers nor texts, or a code past the end of its texts",
            index + 1);
    double *cell = tgr_part_cell(part, row, index);
    tgr_entry *entry =
        known && code >= 0 ? tgr_cell_entry(&part->columns[index], known[code]) : NULL;
    if (entry) {
        entry->rows++;
        *cell = known[code];
        return TGR_OK;
    }
    const char *text = code >= 0 && column->texts[code] ? column->texts[code] : "";
    size_t length = strlen(text);
    if (!tgr_is_utf8(text, length))
        return tgr_part_fail(part, row, error, "the text in column %zu is not UTF-8", index + 1);
    TGR_TRY(tgr_part_put_text(part, row, index, text, length, error));
    if (known && code >= 0)
        known[code] = *cell;
    return TGR_OK;
}

static tgr_status take_order(const tgr_column *column, tgr_words *order, tgr_error *error) {
    for (size_t code = 0; column->ordered && column->texts && code < column->text_count; code++) {
        const char *text = column->texts[code] ? column->texts[code] : "";
        size_t length = strlen(text);
        tgr_trim(&text, &length);
        if (tgr_words_add(order, text, length) == TGR_NO_WORD)
            return tgr_no_memory(error);
    }
    return TGR_OK;
}

static const tgr_column *column_at(const tgr_arrays *arrays, size_t count, size_t index) {
    return index < count ? &arrays->frame[index] : &arrays->labels;
}

static tgr_status put_cells(const tgr_arrays *arrays, size_t count, double **known, tgr_part *part,
                            tgr_error *error) {
    for (size_t c = 0; c < part->width; c++) {
        const tgr_column *column = column_at(arrays, count, c);
        if (column->codes && !(known[c] = tgr_zeros(column->text_count, sizeof **known)))
            return tgr_no_memory(error);
        TGR_TRY(take_order(column, &part->columns[c].order, error));
    }
    for (size_t r = 0; r < arrays->rows; r++) {
        for (size_t c = 0; c < part->width; c++) {
            const tgr_column *column = column_at(arrays, count, c);
            if (column->numbers)
                tgr_part_put_number(part, r, c, column->numbers[r]);
            else
                TGR_TRY(put_text(part, r, c, column, known[c], error));
        }
    }
    return TGR_OK;
}

/* The cells are `count` columns, and then the labels if they are given apart. */
static tgr_status take_cells(const tgr_arrays *arrays, size_t count, const tgr_recipe *recipe,
                             tgr_part *part, tgr_error *error) {
    size_t width = count + is_given(&arrays->labels);
    TGR_TRY(tgr_part_set_width(part, width, 0, error));
    TGR_TRY(tgr_part_set_rows(part, arrays->rows, error));
    for (size_t c = 0; count && arrays->frame[0].name && c < width; c++) {
        const char *name = column_at(arrays, count, c)->name;
        name = name ? name : "label";
        if (!tgr_is_utf8(name, strlen(name)))
            return tgr_fail(error, TGR_INVALID, "%s: the name of column %zu is not UTF-8",
                            part->name, c + 1);
        TGR_TRY(tgr_part_add_name(part, name, strlen(name), error));
    }
    part->labels_apart = width > count;
    if (width == 0)
        return TGR_OK;
    tgr_prepare_columns(part, tgr_settings_of(recipe->options), recipe->like);
    if (part->labels_apart)
        part->columns[count].room = TGR_ROOM_FOR_TEXT;
    double **known = tgr_zeros(width, sizeof *known);
    tgr_status status = known ? put_cells(arrays, count, known, part, error) : tgr_no_memory(error);
    for (size_t c = 0; known && c < width; c++)
        free(known[c]);
    free(known);
    tgr_part_settle(part);
    return status;
}

static tgr_status check_sparse_row(tgr_part *part, size_t row, tgr_error *error) {
    tgr_table *table = &part->matrix;
    bool ascending = true;
    for (int64_t e = table->first[row]; e < table->first[row + 1]; e++) {
        if (table->column[e] < 0 || (size_t)table->column[e] >= table->columns)
            return tgr_part_fail(part, row, error, "column %d is outside the matrix",
                                 table->column[e]);
        ascending &= e == table->first[row] || table->column[e - 1] < table->column[e];
    }
    int32_t repeated = -1;
    if (!ascending)
        TGR_TRY(tgr_table_sort_row(table, row, &repeated, error));
    return repeated < 0 ? TGR_OK
                        : tgr_part_fail(part, row, error, "column '%d' occurs twice", repeated);
}

static tgr_status check_matrix(tgr_part *part, tgr_precision precision, tgr_error *error) {
    const tgr_table *table = &part->matrix;
    for (size_t r = 0; table->first && r < table->rows; r++)
        if (table->first[0] != 0 || table->first[r] > table->first[r + 1])
            return tgr_part_fail(
                part, r, error,
                "the offsets of a sparse matrix's rows must start at 0 and never fall");
    if (tgr_table_start(table, table->rows) > 0 &&
        (!table->values || (table->first && !table->column)))
        return tgr_fail(error, TGR_INVALID, "%s has no values", part->name);
    double largest = precision == TGR_F32 ? FLT_MAX : DBL_MAX;
    for (size_t r = 0; r < table->rows; r++) {
        bool finite = true;
        for (size_t e = tgr_table_start(table, r), end = tgr_table_start(table, r + 1); e < end;
             e++)
            finite &= fabs(tgr_table_get(table, e)) <= largest;
        if (!finite)
            return tgr_part_fail(part, r, error, "a value is NaN, infinite or too large");
        if (table->first)
            TGR_TRY(check_sparse_row(part, r, error));
    }
    return TGR_OK;
}

static tgr_status take_matrix(const tgr_arrays *arrays, const tgr_settings *settings,
                              tgr_part *part, tgr_error *error) {
    if (arrays->columns > TGR_MAX_FEATURES)
        return tgr_fail(error, TGR_INVALID, "%s has more features than the limit of %d", part->name,
                        TGR_MAX_FEATURES);
    part->is_matrix = true;
    part->matrix = (tgr_table){.rows = arrays->rows,
                               .columns = arrays->columns,
                               .precision = arrays->precision,
                               .values = (void *)arrays->values,
                               .first = (int64_t *)arrays->first,
                               .column = arrays->first ? (int32_t *)arrays->column : NULL,
                               .borrowed = true};
    TGR_TRY(check_matrix(part, settings->precision, error));
    tgr_precision precision = tgr_storage_precision(settings);
    if (arrays->precision == precision || arrays->precision == settings->precision)
        return TGR_OK;
    tgr_table given = part->matrix;
    tgr_status status = tgr_table_select(&given, NULL, 0, precision, &part->matrix, error);
    tgr_table_release(&given);
    return status;
}

static tgr_status take_parts(const tgr_arrays *arrays, tgr_recipe *recipe, tgr_error *error) {
    if (recipe->count == 0)
        return tgr_fail(error, TGR_INVALID, "no data was given");
    recipe->parts = tgr_zeros(recipe->count, sizeof *recipe->parts);
    if (!recipe->parts)
        return tgr_no_memory(error);
    for (size_t p = 0; p < recipe->count; p++, arrays++) {
        tgr_part *part = &recipe->parts[p];
        char name[64] = "the data";
        if (recipe->count > 1)
            snprintf(name, sizeof name, "part %zu", p);
        else if (recipe->group && !tgr_group_is_study(recipe->group))
            snprintf(name, sizeof name, "the data of rank %d", tgr_group_rank(recipe->group));
        TGR_TRY(tgr_part_start(part, arrays->name ? arrays->name : name,
                               arrays->frame ? "frame" : "arrays", error));
        part->extras[TGR_EXTRA_WEIGHT] = arrays->weights;
        part->extras[TGR_EXTRA_EXPOSURE] = arrays->exposures;
        part->extras[TGR_EXTRA_TIME] = arrays->times;
        if (arrays->columns == 0)
            return tgr_fail(error, TGR_INVALID, "%s has no features", part->name);
        TGR_TRY(take_cells(arrays, arrays->frame ? arrays->columns : 0, recipe, part, error));
        if (!arrays->frame)
            TGR_TRY(take_matrix(arrays, tgr_settings_of(recipe->options), part, error));
    }
    return TGR_OK;
}

static tgr_status build_from(const tgr_arrays *arrays, tgr_recipe recipe, tgr_data **data,
                             tgr_error *error) {
    *data = NULL;
    if (tgr_group_size(recipe.group) == 1 && !tgr_group_is_study(recipe.group))
        recipe.group = NULL;
    tgr_status status = tgr_group_agree(recipe.group, take_parts(arrays, &recipe, error), error);
    if (status == TGR_OK)
        status = tgr_data_build(&recipe, data, error);
    tgr_parts_free(recipe.parts, recipe.count);
    return status;
}

tgr_status tgr_data_from_arrays(const tgr_arrays *parts, size_t count, const tgr_options *options,
                                struct tgr_group *group, tgr_data **data, tgr_error *error) {
    tgr_recipe recipe = {.count = count, .options = options, .group = group, .need_labels = true};
    return build_from(parts, recipe, data, error);
}

tgr_status tgr_data_from_arrays_like(const tgr_arrays *part, const tgr_encoding *encoding,
                                     const tgr_options *options, bool need_labels,
                                     struct tgr_group *group, tgr_data **data, tgr_error *error) {
    tgr_recipe recipe = {.count = 1,
                         .options = options,
                         .group = group,
                         .like = encoding,
                         .need_labels = need_labels};
    return build_from(part, recipe, data, error);
}
