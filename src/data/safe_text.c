/* Users' text, made safe for JSON and for messages. */
#include "data/safe_text.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

enum { ESCAPE_SIZE = 4 };

/* The bytes of the character that starts here, or 0 if it is not UTF-8. */
static size_t character_size(const char *text, size_t length) {
    unsigned char lead = (unsigned char)*text;
    if (lead < 0x80)
        return 1;
    size_t size = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    return size <= length && tgr_is_utf8(text, size) ? size : 0;
}

/* Copies whole characters while they fit, and escapes stray bytes and those below `least`.
 * Returns how many bytes of `text` it took. */
static size_t escape(const char *text, size_t length, unsigned char least, char *out, size_t room) {
    size_t taken = 0, used = 0;
    while (taken < length && used + ESCAPE_SIZE < room) {
        unsigned char lead = (unsigned char)text[taken];
        size_t size = lead < least ? 0 : character_size(text + taken, length - taken);
        if (size)
            memcpy(out + used, text + taken, size);
        else
            snprintf(out + used, ESCAPE_SIZE + 1, "\\x%02X", lead);
        used += size ? size : ESCAPE_SIZE;
        taken += size ? size : 1;
    }
    out[used] = '\0';
    return taken;
}

json_t *tgr_json_string(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    size_t length = strlen(text), room = (length + 1) * ESCAPE_SIZE + 1;
    char *escaped = malloc(room);
    if (escaped)
        escape(text, length, 0, escaped, room);
    string = json_string(escaped);
    free(escaped);
    return string;
}

tgr_shown tgr_show(const char *text, size_t length) {
    static const char more[] = "...";
    tgr_shown shown;
    if (escape(text, length, ' ', shown.text, sizeof shown.text - sizeof more) < length)
        memcpy(shown.text + strlen(shown.text), more, sizeof more);
    return shown;
}

tgr_shown tgr_show_string(const char *text) {
    return tgr_show(text, strlen(text));
}
