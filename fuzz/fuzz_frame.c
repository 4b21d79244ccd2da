/* A round's message from another site: its header, then merging it, and finding its open parts. */
#include "fuzz.h"

#include "comm/frame.h"

enum { SITES = 3, WORDS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tgr_frame other = {0}, own = {.header = {.masked_words = WORDS, .number_words = 2}};
    if (size < sizeof other.header)
        return 0;
    memcpy(&other.header, bytes, sizeof other.header);
    size -= sizeof other.header;
    if (tgr_frame_is_sound(&other.header, SITES) && tgr_frame_bytes(&other.header) <= size &&
        tgr_frame_reserve(&other) && tgr_frame_reserve(&own)) {
        memcpy(other.body, bytes + sizeof other.header, tgr_frame_bytes(&other.header));
        memset(own.body, 0, WORDS * sizeof *own.body);
        tgr_frame_append(&own, 0, "mine", 4, NULL, 0);
        tgr_frame_merge(&own, 0, &other, 1);
        tgr_open_part parts[SITES];
        if (!tgr_frame_is_sound(&own.header, SITES))
            abort();
        if (own.header.stop == TGR_GOING_ON && tgr_frame_parts(&own, SITES, parts) &&
            (parts[0].length != 4 || memcmp(parts[0].bytes, "mine", 4) != 0 ||
             parts[1].length + parts[2].length + 2 * TGR_PART_HEADER_BYTES !=
                 other.header.open_bytes))
            abort();
    }
    free(own.body);
    free(other.body);
    return 0;
}
