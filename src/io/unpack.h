/* Unpacking gzip, bzip2 and xz. */
#ifndef TGR_IO_UNPACK_H
#define TGR_IO_UNPACK_H

#include <stdio.h>

#include "trackgrad/status.h"

enum { TGR_PACKED_BLOCK = 64 << 10 };

typedef struct tgr_unpacker tgr_unpacker;

/* Whether a file that starts with these bytes is in one of the three formats. */
bool tgr_is_packed(const char *start, size_t size);

/* Unpacks such a start, of at most TGR_PACKED_BLOCK bytes, and then the rest of `file`. NULL means
 * no memory. */
tgr_unpacker *tgr_unpacker_new(const char *start, size_t size, FILE *file);
void tgr_unpacker_free(tgr_unpacker *unpacker);

/* Fills `buffer` unless the archive ends first. Returns TGR_INVALID for damage, or TGR_NO_MEMORY.
 */
tgr_status tgr_unpack(tgr_unpacker *unpacker, char *buffer, size_t size, size_t *got);

#endif
