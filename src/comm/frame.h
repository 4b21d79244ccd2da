/* What one site sends to a neighbour in a round of a study: a header, and then a body. The body is
 * the masked words, and then the parts that are not masked, each behind its rank and length. */
#ifndef TGR_COMM_FRAME_H
#define TGR_COMM_FRAME_H

#include "trackgrad/status.h"

/* The most bytes of masked words, and of all sites' open parts together. */
enum { TGR_MOST_MASKED_BYTES = 32 << 20, TGR_MOST_OPEN_BYTES = 256 << 20 };

enum { TGR_PART_HEADER_BYTES = 8 };

/* Why a study stops. A frame that says so has no body, and so quotes nothing. */
typedef enum {
    TGR_GOING_ON,
    TGR_SITE_REFUSED,
    TGR_SITE_FAILED,
    TGR_SITE_OUT_OF_STEP,
    TGR_SITE_SENT_TOO_MUCH,
    TGR_STOP_REASONS
} tgr_stop_reason;

typedef struct {
    uint64_t round;
    uint64_t digest; /* of what all sites must have alike */
    uint32_t masked_words, number_words, open_bytes;
    uint32_t signals;
    uint32_t stop, stopper; /* a tgr_stop_reason, and the rank that it concerns */
} tgr_frame_header;

/* Start from zeros, and free `body`. */
typedef struct {
    tgr_frame_header header;
    uint64_t *body;
    size_t capacity; /* in words */
} tgr_frame;

size_t tgr_frame_bytes(const tgr_frame_header *header);

/* Whether a header that came from another site keeps to the limits. */
bool tgr_frame_is_sound(const tgr_frame_header *header, int sites);

/* Makes room for the body that the header describes, and keeps what is there. */
bool tgr_frame_reserve(tgr_frame *frame);

/* Empties the frame, and makes it say why the study stops. Of several reasons one is kept, whatever
 * their order. */
void tgr_frame_stop(tgr_frame *frame, tgr_stop_reason reason, int rank);

/* Adds a rank's open part, which is `first` and then `second`. Stops the frame on failure. */
void tgr_frame_append(tgr_frame *frame, int rank, const void *first, size_t first_bytes,
                      const void *second, size_t second_bytes);

/* Adds the masked words of `other`, which came from `sender`, and takes its open parts. */
void tgr_frame_merge(tgr_frame *frame, int rank, const tgr_frame *other, int sender);

typedef struct {
    const char *bytes;
    size_t length;
} tgr_open_part;

/* Finds each rank's open part. Returns whether every rank has exactly one. */
bool tgr_frame_parts(const tgr_frame *frame, int sites, tgr_open_part *parts);

#endif
