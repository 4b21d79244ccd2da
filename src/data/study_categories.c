/* A study's categories. Their names are open, since all sites need one list, but their rows are
 * summed under masks. These steps leave in the inbox what a single part with all rows would offer.
 */
#include "base/memory.h"
#include "data/steps.h"
#include "data/tallies.h"

/* A field's name, or its number. It stays valid while `*room` does. */
static const char *key_of(const tgr_draft *draft, size_t field, tgr_shown *room) {
    *room = tgr_field_title(draft, field);
    return draft->encoding->names.count ? tgr_words_at(&draft->encoding->names, field) : room->text;
}

/* Offers {column: [word, ...]}. The words are sorted, as their order would show the first rows. */
tgr_status tgr_offer_category_names(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site)
        return TGR_OK;
    json_t *lists = json_object();
    bool ready = lists != NULL;
    draft->own_tallies = json_incref(json_array_get(draft->inbox.items, 0));
    for (size_t f = 0; ready && f < draft->encoding->count; f++) {
        const json_t *tallies = json_array_get(draft->own_tallies, f);
        if (!json_is_array(tallies))
            continue;
        json_t *words = json_array(), *sorted = tgr_sorted_tallies(json_deep_copy(tallies));
        for (size_t k = 0; k < json_array_size(tallies); k++)
            tgr_push(&words, json_incref(json_array_get(json_array_get(sorted, k), 0)));
        json_decref(sorted);
        ready = json_object_set_new(lists, key_of(draft, f, &(tgr_shown){0}), words) == 0;
    }
    TGR_TRY(tgr_offer(draft, lists, error));
    return ready ? TGR_OK : tgr_no_memory(error);
}

/* The sorted tallies of all sites' words for a field, with 0 rows each. NULL without memory. */
static json_t *unite_names(const tgr_draft *draft, size_t field, tgr_words *sorted) {
    tgr_shown room;
    const char *key = key_of(draft, field, &room);
    json_t *tallies = json_array();
    for (size_t site = 0; site < json_array_size(draft->inbox.items); site++) {
        const json_t *words = json_object_get(json_array_get(draft->inbox.items, site), key);
        for (size_t k = 0; k < json_array_size(words); k++)
            if (json_is_string(json_array_get(words, k)))
                tgr_push(&tallies, json_pack("[O, i]", json_array_get(words, k), 0));
    }
    json_t *lists = json_pack("[[o]]", tallies);
    json_t *united =
        lists ? tgr_merge_tallies(lists, 0, draft->encoding->fields[field].matching, sorted) : NULL;
    json_decref(lists);
    return united;
}

/* The same, with this site's rows. */
static json_t *count_own_rows(const tgr_draft *draft, size_t field) {
    tgr_words sorted = {0};
    json_t *united = unite_names(draft, field, &sorted);
    const json_t *own = json_array_get(draft->own_tallies, field);
    tgr_lexicon places = {.words = &sorted, .rule = draft->encoding->fields[field].matching};
    for (size_t k = 0; united && k < json_array_size(own); k++) {
        const json_t *tally = json_array_get(own, k);
        json_t *sum = json_array_get(united, tgr_lexicon_find(&places, tgr_tally_word(tally)));
        json_integer_set(json_array_get(sum, 1), tgr_tally_rows(sum) + tgr_tally_rows(tally));
    }
    if (!tgr_lexicon_release(&places))
        tgr_push(&united, NULL);
    tgr_words_release(&sorted);
    return united;
}

tgr_status tgr_offer_category_rows(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site)
        return TGR_OK;
    json_t *lists = json_array();
    size_t length = 0;
    for (size_t f = 0; f < draft->encoding->count; f++) {
        tgr_push(&lists, count_own_rows(draft, f));
        length += json_array_size(json_array_get(lists, f));
    }
    json_decref(draft->own_tallies);
    draft->own_tallies = lists;
    double *rows = lists ? tgr_offer_numbers(draft, length) : NULL;
    if (!rows)
        return tgr_no_memory(error);
    for (size_t f = 0; f < draft->encoding->count; f++)
        for (size_t k = 0; k < json_array_size(json_array_get(lists, f)); k++)
            *rows++ = (double)tgr_tally_rows(json_array_get(json_array_get(lists, f), k));
    return TGR_OK;
}

tgr_status tgr_take_category_rows(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site)
        return TGR_OK;
    json_t *lists = draft->all_tallies = json_deep_copy(draft->own_tallies);
    for (size_t f = 0, index = 0; f < json_array_size(lists); f++)
        for (size_t k = 0; k < json_array_size(json_array_get(lists, f)); k++)
            json_integer_set(json_array_get(json_array_get(json_array_get(lists, f), k), 1),
                             (json_int_t)tgr_inbox_total(draft, index++));
    json_decref(draft->inbox.items);
    draft->inbox.items = json_pack("[O]", lists);
    return draft->inbox.items ? TGR_OK : tgr_no_memory(error);
}
