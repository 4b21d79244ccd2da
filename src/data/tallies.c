/* The words of a text column: counting them, merging the counts of parts, and finding them. */
#include "data/tallies.h"

#include "base/memory.h"
#include "base/text.h"

enum { CACHE_BITS = 8 };

tgr_status tgr_too_many_values(const tgr_draft *draft, size_t field, tgr_error *error) {
    return tgr_fail(error, TGR_INVALID, "%s: '%s' has more different values than the limit of %d",
                    draft->parts[0].name, tgr_field_title(draft, field).text, TGR_MAX_CATEGORIES);
}

/* Whether a bare cell may not be what the file says. A double keeps the digits of a small whole
 * number, and arrays and LIBSVM labels are numbers in the first place. */
static bool lost_spelling(const tgr_part *part, const tgr_part_column *column, double number) {
    if (column->bare == TGR_CELL_NUMBER && part->least_index < 0)
        return number != floor(number) || fabs(number) >= 0x1p53;
    return column->bare == TGR_CELL_DATE;
}

tgr_status tgr_spell_field(const tgr_draft *draft, tgr_part *part, size_t field, tgr_error *error) {
    struct {
        double number, cell;          /* a cell of 0 marks an unused slot */
    } cache[1 << CACHE_BITS] = {{0}}; /* printing a number costs far more than finding it here */
    size_t c = part->column_of[field];
    tgr_part_column *column = &part->columns[c];
    bool strict = draft->purpose == TGR_TO_TRAIN ||
                  tgr_trained_field(draft, field)->matching == TGR_MATCH_EXACT;
    for (size_t r = 0, bare = tgr_part_bare_cells(part, c); bare > 0; r++) {
        double number = *tgr_part_cell(part, r, c) + 0.0; /* −0 is 0 */
        if (isnan(number))
            continue;
        if (column->words.count >= TGR_MAX_CATEGORIES)
            return tgr_too_many_values(draft, field, error);
        if (strict && lost_spelling(part, column, number))
            return tgr_part_fail(part, r, error,
                                 "'%s' was read as quantities here, but proves to hold codes; name "
                                 "it in --categorical, so that they keep their spelling",
                                 tgr_field_title(draft, field).text);
        uint64_t bits = 0;
        memcpy(&bits, &number, sizeof bits);
        size_t slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U >> (64 - CACHE_BITS);
        if (cache[slot].number != number || cache[slot].cell == 0) {
            cache[slot].number = number;
            TGR_TRY(tgr_part_derive(part, c, tgr_number(number).text, &cache[slot].cell, error));
        }
        tgr_part_replace(part, r, c, cache[slot].cell);
        bare--;
    }
    return column->overflowed ? tgr_too_many_values(draft, field, error) : TGR_OK;
}

/* The number of a text's key, which is added if it is new. TGR_NO_WORD means no memory. */
static size_t add_key(tgr_words *keys, const char *text, tgr_matching rule) {
    char *key = tgr_spelling_key(text, rule);
    size_t index = key ? tgr_words_add(keys, key, strlen(key)) : TGR_NO_WORD;
    free(key);
    return index;
}

tgr_status tgr_group_words(tgr_part_column *column, tgr_matching rule, tgr_error *error) {
    tgr_words keys = {0};
    int32_t *first = tgr_zeros(column->words.count, sizeof *first);
    bool ok = first != NULL;
    for (size_t w = 0; ok && w < column->words.count; w++) {
        tgr_entry *entry = &column->entries[w];
        entry->place = (int32_t)w;
        if (entry->rows == 0 || !tgr_is_present(entry))
            continue;
        size_t known = keys.count, k = add_key(&keys, tgr_words_at(&column->words, w), rule);
        ok = k != TGR_NO_WORD;
        if (ok && k == known)
            first[k] = (int32_t)w;
        entry->place = ok ? first[k] : -1;
    }
    tgr_words_release(&keys);
    free(first);
    return ok ? TGR_OK : tgr_no_memory(error);
}

typedef struct {
    json_t *tally;
    double number; /* infinite for text, which sorts last */
} sort_key;

static int in_order(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(tgr_tally_word(a->tally), tgr_tally_word(b->tally));
}

static sort_key key_of(json_t *tally) {
    const char *word = tgr_tally_word(tally);
    tgr_reading reading = tgr_cell_read_alone(word, strlen(word));
    bool numeric = tgr_is_number(reading.kind) || reading.kind == TGR_CELL_TRUTH;
    return (sort_key){tally, numeric ? reading.value : INFINITY};
}

json_t *tgr_sorted_tallies(json_t *tallies) {
    size_t count = json_array_size(tallies);
    sort_key *keys = tallies ? tgr_zeros(count, sizeof *keys) : NULL;
    json_t *sorted = keys ? json_array() : NULL;
    for (size_t k = 0; sorted && k < count; k++)
        keys[k] = key_of(json_array_get(tallies, k));
    if (sorted)
        qsort(keys, count, sizeof *keys, in_order);
    for (size_t k = 0; sorted && k < count; k++)
        tgr_push(&sorted, json_incref(keys[k].tally));
    free(keys);
    json_decref(tallies);
    return sorted;
}

json_t *tgr_tallies_of(const tgr_part_column *column, size_t fewest) {
    json_t *tallies = json_array();
    for (size_t w = 0; tallies && w < column->words.count; w++) {
        const tgr_entry *entry = &column->entries[w];
        if (entry->rows >= fewest && tgr_is_present(entry))
            tgr_push(&tallies,
                     json_pack("[s, I]", tgr_words_at(&column->words, w), (json_int_t)entry->rows));
    }
    /* In the order of their arrival, private tallies would spell out the first row. */
    return fewest > 1 ? tgr_sorted_tallies(tallies) : tallies;
}

/* The sum of several parts' tallies. */
typedef struct {
    tgr_matching rule;
    tgr_words seen;
    sort_key *keys;
    size_t capacity;
} merger;

static bool merge_in(merger *merged, const json_t *tallies) {
    for (size_t i = 0; i < json_array_size(tallies); i++) {
        json_t *tally = json_array_get(tallies, i);
        const char *word = tgr_tally_word(tally);
        size_t count = merged->seen.count;
        if (!tgr_reserve(&merged->keys, &merged->capacity, count + 1, sizeof *merged->keys))
            return false;
        size_t k = add_key(&merged->seen, word, merged->rule);
        if (k == TGR_NO_WORD)
            return false;
        sort_key *key = &merged->keys[k];
        if (k < count) {
            json_integer_set(json_array_get(key->tally, 1),
                             tgr_tally_rows(key->tally) + tgr_tally_rows(tally));
            continue;
        }
        *key = key_of(tally);
    }
    return true;
}

json_t *tgr_merge_tallies(const json_t *lists, size_t index, tgr_matching rule, tgr_words *sorted) {
    merger merged = {.rule = rule};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(lists); i++)
        ok = merge_in(&merged, json_array_get(json_array_get(lists, i), index));
    json_t *tallies = ok ? json_array() : NULL;
    if (ok && merged.keys)
        qsort(merged.keys, merged.seen.count, sizeof *merged.keys, in_order);
    for (size_t k = 0; tallies && merged.keys && k < merged.seen.count; k++) {
        const char *word = tgr_tally_word(merged.keys[k].tally);
        bool added = tgr_words_add(sorted, word, strlen(word)) == k;
        tgr_push(&tallies, added ? json_incref(merged.keys[k].tally) : NULL);
    }
    tgr_words_release(&merged.seen);
    free(merged.keys);
    return tallies;
}

/* A version-1 model lists numbers in their shortest form, and has 1 and 0 match true and false. */
static size_t find_by_value(tgr_lexicon *list, double value) {
    size_t place = tgr_lexicon_find(list, tgr_number(value).text);
    bool truth = place == TGR_NO_WORD && (value == 0 || value == 1);
    return truth ? tgr_lexicon_find(list, value == 1 ? "true" : "false") : place;
}

tgr_status tgr_place_words(const tgr_draft *draft, tgr_part *part, size_t field,
                           const tgr_words *list, tgr_error *error) {
    TGR_TRY(tgr_spell_field(draft, part, field, error));
    tgr_part_column *column = tgr_column_of(part, field);
    tgr_lexicon lexicon = {
        .words = list, .rule = tgr_trained_field(draft, field)->matching, .charset = part->charset};
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_entry *entry = &column->entries[w];
        size_t place = lexicon.rule == TGR_MATCH_VALUE && tgr_is_number(entry->reading.kind)
                           ? find_by_value(&lexicon, entry->reading.value)
                           : TGR_NO_WORD;
        if (place == TGR_NO_WORD)
            place = tgr_lexicon_find(&lexicon, tgr_words_at(&column->words, w));
        entry->place = place == TGR_NO_WORD ? -1 : (int32_t)place;
    }
    return tgr_lexicon_release(&lexicon) ? TGR_OK : tgr_no_memory(error);
}

/* Sets `same` for the column's words that are `text`. Returns false without memory. */
static bool find_words(const tgr_part_column *column, const char *text, tgr_reading wanted,
                       tgr_matching rule, bool *same) {
    bool by_value = tgr_matches_by_value(wanted, rule);
    char *key = tgr_spelling_key(text, rule);
    bool ok = key != NULL;
    for (size_t w = 0; ok && w < column->words.count; w++) {
        tgr_reading reading = column->entries[w].reading;
        if (by_value || (wanted.kind == TGR_CELL_DATE && !wanted.doubtful && !reading.doubtful)) {
            same[w] = reading.value == wanted.value &&
                      (reading.kind == TGR_CELL_DATE) == (wanted.kind == TGR_CELL_DATE);
            continue;
        }
        char *other = tgr_spelling_key(tgr_words_at(&column->words, w), rule);
        ok = other != NULL;
        same[w] = ok && strcmp(key, other) == 0;
        free(other);
    }
    free(key);
    return ok;
}

tgr_status tgr_find_rows(const tgr_part *part, size_t column, const char *text, tgr_matching rule,
                         bool *found, size_t *count, tgr_error *error) {
    const tgr_part_column *owner = &part->columns[column];
    tgr_style style = {.ruled_out = owner->style.ruled_out};
    tgr_reading wanted = tgr_cell_read(text, strlen(text), ',', &style);
    bool *same = tgr_zeros(owner->words.count, sizeof *same);
    bool ok = same && find_words(owner, text, wanted, rule, same);
    for (size_t r = 0; ok && r < part->rows; r++) {
        double cell = *tgr_part_cell(part, r, column);
        bool hit = tgr_cell_entry(owner, cell) ? same[tgr_cell_word(cell)] : cell == wanted.value;
        found[r] = found[r] || hit;
        *count += hit;
    }
    free(same);
    return ok ? TGR_OK : tgr_no_memory(error);
}

void tgr_note_spellings(const tgr_draft *draft, size_t field, const tgr_words *list,
                        tgr_notes *notes) {
    tgr_shown name = tgr_field_title(draft, field);
    tgr_words keys = {0};
    bool exact = draft->encoding->fields[field].matching == TGR_MATCH_EXACT;
    for (size_t k = 0; k < list->count; k++) {
        const char *word = tgr_words_at(list, k);
        if (tgr_cell_read_alone(word, strlen(word)).kind == TGR_CELL_MARKER)
            tgr_note(notes,
                     "'%s' in '%s' was taken as a name. If it means missing, use --na '%s=%s'.",
                     word, name.text, name.text, word);
        /* Up to the first twin, each word adds one key, so a key's number is its word's. */
        size_t twin = exact ? add_key(&keys, word, TGR_MATCH_LOOSE) : k;
        if (twin < k)
            tgr_note(notes,
                     "'%s' has both '%s' and '%s', which count as two. If they are one, use "
                     "--recode.",
                     name.text, tgr_show_string(tgr_words_at(list, twin)).text,
                     tgr_show_string(word).text);
        exact = exact && twin == k;
    }
    tgr_words_release(&keys);
}
