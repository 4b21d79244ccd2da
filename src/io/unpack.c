/* Unpacking gzip, bzip2 and xz.
 *
 * An archive may be several members in a row, as cat, bgzip and pbzip2 make them. What follows a
 * member must be another member, or zeros up to the end. Anything else is a damaged member, and to
 * skip it as "trailing garbage" would lose its rows. */
#include "io/unpack.h"

#include <bzlib.h>
#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"

typedef enum { GOES_ON, MEMBER_ENDED, DAMAGED, NO_MEMORY } progress;

/* Bytes still to read, or room still to fill. */
typedef struct {
    char *at;
    unsigned size;
} span;

typedef union {
    z_stream gzip;
    bz_stream bzip2;
    lzma_stream xz;
} stream;

typedef struct {
    bool (*begin)(stream *state);
    /* Shortens both spans by what it used. Input is empty only at the end of the file. */
    progress (*step)(stream *state, span *in, span *out);
    void (*end)(stream *state);
} codec;

struct tgr_unpacker {
    const codec *format;
    stream state;
    bool in_member;
    FILE *file;
    span in;
    char block[TGR_PACKED_BLOCK];
};

static void leave(span *bytes, size_t size) {
    bytes->at += bytes->size - size;
    bytes->size = (unsigned)size;
}

static bool begin_gzip(stream *state) {
    return inflateInit2(&state->gzip, MAX_WBITS + 16) == Z_OK; /* 16 asks for gzip's wrapper */
}

static progress step_gzip(stream *state, span *in, span *out) {
    z_stream *s = &state->gzip;
    s->next_in = (Bytef *)in->at;
    s->avail_in = in->size;
    s->next_out = (Bytef *)out->at;
    s->avail_out = out->size;
    int code = inflate(s, Z_NO_FLUSH);
    leave(in, s->avail_in);
    leave(out, s->avail_out);
    if (code == Z_OK || code == Z_STREAM_END)
        return code == Z_OK ? GOES_ON : MEMBER_ENDED;
    return code == Z_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static void end_gzip(stream *state) {
    inflateEnd(&state->gzip);
}

static bool begin_bzip2(stream *state) {
    return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
}

static progress step_bzip2(stream *state, span *in, span *out) {
    bz_stream *s = &state->bzip2;
    s->next_in = in->at;
    s->avail_in = in->size;
    s->next_out = out->at;
    s->avail_out = out->size;
    int code = BZ2_bzDecompress(s);
    bool starved = in->size == 0 && s->avail_out == out->size; /* which the library calls BZ_OK */
    leave(in, s->avail_in);
    leave(out, s->avail_out);
    if (code == BZ_OK)
        return starved ? DAMAGED : GOES_ON;
    if (code == BZ_STREAM_END)
        return MEMBER_ENDED;
    return code == BZ_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static void end_bzip2(stream *state) {
    BZ2_bzDecompressEnd(&state->bzip2);
}

/* xz allows padding between members, so the library is left to join them. */
static bool begin_xz(stream *state) {
    return lzma_stream_decoder(&state->xz, (uint64_t)tgr_memory_limit(), LZMA_CONCATENATED) ==
           LZMA_OK;
}

static progress step_xz(stream *state, span *in, span *out) {
    lzma_stream *s = &state->xz;
    s->next_in = (uint8_t *)in->at;
    s->avail_in = in->size;
    s->next_out = (uint8_t *)out->at;
    s->avail_out = out->size;
    lzma_ret code = lzma_code(s, in->size ? LZMA_RUN : LZMA_FINISH);
    leave(in, s->avail_in);
    leave(out, s->avail_out);
    if (code == LZMA_OK || code == LZMA_STREAM_END)
        return code == LZMA_OK ? GOES_ON : MEMBER_ENDED;
    return code == LZMA_MEM_ERROR || code == LZMA_MEMLIMIT_ERROR ? NO_MEMORY : DAMAGED;
}

static void end_xz(stream *state) {
    lzma_end(&state->xz);
}

static const codec *codec_of(const char *start, size_t size) {
    static const codec gzip = {begin_gzip, step_gzip, end_gzip},
                       bzip2 = {begin_bzip2, step_bzip2, end_bzip2},
                       xz = {begin_xz, step_xz, end_xz};
    if (size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0)
        return &gzip;
    if (size >= 4 && memcmp(start, "BZh", 3) == 0 && start[3] >= '1' && start[3] <= '9')
        return &bzip2;
    return size >= 6 && memcmp(start, "\3757zXZ", 6) == 0 ? &xz : NULL;
}

bool tgr_is_packed(const char *start, size_t size) {
    return codec_of(start, size) != NULL;
}

tgr_unpacker *tgr_unpacker_new(const char *start, size_t size, FILE *file) {
    tgr_unpacker *unpacker = tgr_zeros(1, sizeof *unpacker);
    if (!unpacker)
        return NULL;
    unpacker->format = codec_of(start, size);
    unpacker->file = file;
    unpacker->in = (span){memcpy(unpacker->block, start, size), (unsigned)size};
    return unpacker;
}

void tgr_unpacker_free(tgr_unpacker *unpacker) {
    if (unpacker && unpacker->in_member)
        unpacker->format->end(&unpacker->state);
    free(unpacker);
}

/* Whether any input is left. */
static bool refill(tgr_unpacker *u) {
    if (u->in.size == 0 && !feof(u->file) && !ferror(u->file))
        u->in = (span){u->block, (unsigned)fread(u->block, 1, sizeof u->block, u->file)};
    return u->in.size > 0;
}

static bool only_zeros_follow(tgr_unpacker *u) {
    while (refill(u) && *u->in.at == 0)
        leave(&u->in, u->in.size - 1);
    return u->in.size == 0;
}

tgr_status tgr_unpack(tgr_unpacker *unpacker, char *buffer, size_t size, size_t *got) {
    for (*got = 0; *got < size;) {
        bool more = refill(unpacker);
        if (!unpacker->in_member) {
            if (!more || *unpacker->in.at == 0)
                return only_zeros_follow(unpacker) ? TGR_OK : TGR_INVALID;
            memset(&unpacker->state, 0, sizeof unpacker->state);
            unpacker->in_member = unpacker->format->begin(&unpacker->state);
            if (!unpacker->in_member)
                return TGR_NO_MEMORY;
        }
        span out = {buffer + *got, (unsigned)TGR_MIN(size - *got, INT_MAX)};
        progress made = unpacker->format->step(&unpacker->state, &unpacker->in, &out);
        *got = (size_t)(out.at - buffer);
        if (made == DAMAGED || made == NO_MEMORY)
            return made == DAMAGED ? TGR_INVALID : TGR_NO_MEMORY;
        if (made == MEMBER_ENDED) {
            unpacker->format->end(&unpacker->state);
            unpacker->in_member = false;
        }
    }
    return TGR_OK;
}
