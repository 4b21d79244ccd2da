/* The bytes of a file, plain or compressed with gzip, bzip2 or xz. */
#ifndef TGR_IO_SOURCE_H
#define TGR_IO_SOURCE_H

#include "trackgrad/status.h"

typedef struct tgr_source tgr_source;

/* A missing or unreadable file is TGR_INVALID. Pipes work too. */
tgr_status tgr_source_open(const char *path, tgr_source **source, tgr_error *error);

/* Fills `buffer` unless the file ends first. Damage anywhere in an archive is an error. */
tgr_status tgr_source_read(tgr_source *source, void *buffer, size_t size, size_t *got,
                           tgr_error *error);

/* For binary formats: exactly `size` more bytes, and then no more. Reading to the end also checks
 * an archive's checksum. */
tgr_status tgr_source_need(tgr_source *source, void *buffer, size_t size, tgr_error *error);
tgr_status tgr_source_need_end(tgr_source *source, tgr_error *error);

/* The file's first bytes, up to 64 KB, to tell its format by. Reading still starts at the first. */
const char *tgr_source_head(const tgr_source *source, size_t *size);
bool tgr_source_starts_with(const tgr_source *source, const char *magic);

/* The first visible ASCII characters in lower case, after any lines of # or % comments. They tell
 * the format of a text, whatever its encoding and layout. */
typedef struct {
    char text[64];
} tgr_opening;
tgr_opening tgr_source_opening(const tgr_source *source);

void tgr_source_close(tgr_source *source);

#endif
