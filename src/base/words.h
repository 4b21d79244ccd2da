/* Numbered sets of words. */
#ifndef TGR_BASE_WORDS_H
#define TGR_BASE_WORDS_H

#include "trackgrad/status.h"

/* Words, numbered in the order of their arrival and told apart byte by byte. All zeros is an empty
 * set. */
typedef struct {
    size_t count;
    struct tgr_word_store *store;
} tgr_words;

#define TGR_NO_WORD SIZE_MAX

/* The word's number, or TGR_NO_WORD. */
size_t tgr_words_find(const tgr_words *words, const char *text, size_t length);

/* The same, but adds a word that is new. TGR_NO_WORD means no memory. */
size_t tgr_words_add(tgr_words *words, const char *text, size_t length);

/* Valid until the next word is added. */
const char *tgr_words_at(const tgr_words *words, size_t index);
void tgr_words_release(tgr_words *words);

#endif
