/* The bytes of a file, plain or compressed. */
#include "io/source.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/unpack.h"

struct tgr_source {
    char *path;
    FILE *file;
    tgr_unpacker *unpacker; /* NULL for a plain file */
    size_t head_size, head_used;
    char head[TGR_PACKED_BLOCK];
};

static tgr_status read_past_head(tgr_source *source, char *buffer, size_t size, size_t *got,
                                 tgr_error *error) {
    tgr_status status = TGR_OK;
    if (source->unpacker)
        status = tgr_unpack(source->unpacker, buffer, size, got);
    else
        *got = fread(buffer, 1, size, source->file);
    if (ferror(source->file))
        return tgr_fail(error, TGR_INVALID, "cannot read %s: %s", source->path, strerror(errno));
    if (status == TGR_INVALID)
        return tgr_fail(error, TGR_INVALID,
                        "%s: the archive is truncated or corrupt. Copy or compress it again",
                        source->path);
    return status == TGR_OK ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_source_read(tgr_source *source, void *buffer, size_t size, size_t *got,
                           tgr_error *error) {
    size_t waiting = TGR_MIN(size, source->head_size - source->head_used);
    if (waiting)
        memcpy(buffer, source->head + source->head_used, waiting);
    source->head_used += waiting;
    *got = 0;
    if (waiting < size)
        TGR_TRY(read_past_head(source, (char *)buffer + waiting, size - waiting, got, error));
    *got += waiting;
    return TGR_OK;
}

tgr_status tgr_source_need(tgr_source *source, void *buffer, size_t size, tgr_error *error) {
    size_t got = 0;
    TGR_TRY(tgr_source_read(source, buffer, size, &got, error));
    return got == size ? TGR_OK
                       : tgr_fail(error, TGR_INVALID, "%s: the file is truncated", source->path);
}

tgr_status tgr_source_need_end(tgr_source *source, tgr_error *error) {
    char byte = 0;
    size_t got = 0;
    TGR_TRY(tgr_source_read(source, &byte, 1, &got, error));
    return got ? tgr_fail(error, TGR_INVALID, "%s holds more than its header says", source->path)
               : TGR_OK;
}

static tgr_status start(tgr_source *source, const char *path, tgr_error *error) {
    source->path = strdup(path);
    if (!source->path)
        return tgr_no_memory(error);
    source->file = fopen(path, "rbe");
    if (!source->file)
        return tgr_fail(error, TGR_INVALID, "cannot open %s: %s", path, strerror(errno));
    setvbuf(source->file, NULL, _IONBF, 0); /* readers ask for large blocks */
    TGR_TRY(read_past_head(source, source->head, sizeof source->head, &source->head_size, error));
    if (!tgr_is_packed(source->head, source->head_size))
        return TGR_OK;
    source->unpacker = tgr_unpacker_new(source->head, source->head_size, source->file);
    if (!source->unpacker)
        return tgr_no_memory(error);
    return read_past_head(source, source->head, sizeof source->head, &source->head_size, error);
}

tgr_status tgr_source_open(const char *path, tgr_source **source, tgr_error *error) {
    *source = tgr_zeros(1, sizeof **source);
    tgr_status status = *source ? start(*source, path, error) : tgr_no_memory(error);
    if (status != TGR_OK) {
        tgr_source_close(*source);
        *source = NULL;
    }
    return status;
}

const char *tgr_source_head(const tgr_source *source, size_t *size) {
    *size = source->head_size;
    return source->head;
}

bool tgr_source_starts_with(const tgr_source *source, const char *magic) {
    return source->head_size >= strlen(magic) && memcmp(source->head, magic, strlen(magic)) == 0;
}

tgr_opening tgr_source_opening(const tgr_source *source) {
    tgr_opening opening = {""};
    size_t length = 0;
    bool comment = false;
    for (size_t k = 0; k < source->head_size && length + 1 < sizeof opening.text; k++) {
        char byte = source->head[k];
        comment =
            comment ? byte != '\n' && byte != '\r' : length == 0 && (byte == '#' || byte == '%');
        if (!comment && byte > ' ' && byte < 0x7f)
            opening.text[length++] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }
    return opening;
}

void tgr_source_close(tgr_source *source) {
    if (!source)
        return;
    tgr_unpacker_free(source->unpacker);
    if (source->file)
        fclose(source->file);
    free(source->path);
    free(source);
}
