/* Which spellings are one category, class or name. */
#include "data/spelling.h"

#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/safe_text.h"

bool tgr_matches_by_value(tgr_reading reading, tgr_matching rule) {
    if (rule == TGR_MATCH_VALUE)
        return tgr_is_number(reading.kind);
    return rule == TGR_MATCH_LOOSE && !reading.doubtful && fabs(reading.value) < 0x1p53 &&
           reading.kind != TGR_CELL_DATE;
}

/* The bits of the number, after a space, with which no trimmed word starts. */
static char *number_key(double value) {
    uint64_t bits = 0;
    value += 0.0; /* −0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    char *key = NULL;
    return asprintf(&key, " %" PRIx64, bits) < 0 ? NULL : key;
}

char *tgr_spelling_key(const char *text, tgr_matching rule) {
    size_t length = strlen(text);
    tgr_reading reading = tgr_cell_read_alone(text, length);
    if (tgr_matches_by_value(reading, rule))
        return number_key(reading.value);
    bool keep_case =
        tgr_is_number(reading.kind) || (rule != TGR_MATCH_LOOSE && length <= TGR_LONGEST_CODE);
    return tgr_name_key(text, length, keep_case ? TGR_EXACT_CASE : TGR_ANY_CASE);
}

static bool make_keys(tgr_lexicon *lexicon) {
    lexicon->owner = tgr_zeros(lexicon->words->count, sizeof *lexicon->owner);
    for (size_t w = 0; lexicon->owner && w < lexicon->words->count; w++) {
        char *key = tgr_spelling_key(tgr_words_at(lexicon->words, w), lexicon->rule);
        size_t known = lexicon->keys.count;
        size_t k = key ? tgr_words_add(&lexicon->keys, key, strlen(key)) : TGR_NO_WORD;
        free(key);
        if (k == TGR_NO_WORD)
            return false;
        if (k == known)
            lexicon->owner[k] = w;
        else if (lexicon->unique)
            lexicon->owner[k] = TGR_NO_WORD;
    }
    return lexicon->owner != NULL;
}

static size_t find_by_key(tgr_lexicon *lexicon, const char *text) {
    if (!lexicon->owner && !make_keys(lexicon))
        lexicon->failed = true;
    char *key = lexicon->failed ? NULL : tgr_spelling_key(text, lexicon->rule);
    size_t k = key ? tgr_words_find(&lexicon->keys, key, strlen(key)) : TGR_NO_WORD;
    lexicon->failed = !key;
    free(key);
    return k == TGR_NO_WORD ? k : lexicon->owner[k];
}

static size_t find_spelling(tgr_lexicon *lexicon, const char *text) {
    size_t word = tgr_words_find(lexicon->words, text, strlen(text));
    return word == TGR_NO_WORD ? find_by_key(lexicon, text) : word;
}

/* A version-1 model spells the bytes of a file that was not UTF-8 as in caf\xE9. */
static size_t find_as_bytes(tgr_lexicon *lexicon, const char *text) {
    size_t length = strlen(text), room = length;
    char *in = (char *)text, *bytes = tgr_zeros(room + 1, 1), *out = bytes;
    iconv_t back = iconv_open(lexicon->charset, "UTF-8");
    bool opened = (intptr_t)back != -1;
    json_t *spelled = opened && bytes && iconv(back, &in, &length, &out, &room) == 0
                          ? tgr_json_string(bytes)
                          : NULL;
    const char *old = json_string_value(spelled);
    size_t word = old && strstr(old, "\\x") ? find_spelling(lexicon, old) : TGR_NO_WORD;
    if (opened)
        iconv_close(back);
    json_decref(spelled);
    free(bytes);
    return word;
}

size_t tgr_lexicon_find(tgr_lexicon *lexicon, const char *text) {
    size_t word = find_spelling(lexicon, text);
    return word == TGR_NO_WORD && lexicon->charset ? find_as_bytes(lexicon, text) : word;
}

bool tgr_lexicon_release(tgr_lexicon *lexicon) {
    tgr_words_release(&lexicon->keys);
    free(lexicon->owner);
    return !lexicon->failed;
}
