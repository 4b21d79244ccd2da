/* The option `min-count`: nothing that leaves a host may single out fewer rows than that.
 *
 * Leaving a rare value's name out is not enough. Any pattern of features that only a few rows have
 * can be solved for in the sums over rows, so those rows must come to look like many others. */
#include <stdio.h>

#include "base/memory.h"
#include "data/steps.h"
#include "data/tallies.h"

static bool is_rare(const tgr_draft *draft, size_t rows) {
    return rows > 0 && rows < draft->min_count;
}

/* Finds the value that most rows of a column have, if there is one (Boyer and Moore's vote). */
typedef struct {
    double value;
    size_t lead;
} vote;

static void cast(vote *ballot, double value, size_t rows) {
    if (ballot->value == value)
        ballot->lead += rows;
    else if (ballot->lead >= rows)
        ballot->lead -= rows;
    else
        *ballot = (vote){value, rows - ballot->lead};
}

/* Whether a column must be hidden, if its usual value has `usual` rows and all others have
 * `others`. Values without a majority, such as five different ones, set no row apart. */
static bool must_hide(const tgr_draft *draft, size_t usual, size_t others) {
    return is_rare(draft, usual + others) || (is_rare(draft, others) && usual >= others);
}

/* Whether so few of a column's values differ from the usual one that they stand out. `*usual` is
 * what may replace them all, which is NaN if that value is rare too. */
static bool stands_out(const tgr_draft *draft, const tgr_part *part, size_t column, double *usual) {
    /* A value that all but a few rows have wins among any twice as many. */
    vote ballot = {0};
    for (size_t r = 0, cast_votes = 0; r < part->rows && cast_votes < 2 * draft->min_count; r++) {
        double value = tgr_part_value(part, r, column);
        cast(&ballot, value, !isnan(value));
        cast_votes += !isnan(value);
    }
    size_t values = 0, others = 0;
    for (size_t r = 0; r < part->rows && others < draft->min_count; r++) {
        double value = tgr_part_value(part, r, column);
        values += !isnan(value);
        others += !isnan(value) && value != ballot.value;
    }
    *usual = is_rare(draft, values - others) ? NAN : ballot.value;
    return must_hide(draft, values - others, others);
}

static bool protect_numbers(const tgr_draft *draft, tgr_part *part, size_t column) {
    double usual = NAN;
    if (!stands_out(draft, part, column, &usual))
        return false;
    for (size_t r = 0; r < part->rows; r++)
        if (!isnan(tgr_part_value(part, r, column)))
            tgr_part_replace(part, r, column, isnan(usual) ? tgr_word_cell(TGR_NO_WORD) : usual);
    return true;
}

/* Gives every cell of a column the word that is its word's `place`, or none for −1. */
static void move_to_places(tgr_part *part, size_t column) {
    for (size_t r = 0; r < part->rows; r++) {
        const tgr_entry *entry =
            tgr_cell_entry(&part->columns[column], *tgr_part_cell(part, r, column));
        if (entry)
            tgr_part_replace(part, r, column, tgr_word_cell((size_t)entry->place));
    }
}

/* Leaves one spelling of each category, so that a word's rows are its category's. */
static tgr_status unite_spellings(const tgr_draft *draft, tgr_part *part, size_t field,
                                  tgr_error *error) {
    TGR_TRY(tgr_spell_field(draft, part, field, error));
    TGR_TRY(tgr_group_words(tgr_column_of(part, field), draft->encoding->fields[field].matching,
                            error));
    move_to_places(part, part->column_of[field]);
    return TGR_OK;
}

static int32_t commonest_word(const tgr_part_column *column) {
    int32_t commonest = -1;
    for (size_t w = 0, most = 0; w < column->words.count; w++) {
        if (tgr_is_present(&column->entries[w]) && column->entries[w].rows > most) {
            most = column->entries[w].rows;
            commonest = (int32_t)w;
        }
    }
    return commonest;
}

/* Rare categories become missing cells. If those are still too few to hide among, they become the
 * commonest category. */
static bool protect_categories(const tgr_draft *draft, tgr_part *part, size_t c) {
    tgr_part_column *column = &part->columns[c];
    size_t rare = 0, common = 0;
    for (size_t w = 0; w < column->words.count; w++) {
        size_t rows = tgr_is_present(&column->entries[w]) ? column->entries[w].rows : 0;
        *(is_rare(draft, rows) ? &rare : &common) += rows;
    }
    if (rare == 0)
        return false;
    int32_t refuge = is_rare(draft, part->kept - common) ? commonest_word(column) : -1;
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_entry *entry = &column->entries[w];
        entry->place = tgr_is_present(entry) && is_rare(draft, entry->rows) ? refuge : (int32_t)w;
    }
    move_to_places(part, c);
    return true;
}

/* The shares that fill a missing cell blend in only where the part has every category. Otherwise a
 * few such rows would be alone in a feature, or alone in having none. */
static void protect_gaps(const tgr_draft *draft, tgr_part *part, size_t f) {
    const tgr_field *field = &draft->encoding->fields[f];
    const tgr_part_column *column = tgr_column_of(part, f);
    size_t gaps = part->kept, categories = 0;
    for (const tgr_entry *entry = column->entries; entry < column->entries + column->words.count;
         entry++) {
        gaps -= tgr_is_present(entry) ? entry->rows : 0;
        categories += tgr_is_present(entry) && entry->rows > 0;
    }
    if (!is_rare(draft, gaps) || (field->shares && categories == field->categories.count))
        return;
    double commonest = tgr_word_cell((size_t)commonest_word(column));
    for (size_t r = 0; r < part->rows; r++) {
        const tgr_entry *entry =
            tgr_cell_entry(column, *tgr_part_cell(part, r, part->column_of[f]));
        if (!part->dropped[r] && !(entry && tgr_is_present(entry)))
            tgr_part_replace(part, r, part->column_of[f], commonest);
    }
    part->filled_cells += gaps;
}

tgr_status tgr_protect_gaps(tgr_draft *draft, tgr_error *error) {
    (void)error;
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++)
        for (size_t f = 0; f < draft->encoding->count; f++)
            if (draft->encoding->fields[f].role == TGR_ONE_HOT)
                protect_gaps(draft, &draft->parts[p], f);
    return TGR_OK;
}

/* `first` is the first of those columns by its name, or NULL in a matrix. */
static void note_hidden(const tgr_draft *draft, const tgr_part *part, const char *first,
                        size_t columns) {
    char others[64] = "";
    if (!first)
        snprintf(others, sizeof others, "%zu feature%s", columns, columns > 1 ? "s" : "");
    else if (columns > 1)
        snprintf(others, sizeof others, " and %zu more", columns - 1);
    tgr_note(part->notes,
             "%s: values that fewer than %zu rows have were hidden in %s%s, as missing or as the "
             "commonest value. --min-count sets that number.",
             part->name, draft->min_count, first ? first : "", others);
}

tgr_status tgr_protect_cells(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        size_t changed = 0;
        char first[sizeof(tgr_shown) + 2] = "";
        for (size_t f = 0; f < draft->encoding->count; f++) {
            tgr_role role = draft->encoding->fields[f].role;
            if (role == TGR_ONE_HOT)
                TGR_TRY(unite_spellings(draft, part, f, error));
            bool hid = role == TGR_ONE_HOT ? protect_categories(draft, part, part->column_of[f])
                                           : role == TGR_NUMERIC &&
                                                 protect_numbers(draft, part, part->column_of[f]);
            if (hid && changed++ == 0)
                snprintf(first, sizeof first, "'%s'", tgr_field_title(draft, f).text);
        }
        if (changed)
            note_hidden(draft, part, first, changed);
    }
    return TGR_OK;
}

/* No other value can stand in for a label, and to drop its rows would bias the model. */
static tgr_status refuse_rare_labels(const tgr_draft *draft, const tgr_part *part,
                                     tgr_error *error) {
    return tgr_fail(
        error, TGR_INVALID,
        "%s: a label sets fewer rows apart than --min-count %zu, so the sums would give "
        "them away. Merge or drop that class with --recode or --na, %sor lower "
        "--min-count",
        part->name, draft->min_count,
        draft->guessing_task ? "use --task regression for quantities, " : "");
}

static bool has_rare_word(const tgr_draft *draft, const tgr_part_column *column) {
    for (size_t w = 0; w < column->words.count; w++)
        if (is_rare(draft, column->entries[w].rows))
            return true;
    return false;
}

/* Before the classes are listed. Labels that may yet prove to be quantities are judged afterwards.
 */
tgr_status tgr_protect_classes(tgr_draft *draft, tgr_error *error) {
    size_t field = draft->encoding->label;
    for (size_t p = 0; draft->min_count > 1 && draft->counting_labels && p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        TGR_TRY(unite_spellings(draft, part, field, error));
        if (!draft->many_labels && has_rare_word(draft, tgr_column_of(part, field)))
            return refuse_rare_labels(draft, part, error);
    }
    return TGR_OK;
}

static bool has_rare_labels(const tgr_draft *draft, const tgr_part *part) {
    size_t field = draft->encoding->label, positives = 0;
    double usual = 0;
    if (!part->positive)
        return tgr_encoding_classes(draft->encoding) > 0
                   ? has_rare_word(draft, tgr_column_of(part, field))
                   : stands_out(draft, part, part->column_of[field], &usual);
    for (size_t r = 0; r < part->rows; r++)
        positives += part->positive[r];
    return is_rare(draft, positives) || is_rare(draft, part->kept - positives);
}

tgr_status tgr_protect_labels(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++)
        if (has_rare_labels(draft, &draft->parts[p]))
            return refuse_rare_labels(draft, &draft->parts[p], error);
    return TGR_OK;
}

/* What two passes over a matrix learn of a column. */
typedef struct {
    vote usual;
    size_t stored, others;
    bool hidden; /* all rows are to get the usual value */
} matrix_column;

static size_t column_at(const tgr_table *table, size_t row, size_t entry) {
    return table->first ? (size_t)table->column[entry] : entry - row * table->columns;
}

/* Finds each column's usual value, and how many rows have another. Returns how many columns must be
 * hidden. */
static size_t survey_matrix(const tgr_draft *draft, const tgr_table *table,
                            matrix_column *columns) {
    for (size_t r = 0, e = 0; r < table->rows; r++) {
        for (; e < tgr_table_start(table, r + 1); e++) {
            matrix_column *column = &columns[column_at(table, r, e)];
            cast(&column->usual, tgr_table_get(table, e), 1);
            column->stored++;
        }
    }
    for (matrix_column *column = columns; column < columns + table->columns; column++) {
        if (column->stored == 0)
            continue; /* so that the memory of unused indices is never written */
        cast(&column->usual, 0, table->rows - column->stored);
        column->others = column->usual.value == 0 ? 0 : table->rows - column->stored;
    }
    for (size_t r = 0, e = 0; r < table->rows; r++) {
        for (; e < tgr_table_start(table, r + 1); e++) {
            matrix_column *column = &columns[column_at(table, r, e)];
            column->others += tgr_table_get(table, e) != column->usual.value;
        }
    }
    size_t rare = 0;
    for (matrix_column *column = columns; column < columns + table->columns; column++) {
        if (!must_hide(draft, table->rows - column->others, column->others))
            continue;
        if (is_rare(draft, table->rows - column->others))
            column->usual.value = 0; /* a matrix has no missing cells */
        column->hidden = true;
        rare++;
    }
    return rare;
}

/* Copies a matrix with the `listed` columns, which ascend, set to their usual values. */
static void level_columns(const tgr_table *from, const matrix_column *columns, const size_t *listed,
                          size_t count, tgr_table *to) {
    for (size_t r = 0, e = 0, out = 0; r < from->rows; r++) {
        size_t end = tgr_table_start(from, r + 1);
        for (size_t k = 0; e < end || k < count;) {
            size_t stored = e < end ? column_at(from, r, e) : SIZE_MAX;
            size_t c = k < count ? TGR_MIN(listed[k], stored) : stored;
            bool rare = columns[c].hidden;
            double value = rare ? columns[c].usual.value : tgr_table_get(from, e);
            e += c == stored;
            k += k < count && c == listed[k];
            if (to->first && rare && value == 0)
                continue;
            if (to->first)
                to->column[out] = (int32_t)c;
            tgr_table_set(to, out++, value);
        }
        if (to->first)
            to->first[r + 1] = (int64_t)out;
    }
}

static tgr_status level_matrix(const tgr_draft *draft, tgr_part *part, const matrix_column *columns,
                               size_t rare, tgr_error *error) {
    const tgr_table *from = &part->matrix;
    /* A sparse matrix needs entries where a column's usual value is not 0. */
    size_t *listed = tgr_zeros(rare, sizeof *listed), count = 0, width = 1;
    for (size_t c = 0; listed && c < from->columns; c++) {
        bool levelled = columns[c].hidden, zero = columns[c].usual.value == 0;
        if (from->first && levelled && !zero)
            listed[count++] = c;
        width = columns[c].stored > 0 && !(levelled && zero) ? c + 1 : width;
    }
    size_t entries = tgr_table_start(from, from->rows) + count * draft->min_count;
    tgr_table to = {.rows = from->rows,
                    /* The width of a LIBSVM file would tell its largest index. */
                    .columns = part->least_index >= 0 ? width : from->columns,
                    .precision = from->precision,
                    .values = tgr_aligned(entries, tgr_real_size(from->precision)),
                    .first = from->first ? tgr_zeros(from->rows + 1, sizeof *to.first) : NULL,
                    .column = from->first ? tgr_aligned(entries, sizeof *to.column) : NULL};
    bool ok = listed && to.values && (!from->first || (to.first && to.column));
    if (ok)
        level_columns(from, columns, listed, count, &to);
    free(listed);
    tgr_table_release(ok ? &part->matrix : &to);
    if (!ok)
        return tgr_no_memory(error);
    part->matrix = to;
    note_hidden(draft, part, NULL, rare);
    return TGR_OK;
}

tgr_status tgr_protect_matrices(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        if (!part->is_matrix)
            continue;
        TGR_TRY(tgr_require_rows(draft, part->name, part->matrix.rows, error));
        matrix_column *columns = tgr_zeros(part->matrix.columns, sizeof *columns);
        if (!columns)
            return tgr_no_memory(error);
        size_t rare = survey_matrix(draft, &part->matrix, columns);
        tgr_status status = rare ? level_matrix(draft, part, columns, rare, error) : TGR_OK;
        free(columns);
        TGR_TRY(status);
    }
    return TGR_OK;
}
