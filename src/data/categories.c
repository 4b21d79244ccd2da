/* One list of categories per column, and one of classes. */
#include "base/memory.h"
#include "base/unicode.h"
#include "data/category_order.h"
#include "data/kinds.h"
#include "data/labels.h"
#include "data/steps.h"
#include "data/tallies.h"

enum {
    MOST_SHARES = 32, /* with more categories a missing cell is all zeros, to stay sparse */
    COMMON_ROWS = 5
};

/* Twins are two spellings in one file that would be one between files: 38.1 and 38.10, or m and M
 * among other short codes. They show that the spelling counts. */
static tgr_status find_twins(tgr_part_column *column, double *found, tgr_error *error) {
    TGR_TRY(tgr_group_words(column, TGR_MATCH_LOOSE, error));
    bool numbers = false, codes = false, longer = false;
    for (size_t w = 0; w < column->words.count; w++) {
        const tgr_entry *entry = &column->entries[w], *first = &column->entries[entry->place];
        bool word = entry->reading.kind == TGR_CELL_WORD && entry->rows > 0;
        bool twin = first != entry && !entry->derived && !first->derived;
        numbers |= twin && tgr_is_number(entry->reading.kind) && tgr_is_number(first->reading.kind);
        codes |= twin && word;
        longer |= word && strlen(tgr_words_at(&column->words, w)) > TGR_LONGEST_CODE;
    }
    *found = numbers || (codes && !longer);
    return TGR_OK;
}

tgr_status tgr_offer_twins(tgr_draft *draft, tgr_error *error) {
    const tgr_encoding *encoding = draft->encoding;
    double *twins = tgr_offer_numbers(draft, encoding->count);
    if (!twins)
        return tgr_no_memory(error);
    /* Numeric labels may prove to be classes. In LIBSVM files, +1 and 1 are one number. */
    bool listed_labels = !draft->settings->positive && !tgr_asks_for_quantities(draft->settings);
    for (tgr_part *part = draft->parts; part < draft->parts + draft->count; part++)
        for (size_t f = 0; f < encoding->count; f++, twins++)
            if (part->least_index < 0 &&
                (tgr_is_textual(draft, f) || (f == encoding->label && listed_labels)))
                TGR_TRY(find_twins(tgr_column_of(part, f), twins, error));
    return TGR_OK;
}

tgr_status tgr_choose_matching(tgr_draft *draft, tgr_error *error) {
    (void)error;
    for (size_t f = 0; f < draft->encoding->count; f++)
        draft->encoding->fields[f].matching =
            tgr_inbox_total(draft, f) > 0 ? TGR_MATCH_EXACT : TGR_MATCH_LOOSE;
    return TGR_OK;
}

static bool has_categories(const tgr_draft *draft, size_t field) {
    tgr_role role = draft->encoding->fields[field].role;
    return role == TGR_ONE_HOT || (role == TGR_LABEL && draft->counting_labels);
}

static json_t *own_tallies(const tgr_draft *draft, const tgr_part_column *column) {
    return tgr_with_positions(column, tgr_tallies_of(column, draft->min_count));
}

tgr_status tgr_offer_categories(tgr_draft *draft, tgr_error *error) {
    for (tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        for (size_t f = 0; f < draft->encoding->count; f++)
            if (has_categories(draft, f))
                TGR_TRY(tgr_spell_field(draft, part, f, error));
        json_t *lists = json_array();
        for (size_t f = 0; f < draft->encoding->count; f++)
            tgr_push(&lists, has_categories(draft, f) ? own_tallies(draft, tgr_column_of(part, f))
                                                      : json_null());
        TGR_TRY(tgr_offer_statistics(draft, lists, error));
    }
    return TGR_OK;
}

static tgr_status finish_one_hot(tgr_draft *draft, size_t f, const json_t *tallies,
                                 tgr_error *error) {
    tgr_field *field = &draft->encoding->fields[f];
    size_t count = field->categories.count;
    double cells = 0;
    for (size_t k = 0; k < count; k++)
        cells += (double)tgr_tally_rows(json_array_get(tallies, k));
    /* A column of ids that is spread over many small parts is recognised only after merging. */
    bool ids =
        count > TGR_MAX_CATEGORIES || (count > TGR_FEW_CATEGORIES && 2 * (double)count > cells);
    if (count == 0) {
        field->role = TGR_IGNORED;
        tgr_note(draft->notes, "'%s' has no category with enough rows, so it was left out.",
                 tgr_field_title(draft, f).text);
    } else if (ids && tgr_leave_out_ids(draft, f)) {
        tgr_words_release(&field->categories);
    } else if (count <= MOST_SHARES) {
        field->shares = tgr_zeros(count, sizeof *field->shares);
        if (!field->shares)
            return tgr_no_memory(error);
        for (size_t k = 0; k < count; k++)
            field->shares[k] = (double)tgr_tally_rows(json_array_get(tallies, k)) / cells;
    }
    return TGR_OK;
}

/* A word that occurs once, among words that are common, is often a slip of the keyboard. */
static void note_loner(tgr_draft *draft, size_t field, const json_t *tallies) {
    const char *loner = NULL;
    size_t count = json_array_size(tallies), loners = 0, cells = 0;
    for (size_t k = 0; k < count; k++) {
        const json_t *tally = json_array_get(tallies, k);
        cells += (size_t)tgr_tally_rows(tally);
        loners += tgr_tally_rows(tally) == 1;
        loner = tgr_tally_rows(tally) == 1 ? tgr_tally_word(tally) : loner;
    }
    if (loner && loners <= 2 && count > 2 && cells >= COMMON_ROWS * count)
        tgr_note(draft->notes, "'%s' has '%s' in only one row; check its spelling.",
                 tgr_field_title(draft, field).text, tgr_show_string(loner).text);
}

tgr_status tgr_choose_categories(tgr_draft *draft, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    for (size_t f = 0; f < encoding->count; f++) {
        tgr_field *field = &encoding->fields[f];
        if (!has_categories(draft, f))
            continue;
        json_t *tallies =
            tgr_merge_tallies(draft->inbox.items, f, field->matching, &field->categories);
        if (!tallies)
            return tgr_no_memory(error);
        tgr_status status = tgr_apply_order(draft, f, &tallies, error);
        if (status == TGR_OK)
            status = f == encoding->label ? tgr_choose_classes(draft, tallies, error)
                                          : finish_one_hot(draft, f, tallies, error);
        if (field->categories.count > 0)
            note_loner(draft, f, tallies);
        json_decref(tallies);
        TGR_TRY(status);
        if (field->categories.count > TGR_MAX_CATEGORIES)
            return tgr_too_many_values(draft, f, error);
        tgr_note_spellings(draft, f, &field->categories, draft->notes);
    }
    tgr_encoding_lay_out(encoding);
    if (encoding->features == 0)
        return tgr_fail(error, TGR_INVALID, "%s has no feature columns beside the label '%s'",
                        draft->parts[0].name, tgr_field_title(draft, encoding->label).text);
    if (encoding->features > TGR_MAX_FEATURES)
        return tgr_fail(error, TGR_INVALID, "%s has more features than the limit of %d",
                        draft->parts[0].name, TGR_MAX_FEATURES);
    return TGR_OK;
}
