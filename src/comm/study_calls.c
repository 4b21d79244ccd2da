/* Sums, unions, maxima and gathers as rounds of a study. */
#include "comm/study_calls.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "comm/round_state.h"

/* Up to this many numbers go at once in the format that holds any double. That costs little, and
 * never needs a second round. */
enum { FEW_NUMBERS = 32 };

enum { MOST_WORDS = TGR_MOST_MASKED_BYTES / sizeof(uint64_t) };

static tgr_status draw_secret(tgr_group *group, uint64_t *words, size_t length, tgr_error *error) {
    if (tgr_secret_words(words, length))
        return TGR_OK;
    return tgr_round_agree(group, tgr_fail(error, TGR_SYSTEM, "OpenSSL has no random numbers"),
                           error);
}

/* Agreeing on a scale would show the size of a site's share, so the formats are fixed. A site whose
 * share does not fit sends random words. The sum then tells nothing, and a last word that should
 * be 0 shows that, without showing which site it was. */
static tgr_status sum_piece(tgr_group *group, tgr_fixed_format format, double *values, size_t count,
                            bool *fits, tgr_error *error) {
    size_t words = (size_t)format.words, length = count * words;
    uint64_t *share = NULL;
    TGR_TRY(tgr_round_share(group, length + words, &share, error));
    memset(share + length, 0, words * sizeof *share);
    if (!tgr_fixed_encode(format, values, count, share))
        TGR_TRY(draw_secret(group, share, length + words, error));
    tgr_round_result result;
    TGR_TRY(tgr_round(group, &(tgr_round_offer){.numbers = count + 1, .number_words = words},
                      &result, error));
    *fits = result.sum[length] == 0;
    if (*fits)
        tgr_fixed_decode(format, result.sum, count, values);
    return TGR_OK;
}

static size_t piece_of(tgr_fixed_format format) {
    return MOST_WORDS / (size_t)format.words - 1;
}

tgr_status tgr_masked_sum(tgr_group *group, tgr_fixed_format likely, double *values, size_t count,
                          tgr_error *error) {
    const char *subject = group->rounds->subject;
    size_t misfits_end = count <= FEW_NUMBERS ? count : 0;
    for (size_t done = 0; done < count;) {
        bool any = done < misfits_end, fits = false;
        tgr_fixed_format format = any ? TGR_FIXED_ANY : likely;
        size_t piece = TGR_MIN((any ? misfits_end : count) - done, piece_of(format));
        tgr_study_subject(group, subject);
        TGR_TRY(sum_piece(group, format, values + done, piece, &fits, error));
        if (!fits && any)
            return tgr_round_agree(
                group,
                tgr_fail(error, TGR_SYSTEM,
                         "the masks on the sites' sums do not cancel, so a site has sent a damaged "
                         "sum. Check that all sites run the same version of trackgrad"),
                error);
        misfits_end = fits ? misfits_end : done + piece;
        done += fits ? piece : 0;
    }
    return TGR_OK;
}

tgr_status tgr_let_sum_wait(tgr_group *group, double *values, size_t count, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    if (rounds->waiting.count > 0)
        return tgr_masked_sum_with_waiting(group, values, count, error);
    rounds->waiting.values = values;
    rounds->waiting.count = count;
    rounds->waiting.subject = rounds->subject;
    rounds->subject = NULL;
    return TGR_OK;
}

tgr_status tgr_masked_sum_with_waiting(tgr_group *group, double *values, size_t count,
                                       tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    size_t more = rounds->waiting.count;
    rounds->waiting.count = 0;
    TGR_TRY(tgr_round_agree(group, TGR_OK, error)); /* after a failure, those values may be gone */
    if (more == 0)
        return tgr_masked_sum(group, TGR_FIXED_USUAL, values, count, error);
    if (count == 0) {
        rounds->subject = rounds->waiting.subject;
        return tgr_masked_sum(group, TGR_FIXED_USUAL, rounds->waiting.values, more, error);
    }
    double *both = tgr_aligned(count + more, sizeof *both);
    if (!both)
        return tgr_round_agree(group, tgr_no_memory(error), error);
    memcpy(mempcpy(both, values, count * sizeof *both), rounds->waiting.values,
           more * sizeof *both);
    rounds->second_subject = rounds->waiting.subject;
    tgr_status status = tgr_masked_sum(group, TGR_FIXED_USUAL, both, count + more, error);
    rounds->second_subject = NULL;
    memcpy(values, both, count * sizeof *both);
    memcpy(rounds->waiting.values, both + count, more * sizeof *both);
    free(both);
    return status;
}

tgr_status tgr_masked_sum_of_counts(tgr_group *group, double *counts, size_t length,
                                    tgr_error *error) {
    double *own = tgr_aligned(length, sizeof *own);
    if (!own)
        return tgr_round_agree(group, tgr_no_memory(error), error);
    memcpy(own, counts, length * sizeof *own);
    tgr_status status = tgr_masked_sum_with_waiting(group, counts, length, error);
    for (size_t k = 0; status == TGR_OK && k < length; k++)
        if (!(counts[k] >= own[k] && counts[k] <= 0x1p53 && counts[k] == floor(counts[k])))
            status = tgr_round_agree(group, tgr_study_damaged(error), error);
    free(own);
    return status;
}

/* A set bit counts as a random word, and a sum of those is 0 with a chance of 2⁻⁶⁴. */
tgr_status tgr_masked_union(tgr_group *group, uint64_t *bits, size_t count, tgr_error *error) {
    const char *subject = group->rounds->subject;
    for (size_t done = 0; done < count; done += MOST_WORDS, bits += MOST_WORDS / 64) {
        size_t piece = TGR_MIN(count - done, (size_t)MOST_WORDS);
        uint64_t *share = NULL;
        tgr_study_subject(group, subject);
        TGR_TRY(tgr_round_share(group, piece, &share, error));
        TGR_TRY(draw_secret(group, share, piece, error));
        for (size_t k = 0; k < piece; k++)
            share[k] *= bits[k / 64] >> k % 64 & 1;
        tgr_round_result result;
        TGR_TRY(tgr_round(group, &(tgr_round_offer){.numbers = piece, .number_words = 1}, &result,
                          error));
        for (size_t k = 0; k < piece; k++)
            bits[k / 64] |= (uint64_t)(result.sum[k] != 0) << k % 64;
    }
    return TGR_OK;
}

static tgr_status require_length(tgr_group *group, const tgr_round_result *result, int rank,
                                 size_t bytes, tgr_error *error) {
    if (result->parts[rank].length == bytes)
        return TGR_OK;
    return tgr_round_agree(group,
                           tgr_fail(error, TGR_INVALID,
                                    "the site %s is out of step with this one. All sites need the "
                                    "same study, version and kind of data",
                                    tgr_study_site(group, rank)),
                           error);
}

tgr_status tgr_open_max(tgr_group *group, double *values, size_t count, tgr_error *error) {
    tgr_round_offer offer = {
        .open = values, .open_bytes = count * sizeof *values, .open_kind = TGR_OPEN_NUMBERS};
    tgr_round_result result;
    TGR_TRY(tgr_round(group, &offer, &result, error));
    for (int rank = 0; rank < group->size; rank++) {
        TGR_TRY(require_length(group, &result, rank, offer.open_bytes, error));
        for (size_t k = 0; k < count; k++) {
            double value = 0;
            memcpy(&value, result.parts[rank].bytes + k * sizeof value, sizeof value);
            values[k] = rank == 0 || value > values[k] || isnan(value) ? value : values[k];
        }
    }
    return TGR_OK;
}

tgr_status tgr_open_broadcast(tgr_group *group, void *data, size_t bytes, tgr_error *error) {
    const char *subject = group->rounds->subject;
    for (size_t done = 0; done < bytes; done += TGR_MOST_MASKED_BYTES) {
        size_t piece = TGR_MIN(bytes - done, (size_t)TGR_MOST_MASKED_BYTES);
        tgr_round_offer offer = {.open = (char *)data + done,
                                 .open_bytes = group->rank == 0 ? piece : 0,
                                 .open_kind = TGR_OPEN_BYTES};
        tgr_round_result result;
        tgr_study_subject(group, subject);
        TGR_TRY(tgr_round(group, &offer, &result, error));
        TGR_TRY(require_length(group, &result, 0, piece, error));
        memcpy((char *)data + done, result.parts[0].bytes, piece);
    }
    return TGR_OK;
}

/* Whether the bytes can stand in the log as one line. */
static bool is_text(const char *bytes, size_t length) {
    for (size_t k = 0; k < length; k++)
        if ((unsigned char)bytes[k] < ' ')
            return false;
    return length == 0 || tgr_is_utf8(bytes, length);
}

tgr_status tgr_open_gather(tgr_group *group, const void *mine, size_t bytes, char **all,
                           size_t **offsets, tgr_error *error) {
    tgr_round_offer offer = {.open = mine,
                             .open_bytes = bytes,
                             .open_kind = is_text(mine, bytes) ? TGR_OPEN_TEXT : TGR_OPEN_BYTES};
    tgr_round_result result;
    *all = NULL;
    *offsets = NULL;
    TGR_TRY(tgr_round(group, &offer, &result, error));
    size_t *starts = tgr_zeros((size_t)group->size + 1, sizeof *starts);
    for (int rank = 0; starts && rank < group->size; rank++)
        starts[rank + 1] = starts[rank] + result.parts[rank].length;
    char *parts = starts ? tgr_zeros(starts[group->size], 1) : NULL;
    if (!parts) {
        free(starts);
        return tgr_round_agree(group, tgr_no_memory(error), error);
    }
    for (int rank = 0; rank < group->size; rank++)
        memcpy(parts + starts[rank], result.parts[rank].bytes, result.parts[rank].length);
    *all = parts;
    *offsets = starts;
    return TGR_OK;
}
