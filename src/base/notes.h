/* Sentences for the user, which a result carries. The library itself never prints. */
#ifndef TGR_BASE_NOTES_H
#define TGR_BASE_NOTES_H

#include <jansson.h>

typedef struct {
    char **items;
    size_t count, capacity;
} tgr_notes;

/* An empty list, or NULL if memory is short. */
tgr_notes *tgr_notes_new(void);
void tgr_notes_free(tgr_notes *notes);

/* Adds a sentence. It is dropped if `notes` is NULL or memory is short. */
void tgr_note(tgr_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds copies of the sentences in `more`, which may be NULL. */
void tgr_notes_extend(tgr_notes *notes, const tgr_notes *more);

/* The sentences as a new JSON array. */
json_t *tgr_notes_json(const tgr_notes *notes);

/* The way back: a new list, which is empty if `array` is NULL. NULL if memory is short. */
tgr_notes *tgr_notes_from_json(const json_t *array);

#endif
