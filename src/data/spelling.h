/* Which spellings are one category, class or name. */
#ifndef TGR_DATA_SPELLING_H
#define TGR_DATA_SPELLING_H

#include "base/words.h"
#include "data/cell.h"

/* Words longer than TGR_LONGEST_CODE are compared in any case under every rule. */
typedef enum {
    TGR_MATCH_VALUE, /* of version-1 models: numbers as doubles, and short codes in their case */
    TGR_MATCH_LOOSE, /* 1, 1.0 and true are one, and so are m and M */
    TGR_MATCH_EXACT  /* numbers and short codes are compared as they are spelled */
} tgr_matching;

/* Whether that rule compares a cell by its value. A double cannot tell long ids apart. */
bool tgr_matches_by_value(tgr_reading reading, tgr_matching rule);

/* A text that is equal for the spellings that are one, to free; NULL means no memory. */
char *tgr_spelling_key(const char *text, tgr_matching rule);

/* Finds other spellings in a list of words. Set the first fields, and leave the rest 0. */
typedef struct {
    const tgr_words *words;
    tgr_matching rule;
    bool unique; /* a key that several words have finds none of them, and not the first */
    const char
        *charset; /* of the file that the texts come from, if a model of version 1 may list them */
    tgr_words keys; /* made when a text is first not found as it stands */
    size_t *owner;  /* per key: its word */
    bool failed;    /* memory ran out */
} tgr_lexicon;

/* The word that is spelled as `text` is, or else one with its key; or TGR_NO_WORD. */
size_t tgr_lexicon_find(tgr_lexicon *lexicon, const char *text);

/* Returns whether memory sufficed for every search. */
bool tgr_lexicon_release(tgr_lexicon *lexicon);

#endif
