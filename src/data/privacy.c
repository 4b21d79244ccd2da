/* Hiding the rare values of a table, and refusing labels and weights that single out rows. */
#include "data/privacy.h"

#include <stdio.h>

#include "base/memory.h"
#include "data/majority.h"
#include "data/steps.h"
#include "data/tallies.h"

/* Whether so few of a column's values differ from the usual one that they stand out. `*usual` is
 * what may replace them all, which is NaN if that value is rare too. */
static bool stands_out(const tgr_draft *draft, const tgr_part *part, size_t column, double *usual) {
    /* If fewer than min_count rows differ from a value, it is the majority of any 2 × min_count. */
    tgr_vote ballot = {0};
    for (size_t r = 0, cast_votes = 0; r < part->rows && cast_votes < 2 * draft->min_count; r++) {
        double value = tgr_part_value(part, r, column);
        tgr_cast_votes(&ballot, value, !isnan(value));
        cast_votes += !isnan(value);
    }
    size_t values = 0, others = 0;
    for (size_t r = 0; r < part->rows && others < draft->min_count; r++) {
        double value = tgr_part_value(part, r, column);
        values += !isnan(value);
        others += !isnan(value) && value != ballot.value;
    }
    *usual = tgr_is_rare(draft, values - others) ? NAN : ballot.value;
    return tgr_must_hide(draft, values - others, others);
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
        const tgr_entry *entry = tgr_part_entry(part, r, column);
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
        *(tgr_is_rare(draft, rows) ? &rare : &common) += rows;
    }
    if (rare == 0)
        return false;
    int32_t refuge = tgr_is_rare(draft, part->kept - common) ? commonest_word(column) : -1;
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_entry *entry = &column->entries[w];
        entry->place =
            tgr_is_present(entry) && tgr_is_rare(draft, entry->rows) ? refuge : (int32_t)w;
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
    if (!tgr_is_rare(draft, gaps) || (field->shares && categories == field->categories.count))
        return;
    double commonest = tgr_word_cell((size_t)commonest_word(column));
    for (size_t r = 0; r < part->rows; r++) {
        const tgr_entry *entry = tgr_part_entry(part, r, part->column_of[f]);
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

void tgr_note_hidden(const tgr_draft *draft, const tgr_part *part, const char *first,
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
            tgr_note_hidden(draft, part, first, changed);
    }
    return TGR_OK;
}

/* No other value can stand in for a label, and to drop its rows would bias the model. */
static tgr_status refuse_rare_labels(const tgr_draft *draft, const tgr_part *part,
                                     tgr_error *error) {
    return tgr_fail(
        error, TGR_INVALID,
        "%s: a class or label has fewer rows than --min-count %zu, so the sums would give "
        "them away. Merge or drop that class with --recode or --na, %sor lower "
        "--min-count",
        part->name, draft->min_count,
        draft->guessing_task ? "use --task regression for quantities, " : "");
}

static bool has_rare_word(const tgr_draft *draft, const tgr_part_column *column) {
    for (size_t w = 0; w < column->words.count; w++)
        if (tgr_is_rare(draft, column->entries[w].rows))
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
    return tgr_is_rare(draft, positives) || tgr_is_rare(draft, part->kept - positives);
}

tgr_status tgr_protect_labels(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; draft->min_count > 1 && p < draft->count; p++)
        if (has_rare_labels(draft, &draft->parts[p]))
            return refuse_rare_labels(draft, &draft->parts[p], error);
    return TGR_OK;
}

/* A few heavy rows would stand out in the sums. Kish's (Σw)²/Σw² says how many rows really count.
 */
tgr_status tgr_protect_weights(tgr_draft *draft, tgr_error *error) {
    if (draft->min_count == 1 || !draft->data->weight)
        return TGR_OK;
    const tgr_data *data = draft->data;
    size_t sites = tgr_site_count(data);
    double *sums = tgr_zeros(2 * sites, sizeof *sums);
    if (!sums)
        return tgr_no_memory(error);
    for (size_t r = 0; r < data->table.rows; r++) {
        double *own = sums + 2 * (data->site ? (size_t)data->site[r] : 0);
        own[0] += data->weight[r];
        own[1] += data->weight[r] * data->weight[r];
    }
    size_t s = 0;
    while (s < sites && (sums[2 * s] == 0 || round(sums[2 * s] * sums[2 * s] / sums[2 * s + 1]) >=
                                                 (double)draft->min_count))
        s++;
    free(sums);
    if (s == sites)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "fewer rows than --min-count %zu hold nearly all of a site's weight, so its "
                    "sums would give them away: '%s'. Trim the weights, or lower --min-count",
                    draft->min_count, tgr_show_string(tgr_site_name(draft, s)).text);
}
