/* A hash set of words. */
#include "base/words.h"

#include <string.h>

#include "base/memory.h"

struct tgr_word_store {
    char *text; /* the words end to end, each with its NUL */
    size_t *end;
    uint32_t *slots; /* open addressing: a word's number plus 1, or 0 */
    size_t text_capacity, end_capacity, slot_count;
};

static size_t start_of(const tgr_words *words, size_t index) {
    return index ? words->store->end[index - 1] : 0;
}

static size_t length_of(const tgr_words *words, size_t index) {
    return words->store->end[index] - start_of(words, index) - 1;
}

const char *tgr_words_at(const tgr_words *words, size_t index) {
    return words->store->text + start_of(words, index);
}

static uint64_t stir(uint64_t hash, const char *bytes, size_t count) {
    uint64_t chunk = 0;
    memcpy(&chunk, bytes, count);
    hash = (hash ^ chunk) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Takes fixed-size chunks, the last of which may overlap the one before. */
static uint64_t hash_of(const char *text, size_t length) {
    uint64_t hash = length * 0xbf58476d1ce4e5b9U;
    if (length >= 8) {
        for (size_t i = 0; i + 8 < length; i += 8)
            hash = stir(hash, text + i, 8);
        return stir(hash, text + length - 8, 8);
    }
    if (length >= 4)
        return stir(stir(hash, text, 4), text + length - 4, 4);
    return length ? stir(hash, (char[]){text[0], text[length / 2], text[length - 1]}, 3) : 0;
}

/* The slot that holds the word, or the empty one where it belongs. */
static uint32_t *slot_of(const tgr_words *words, const char *text, size_t length) {
    uint64_t hash = hash_of(text, length) * 0x9e3779b97f4a7c15U;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &words->store->slots[at & (words->store->slot_count - 1)];
        if (*slot == 0)
            return slot;
        if (length_of(words, *slot - 1) == length &&
            memcmp(tgr_words_at(words, *slot - 1), text, length) == 0)
            return slot;
    }
}

size_t tgr_words_find(const tgr_words *words, const char *text, size_t length) {
    return words->count ? (size_t)*slot_of(words, text, length) - 1 : TGR_NO_WORD;
}

static bool make_room(tgr_words *words, size_t length) {
    if (!words->store)
        words->store = tgr_zeros(1, sizeof *words->store);
    struct tgr_word_store *store = words->store;
    if (!store ||
        !tgr_reserve(&store->text, &store->text_capacity,
                     start_of(words, words->count) + length + 1, 1) ||
        !tgr_reserve(&store->end, &store->end_capacity, words->count + 1, sizeof *store->end))
        return false;
    if (2 * words->count < store->slot_count)
        return true;
    size_t slot_count = TGR_MAX(2 * store->slot_count, 16);
    uint32_t *slots = tgr_zeros(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(store->slots);
    store->slots = slots;
    store->slot_count = slot_count;
    for (size_t i = 0; i < words->count; i++)
        *slot_of(words, tgr_words_at(words, i), length_of(words, i)) = (uint32_t)i + 1;
    return true;
}

size_t tgr_words_add(tgr_words *words, const char *text, size_t length) {
    size_t index = tgr_words_find(words, text, length);
    if (index != TGR_NO_WORD || !make_room(words, length))
        return index;
    size_t start = start_of(words, words->count);
    memcpy(words->store->text + start, text, length);
    words->store->text[start + length] = '\0';
    words->store->end[words->count] = start + length + 1;
    *slot_of(words, text, length) = (uint32_t)words->count + 1;
    return words->count++;
}

void tgr_words_release(tgr_words *words) {
    if (words->store) {
        free(words->store->text);
        free(words->store->end);
        free(words->store->slots);
        free(words->store);
    }
    *words = (tgr_words){0};
}
