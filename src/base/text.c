/* Numbers to and from text, whatever the host program's locale; comparing names; JSON helpers. */
#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"

double tgr_strtod(const char *text, char **end) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* built in, so this cannot fail */
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

bool tgr_parse_real(const char *text, double *value) {
    char *end = NULL;
    *value = tgr_strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value) && !strpbrk(text, "xX");
}

bool tgr_parse_integer(const char *text, int64_t *value) {
    double real = 0;
    if (!tgr_parse_real(text, &real) || real != floor(real) || fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

int tgr_vformat(char *buffer, size_t size, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t previous = uselocale(plain); /* affects this thread only */
    int length = vsnprintf(buffer, size, format, arguments);
    uselocale(previous);
    freelocale(plain);
    return length;
}

int tgr_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = tgr_vformat(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

void tgr_append(char *buffer, size_t size, const char *joint, const char *format, ...) {
    size_t used = strlen(buffer);
    if (used > 0)
        tgr_format(buffer + used, size - used, "%s", joint);
    used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    tgr_vformat(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

tgr_number_text tgr_number(double value) {
    tgr_number_text number;
    tgr_format(number.text, sizeof number.text, "%.15g", value);
    if (tgr_strtod(number.text, NULL) != value)
        tgr_format(number.text, sizeof number.text, "%.17g", value);
    return number;
}

const char *tgr_after_name(const char *text, const char *name) {
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0)
        return NULL;
    if (text[length] == ':')
        return text + length + 1;
    return text[length] == '\0' ? "" : NULL;
}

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

json_t *tgr_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double tgr_json_number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *tgr_json_difference(const json_t *a, const json_t *b) {
    const json_t *objects[] = {a, b};
    for (int k = 0; k < 2; k++) {
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach((json_t *)objects[k], key, value) {
            if (!json_equal(value, json_object_get(objects[1 - k], key)))
                return key;
        }
    }
    return NULL;
}

tgr_status tgr_json_text(json_t *value, char **text, tgr_error *error) {
    *text = json_dumps(value, JSON_INDENT(2));
    json_decref(value);
    return *text ? TGR_OK : tgr_no_memory(error);
}

void tgr_text_free(char *text) {
    free(text);
}
