/* Checking UTF-8, and comparing names that may be spelled in several ways. */
#ifndef TGR_BASE_UNICODE_H
#define TGR_BASE_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

/* Windows programs put this before UTF-8 text. */
#define TGR_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether the bytes are UTF-8, as JSON text must be. */
bool tgr_is_utf8(const char *text, size_t length);

/* How many of the first bytes are whole characters of UTF-8. */
size_t tgr_utf8_prefix(const char *text, size_t length);

/* A name of at most this many bytes, such as "m" or "NY", is a code, whose case may count. */
enum { TGR_LONGEST_CODE = 2 };

typedef enum { TGR_EXACT_CASE, TGR_ANY_CASE } tgr_letter_case;

/* The key of a name, to free; NULL means no memory. Two spellings are one name if their keys are
 * equal. The key is Unicode's NFKC form: an accent may be part of its letter or follow it, and
 * wide letters, no-break spaces and invisible characters make no difference. "Zürich" and "Zurich"
 * stay two names. Bytes that are not UTF-8 are their own key.
 *
 * A call allocates, so look a spelling up as it stands first, and make keys only for new ones. */
char *tgr_name_key(const char *text, size_t length, tgr_letter_case rule);

/* Whether `length` bytes of `text` have the key of `name`, in any case. */
bool tgr_same_name(const char *text, size_t length, const char *name);

#endif
