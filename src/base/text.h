/* Numbers to and from text, whatever the host program's locale, and pieces of text. */
#ifndef TGR_BASE_TEXT_H
#define TGR_BASE_TEXT_H

#include <stdarg.h>

#include "trackgrad/status.h"

/* strtod with a decimal point. */
double tgr_strtod(const char *text, char **end);

/* Whether all of `text` is one finite decimal number. */
bool tgr_parse_real(const char *text, double *value);

/* The same for a whole number of at most 2⁵³ in size. "1e6" counts as one. */
bool tgr_parse_integer(const char *text, int64_t *value);

/* snprintf with a decimal point. */
int tgr_format(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int tgr_vformat(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Adds to the string in `buffer` as tgr_format would, with `joint` before it unless that string is
 * empty. What does not fit is cut off. */
void tgr_append(char *buffer, size_t size, const char *joint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A number as short text that reads back exactly. Use as `tgr_number(value).text`. */
typedef struct {
    char text[32];
} tgr_number_text;
tgr_number_text tgr_number(double value);

/* Whether `name` is in a list that ends with NULL. */
bool tgr_is_among(const char *name, const char *const *names);

/* What follows "name:" in `text`; "" if `text` is just the name; otherwise NULL. */
const char *tgr_after_name(const char *text, const char *name);

/* Drops spaces of any kind from both ends. */
void tgr_trim(const char **text, size_t *length);

#endif
