/* The words of a text column: counting them, merging the counts of parts, and finding them. */
#ifndef TGR_DATA_TALLIES_H
#define TGR_DATA_TALLIES_H

#include "data/draft.h"

/* A tally is the JSON array [spelling, rows]. */
static inline const char *tgr_tally_word(const json_t *tally) {
    return json_string_value(json_array_get(tally, 0));
}

static inline json_int_t tgr_tally_rows(const json_t *tally) {
    return json_integer_value(json_array_get(tally, 1));
}

/* Refuses a field for having more different values than the limit. */
tgr_status tgr_too_many_values(const tgr_draft *draft, size_t field, tgr_error *error);

/* Makes every cell of a field a word. A bare number gets its shortest form, and is refused if the
 * file may have spelled a code otherwise. */
tgr_status tgr_spell_field(const tgr_draft *draft, tgr_part *part, size_t field, tgr_error *error);

/* Sets each word's `place` to the first word that is the same under `rule`. */
tgr_status tgr_group_words(tgr_part_column *column, tgr_matching rule, tgr_error *error);

/* The tallies of a column's words that have at least `fewest` rows. NULL without memory. */
json_t *tgr_tallies_of(const tgr_part_column *column, size_t fewest);

/* Takes tallies over, and returns them with numbers first and text after. NULL means no memory. */
json_t *tgr_sorted_tallies(json_t *tallies);

/* Merges the tallies at `index` of every list, lists the words in `sorted`, and returns their
 * tallies in that order. NULL without memory. */
json_t *tgr_merge_tallies(const json_t *lists, size_t index, tgr_matching rule, tgr_words *sorted);

/* Spells a field, and sets each word's `place` in `list`, which is −1 if it has none. */
tgr_status tgr_place_words(const tgr_draft *draft, tgr_part *part, size_t field,
                           const tgr_words *list, tgr_error *error);

/* Sets `found` for each row whose cell is `text` under `rule`, and adds those rows to `*count`. */
tgr_status tgr_find_rows(const tgr_part *part, size_t column, const char *text, tgr_matching rule,
                         bool *found, size_t *count, tgr_error *error);

/* Tells of words in a finished list that the user may have meant otherwise: NA, or 1 beside 1.0. */
void tgr_note_spellings(const tgr_draft *draft, size_t field, const tgr_words *list,
                        tgr_notes *notes);

#endif
