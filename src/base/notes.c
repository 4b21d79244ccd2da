/* A list of sentences for the user. */
#include "base/notes.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

tgr_notes *tgr_notes_new(void) {
    return tgr_zeros(1, sizeof(tgr_notes));
}

void tgr_notes_free(tgr_notes *notes) {
    if (!notes)
        return;
    for (size_t k = 0; k < notes->count; k++)
        free(notes->items[k]);
    free(notes->items);
    free(notes);
}

void tgr_note(tgr_notes *notes, const char *format, ...) {
    if (!notes || !tgr_reserve(&notes->items, &notes->capacity, notes->count + 1, sizeof(char *)))
        return;
    char sentence[1024];
    va_list arguments;
    va_start(arguments, format);
    tgr_vformat(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (!tgr_is_utf8(sentence, strlen(sentence))) /* a file's name may not be, and JSON must */
        for (char *c = sentence; *c; c++)
            *c = *c & 0x80 ? '?' : *c;
    notes->items[notes->count] = strdup(sentence);
    notes->count += notes->items[notes->count] != NULL;
}

void tgr_notes_extend(tgr_notes *notes, const tgr_notes *more) {
    for (size_t k = 0; more && k < more->count; k++)
        tgr_note(notes, "%s", more->items[k]);
}

json_t *tgr_notes_json(const tgr_notes *notes) {
    json_t *array = json_array();
    for (size_t k = 0; notes && k < notes->count; k++)
        json_array_append_new(array, json_string(notes->items[k]));
    return array;
}

tgr_notes *tgr_notes_from_json(const json_t *array) {
    tgr_notes *notes = tgr_notes_new();
    for (size_t k = 0; k < json_array_size(array); k++)
        tgr_note(notes, "%s", json_string_value(json_array_get(array, k)));
    return notes;
}
