/* The messages of a study's rounds. */
#include "comm/frame.h"

#include <string.h>

#include "base/memory.h"
#include "comm/fixed_point.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "frames are little-endian");

typedef struct {
    uint32_t rank, length;
} part_header;
_Static_assert(sizeof(part_header) == TGR_PART_HEADER_BYTES, "as frame.h says");

static char *open_parts(const tgr_frame *frame) {
    return (char *)(frame->body + frame->header.masked_words);
}

size_t tgr_frame_bytes(const tgr_frame_header *header) {
    return header->masked_words * sizeof(uint64_t) + header->open_bytes;
}

bool tgr_frame_is_sound(const tgr_frame_header *header, int sites) {
    return header->masked_words <= TGR_MOST_MASKED_BYTES / sizeof(uint64_t) &&
           header->open_bytes <= TGR_MOST_OPEN_BYTES && header->stop < TGR_STOP_REASONS &&
           header->stopper < (uint32_t)sites;
}

bool tgr_frame_reserve(tgr_frame *frame) {
    return tgr_reserve(&frame->body, &frame->capacity,
                       tgr_frame_bytes(&frame->header) / sizeof(uint64_t) + 1, sizeof(uint64_t));
}

void tgr_frame_stop(tgr_frame *frame, tgr_stop_reason reason, int rank) {
    tgr_frame_header *header = &frame->header;
    if (header->stop == TGR_GOING_ON || reason < header->stop ||
        (reason == header->stop && (uint32_t)rank < header->stopper))
        *header = (tgr_frame_header){.round = header->round, .stop = reason, .stopper = rank};
}

/* Room for more open bytes, or NULL. */
static char *extend(tgr_frame *frame, int rank, size_t bytes) {
    size_t before = frame->header.open_bytes;
    if (bytes > TGR_MOST_OPEN_BYTES - before) {
        tgr_frame_stop(frame, TGR_SITE_SENT_TOO_MUCH, rank);
        return NULL;
    }
    frame->header.open_bytes += (uint32_t)bytes;
    if (tgr_frame_reserve(frame))
        return open_parts(frame) + before;
    tgr_frame_stop(frame, TGR_SITE_FAILED, rank);
    return NULL;
}

void tgr_frame_append(tgr_frame *frame, int rank, const void *first, size_t first_bytes,
                      const void *second, size_t second_bytes) {
    part_header part = {(uint32_t)rank, (uint32_t)(first_bytes + second_bytes)};
    char *end = extend(frame, rank, sizeof part + first_bytes + second_bytes);
    if (!end)
        return;
    end = mempcpy(end, &part, sizeof part);
    if (first_bytes > 0)
        memcpy(end, first, first_bytes);
    if (second_bytes > 0)
        memcpy(end + first_bytes, second, second_bytes);
}

void tgr_frame_merge(tgr_frame *frame, int rank, const tgr_frame *other, int sender) {
    tgr_frame_header *own = &frame->header;
    const tgr_frame_header *theirs = &other->header;
    if (theirs->stop != TGR_GOING_ON)
        tgr_frame_stop(frame, theirs->stop, (int)theirs->stopper);
    if (own->stop != TGR_GOING_ON)
        return;
    if (own->round != theirs->round || own->digest != theirs->digest ||
        own->masked_words != theirs->masked_words || own->number_words != theirs->number_words) {
        tgr_frame_stop(frame, TGR_SITE_OUT_OF_STEP, sender);
        return;
    }
    own->signals |= theirs->signals;
    tgr_fixed_add(frame->body, other->body, own->masked_words, own->number_words, false);
    char *end = extend(frame, rank, theirs->open_bytes);
    if (end)
        memcpy(end, open_parts(other), theirs->open_bytes);
}

bool tgr_frame_parts(const tgr_frame *frame, int sites, tgr_open_part *parts) {
    const char *at = open_parts(frame), *end = at + frame->header.open_bytes;
    memset(parts, 0, sites * sizeof *parts);
    for (int found = 0; found < sites; found++) {
        part_header part;
        if ((size_t)(end - at) < sizeof part)
            return false;
        memcpy(&part, at, sizeof part);
        at += sizeof part;
        if (part.rank >= (uint32_t)sites || parts[part.rank].bytes || part.length > end - at)
            return false;
        parts[part.rank] = (tgr_open_part){at, part.length};
        at += part.length;
    }
    return at == end;
}
