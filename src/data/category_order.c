/* Agreeing on the caller's order of a column's categories. */
#include "data/category_order.h"

#include "base/memory.h"
#include "base/sort.h"
#include "data/tallies.h"

json_t *tgr_with_positions(const tgr_part_column *column, json_t *tallies) {
    for (size_t k = 0; column->order.count > 0 && k < json_array_size(tallies); k++) {
        json_t *tally = json_array_get(tallies, k);
        const char *word = tgr_tally_word(tally);
        size_t position = tgr_words_find(&column->order, word, strlen(word));
        if (position != TGR_NO_WORD &&
            json_array_append_new(tally, json_integer((json_int_t)position + 1)) != 0) {
            json_decref(tallies);
            return NULL;
        }
    }
    return tallies;
}

/* Fills `positions`, which start as zeros, with each category's position from 1. Returns whether
 * every part that has a category gives it the same position. */
static bool find_positions(const tgr_draft *draft, size_t field, tgr_lexicon *categories,
                           double *positions) {
    for (size_t p = 0; p < json_array_size(draft->inbox.items); p++) {
        const json_t *tallies = json_array_get(json_array_get(draft->inbox.items, p), field);
        for (size_t k = 0; k < json_array_size(tallies); k++) {
            const json_t *tally = json_array_get(tallies, k);
            double position = json_number_value(json_array_get(tally, 2));
            if (position == 0)
                return false;
            size_t category = tgr_lexicon_find(categories, tgr_tally_word(tally));
            if (category == TGR_NO_WORD ||
                (positions[category] != 0 && positions[category] != position))
                return false;
            positions[category] = position;
        }
    }
    return true;
}

static bool has_ties(const double *positions, const size_t *order, size_t count) {
    for (size_t k = 1; k < count; k++)
        if (positions[order[k]] == positions[order[k - 1]])
            return true;
    return false;
}

/* Returns false without memory. */
static bool rearrange(const size_t *order, tgr_words *categories, json_t **tallies) {
    json_t *sorted = *tallies;
    *tallies = json_array();
    tgr_words_release(categories);
    for (size_t k = 0; k < json_array_size(sorted); k++) {
        json_t *tally = json_array_get(sorted, order[k]);
        const char *word = tgr_tally_word(tally);
        bool added = tgr_words_add(categories, word, strlen(word)) == k;
        tgr_push(tallies, added ? json_incref(tally) : NULL);
    }
    json_decref(sorted);
    return *tallies != NULL;
}

static void note_unused_order(const tgr_draft *draft, size_t field) {
    for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++)
        if (tgr_column_of(part, field)->order.count > 0) {
            tgr_note(part->notes, "The categories of '%s' were sorted, because %s.",
                     tgr_field_title(draft, field).text,
                     draft->study_site ? "a study does not use a column's own order"
                                       : "their order differs between sites or lacks one of them");
            return;
        }
}

tgr_status tgr_apply_order(tgr_draft *draft, size_t field, json_t **tallies, tgr_error *error) {
    tgr_field *own = &draft->encoding->fields[field];
    size_t count = own->categories.count;
    double *positions = tgr_zeros(count, sizeof *positions);
    if (!positions)
        return tgr_no_memory(error);
    tgr_lexicon categories = {.words = &own->categories, .rule = own->matching};
    bool agreed = find_positions(draft, field, &categories, positions);
    size_t *order = agreed ? tgr_sorted_order(positions, count, 1) : NULL;
    bool ready = tgr_lexicon_release(&categories) && (order || !agreed);
    if (ready && agreed && !has_ties(positions, order, count))
        ready = rearrange(order, &own->categories, tallies);
    else
        note_unused_order(draft, field);
    free(positions);
    free(order);
    return ready ? TGR_OK : tgr_no_memory(error);
}
