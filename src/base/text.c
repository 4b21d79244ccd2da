/* Numbers to and from text, whatever the host program's locale, and pieces of text. */
#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

bool tgr_is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

const char *tgr_after_name(const char *text, const char *name) {
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0)
        return NULL;
    if (text[length] == ':')
        return text + length + 1;
    return text[length] == '\0' ? "" : NULL;
}

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_no_break_space(const char *text) {
    return text[0] == '\xc2' && text[1] == '\xa0';
}

void tgr_trim(const char **text, size_t *length) {
    const char *start = *text, *end = start + *length;
    while (start < end && (is_space(*start) || (end - start > 1 && is_no_break_space(start))))
        start += is_space(*start) ? 1 : 2;
    while (start < end && (is_space(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_space(end[-1]) ? 1 : 2;
    *text = start;
    *length = (size_t)(end - start);
}
