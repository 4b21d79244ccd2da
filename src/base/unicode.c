/* Checking UTF-8, and comparing names, with utf8proc. */
#include "base/unicode.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Passes over ASCII, a word or more at a time. */
static size_t skip_ascii(const char *text, size_t at, size_t length) {
    const uint64_t high_bits = 0x8080808080808080;
    uint64_t words[4];
    for (; length - at >= sizeof words; at += sizeof words) {
        memcpy(words, text + at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & high_bits)
            break;
    }
    for (; length - at >= sizeof *words; at += sizeof *words) {
        memcpy(words, text + at, sizeof *words);
        if (*words & high_bits) /* the first byte is the lowest */
            return at + (size_t)__builtin_ctzll(*words & high_bits) / 8;
    }
    while (at < length && !(text[at] & 0x80))
        at++;
    return at;
}

size_t tgr_utf8_prefix(const char *text, size_t length) {
    size_t at = 0;
    while ((at = skip_ascii(text, at, length)) < length) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text + at,
                                                 (utf8proc_ssize_t)(length - at), &character);
        if (size < 0)
            break;
        at += (size_t)size;
    }
    return at;
}

bool tgr_is_utf8(const char *text, size_t length) {
    return tgr_utf8_prefix(text, length) == length;
}

char *tgr_name_key(const char *text, size_t length, tgr_letter_case rule) {
    utf8proc_uint8_t *key = NULL;
    utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &key,
                     UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE |
                         (rule == TGR_ANY_CASE ? UTF8PROC_CASEFOLD : 0));
    return size == UTF8PROC_ERROR_INVALIDUTF8 ? strndup(text, length) : (char *)key;
}

bool tgr_same_name(const char *text, size_t length, const char *name) {
    char *one = tgr_name_key(text, length, TGR_ANY_CASE);
    char *other = tgr_name_key(name, strlen(name), TGR_ANY_CASE);
    bool same = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return same;
}
