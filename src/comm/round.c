/* The rounds of a study. */
#include "comm/round.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/disclosure.h"
#include "comm/fixed_point.h"
#include "comm/messages.h"
#include "comm/round_state.h"

_Static_assert(TGR_MOST_MASKED_SITES <= 1 << TGR_MOST_TERMS_BITS, "sums must not overflow");

tgr_status tgr_check_site_count(int sites, bool two_sites_accepted, tgr_error *error) {
    if (sites > TGR_MOST_MASKED_SITES)
        return tgr_fail(error, TGR_INVALID, "a study has a limit of %d sites",
                        TGR_MOST_MASKED_SITES);
    if (sites == 2 && !two_sites_accepted)
        return tgr_fail(error, TGR_INVALID,
                        "two sites cannot hide their sums from each other, since each can take its "
                        "own share off the total. Add a third site, or if both accept this, put "
                        "\"accept_two_sites\": true in the study");
    return TGR_OK;
}

tgr_status tgr_rounds_start(tgr_group *group, const tgr_study_terms *terms, tgr_error *error) {
    size_t sites = (size_t)group->size;
    TGR_TRY(tgr_check_site_count(group->size, terms->two_sites_accepted, error));
    struct tgr_rounds *rounds = group->rounds = tgr_zeros(1, sizeof *rounds);
    if (!rounds)
        return tgr_no_memory(error);
    rounds->log = terms->log;
    rounds->names = tgr_zeros(sites, sizeof *rounds->names);
    rounds->parts = tgr_zeros(sites, sizeof *rounds->parts);
    rounds->cards = tgr_zeros(sites, sizeof *rounds->cards);
    bool ready = rounds->names && rounds->parts && rounds->cards &&
                 tgr_route_find(&rounds->route, terms->linked, group->size);
    for (size_t rank = 0; ready && rank < sites; rank++)
        ready = (rounds->names[rank] = strdup(terms->names[rank])) != NULL;
    tgr_status status = ready ? TGR_OK : tgr_no_memory(error);
    if (ready && rounds->route.hops < 0)
        status = tgr_fail(error, TGR_INVALID, "the study's links do not connect all its sites");
    if (status == TGR_OK && sites > 1)
        status = tgr_masks_new(group->rank, group->size, terms->own_key, terms->keys, terms->digest,
                               &rounds->masks, error);
    if (status == TGR_OK)
        tgr_disclose_start(group);
    else
        tgr_rounds_free(group);
    return status;
}

void tgr_rounds_free(tgr_group *group) {
    struct tgr_rounds *rounds = group->rounds;
    if (!rounds)
        return;
    for (int rank = 0; rounds->names && rank < group->size; rank++)
        free(rounds->names[rank]);
    free(rounds->names);
    tgr_route_release(&rounds->route);
    tgr_masks_free(rounds->masks);
    free(rounds->own.body);
    free(rounds->incoming.body);
    free(rounds->total.body);
    free(rounds->sends.messages);
    free(rounds->parts);
    free(rounds->cards);
    free(rounds);
    group->rounds = NULL;
}

static void send_frame(tgr_group *group, int peer, const tgr_frame *frame) {
    tgr_batch *sends = &group->rounds->sends;
    tgr_batch_send(group, sends, peer, TGR_TAG_REDUCE, &frame->header, sizeof frame->header);
    tgr_batch_send(group, sends, peer, TGR_TAG_REDUCE, frame->body,
                   tgr_frame_bytes(&frame->header));
}

static tgr_status receive_frame(tgr_group *group, int peer, tgr_frame *frame, tgr_error *error) {
    tgr_frame_header *header = &frame->header;
    tgr_batch_receive(group, &group->batch, peer, TGR_TAG_REDUCE, header, sizeof *header);
    TGR_TRY(tgr_batch_wait(group, &group->batch, error));
    if (!tgr_frame_is_sound(header, group->size))
        return tgr_fail(error, TGR_SYSTEM,
                        "the site %s sent a message that is damaged or too large. Check that all "
                        "sites run the same version of trackgrad",
                        tgr_study_site(group, peer));
    if (!tgr_frame_reserve(frame))
        return tgr_no_memory(error);
    tgr_batch_receive(group, &group->batch, peer, TGR_TAG_REDUCE, frame->body,
                      tgr_frame_bytes(header));
    return tgr_batch_wait(group, &group->batch, error);
}

static tgr_status take_from(tgr_group *group, int peer, tgr_frame *frame, tgr_error *error) {
    TGR_TRY(receive_frame(group, peer, &group->rounds->incoming, error));
    tgr_frame_merge(frame, group->rank, &group->rounds->incoming, peer);
    return TGR_OK;
}

static tgr_status travel_directly(tgr_group *group, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    for (int step = 1; step < group->size; step++)
        send_frame(group, (group->rank + step) % group->size, &rounds->own);
    rounds->total.header = rounds->own.header;
    if (!tgr_frame_reserve(&rounds->total))
        return tgr_no_memory(error);
    if (rounds->own.body)
        memcpy(rounds->total.body, rounds->own.body, tgr_frame_bytes(&rounds->own.header));
    for (int step = group->size - 1; step > 0; step--)
        TGR_TRY(take_from(group, (group->rank + step) % group->size, &rounds->total, error));
    return TGR_OK;
}

static tgr_status travel_by_tree(tgr_group *group, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    const int *parent = rounds->route.parent;
    for (int peer = 0; peer < group->size; peer++)
        if (parent[peer] == group->rank)
            TGR_TRY(take_from(group, peer, &rounds->own, error));
    if (parent[group->rank] >= 0) {
        send_frame(group, parent[group->rank], &rounds->own);
        TGR_TRY(receive_frame(group, parent[group->rank], &rounds->total, error));
    } else {
        tgr_frame spare = rounds->total;
        rounds->total = rounds->own;
        rounds->own = spare;
    }
    for (int peer = 0; peer < group->size; peer++)
        if (parent[peer] == group->rank)
            send_frame(group, peer, &rounds->total);
    return TGR_OK;
}

/* Sends `own`, and leaves what all sites sent in `total`. A failure here breaks the group. */
static tgr_status travel(tgr_group *group, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    group->call++;
    rounds->count++;
    rounds->subject = NULL;
    rounds->cost.hops += rounds->route.hops;
    tgr_status status = (rounds->route.direct ? travel_directly : travel_by_tree)(group, error);
    if (status != TGR_OK)
        group->failure = *error;
    return group->size > 1 ? tgr_batch_wait(group, &rounds->sends, error) : status;
}

static tgr_status explain_stop(const tgr_group *group, tgr_stop_reason reason, int rank,
                               tgr_error *error) {
    const char *name = tgr_study_site(group, rank);
    switch (reason) {
    case TGR_SITE_REFUSED:
        return tgr_fail(error, TGR_INVALID,
                        "the site %s stopped the study because of a problem with its data or "
                        "options. Only that site shows the reason, which may quote its data",
                        name);
    case TGR_SITE_FAILED:
        return tgr_fail(error, TGR_SYSTEM,
                        "the site %s stopped the study after a failure of its own. Only that site "
                        "shows the reason",
                        name);
    case TGR_SITE_SENT_TOO_MUCH:
        return tgr_fail(error, TGR_INVALID,
                        "the sites would send each other more than the limit of %d MB at once. Use "
                        "fewer columns or categories, or a smaller model",
                        TGR_MOST_OPEN_BYTES >> 20);
    default:
        return tgr_fail(error, TGR_INVALID,
                        "the site %s is out of step with another. All sites need the same study, "
                        "version and kind of data",
                        name);
    }
}

static tgr_status stopped(const tgr_group *group, tgr_error *error) {
    if (error && group->rounds->stop.status != TGR_OK)
        *error = group->rounds->stop;
    return group->rounds->stop.status;
}

tgr_status tgr_round_agree(tgr_group *group, tgr_status status, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    if (rounds->stop.status == TGR_OK && tgr_group_broken(group))
        rounds->stop = group->failure;
    if (rounds->stop.status != TGR_OK || status == TGR_OK)
        return stopped(group, error);
    tgr_set_error(&rounds->stop, status, "%s", error ? error->message : "a call failed");
    tgr_stop_reason reason = status == TGR_INVALID ? TGR_SITE_REFUSED : TGR_SITE_FAILED;
    if (group->size > 1) {
        rounds->subject = "That this site stops, without the reason";
        tgr_disclose_round(group, &(tgr_round_offer){0});
        rounds->own.header = (tgr_frame_header){.round = rounds->count};
        tgr_frame_stop(&rounds->own, reason, group->rank);
        /* For a neighbour that is waiting in an exchange, and not in a round. */
        group->agreement = group->call + 1;
        explain_stop(group, reason, group->rank, &group->own_failure);
        travel(group, &(tgr_error){0});
        group->own_failure.status = TGR_OK;
        group->withheld = true;
    }
    return stopped(group, error);
}

tgr_status tgr_round_share(tgr_group *group, size_t words, uint64_t **share, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    if (rounds->count == 0) {
        const char *subject = rounds->subject;
        rounds->subject = "The agreement on masks";
        TGR_TRY(tgr_round(group, &(tgr_round_offer){0}, &(tgr_round_result){0}, error));
        rounds->subject = subject;
    }
    rounds->own.header = (tgr_frame_header){.masked_words = (uint32_t)words};
    bool ready = tgr_frame_reserve(&rounds->own);
    *share = rounds->own.body;
    return tgr_round_agree(group, ready ? TGR_OK : tgr_no_memory(error), error);
}

static tgr_status fill_own_frame(tgr_group *group, const tgr_round_offer *offer, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    size_t words = offer->numbers * offer->number_words;
    if (!tgr_disclose_round(group, offer))
        return tgr_fail(error, TGR_SYSTEM,
                        "cannot write disclosure.log, so nothing more is sent. Check that the disk "
                        "of the output folder has room");
    if (words > 0 && rounds->masks &&
        !tgr_masks_apply(rounds->masks, rounds->own.body, words, offer->number_words))
        return tgr_fail(error, TGR_SYSTEM, "OpenSSL could not make the masks");
    rounds->own.header = (tgr_frame_header){.round = rounds->count,
                                            .digest = rounds->digest,
                                            .masked_words = (uint32_t)words,
                                            .number_words = (uint32_t)offer->number_words,
                                            .signals = rounds->own_signals};
    const tgr_key_card *card =
        rounds->count == 0 && rounds->masks ? tgr_masks_card(rounds->masks) : NULL;
    tgr_frame_append(&rounds->own, group->rank, card, card ? sizeof *card : 0, offer->open,
                     offer->open_bytes);
    return TGR_OK;
}

/* Takes each site's card off the front of its open part. */
static tgr_status agree_on_masks(tgr_group *group, tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    for (int rank = 0; rank < group->size; rank++) {
        tgr_open_part *part = &rounds->parts[rank];
        size_t length = TGR_MIN(part->length, sizeof(tgr_key_card));
        memcpy(&rounds->cards[rank], part->bytes, length);
        *part = (tgr_open_part){part->bytes + length, part->length - length};
    }
    int culprit = 0;
    if (tgr_masks_agree(rounds->masks, rounds->cards, &culprit))
        return TGR_OK;
    return tgr_fail(error, TGR_SYSTEM,
                    "the key for masking sums that came in the name of %s lacks that site's "
                    "signature, so it was changed on its way. No sum was sent",
                    tgr_study_site(group, culprit));
}

/* A site's open part crosses one link for each other site, and on a tree first climbs to the root.
 */
static void count_bytes(tgr_group *group) {
    struct tgr_rounds *rounds = group->rounds;
    const tgr_route *route = &rounds->route;
    const tgr_frame_header *header = &rounds->total.header;
    double others = group->size - 1, frames = others * (route->direct ? group->size : 2);
    rounds->cost.bytes +=
        frames * (double)(sizeof *header + header->masked_words * sizeof(uint64_t));
    rounds->cost.bytes += others * header->open_bytes;
    for (int rank = 0; !route->direct && rank < group->size; rank++)
        rounds->cost.bytes +=
            route->depth[rank] * (double)(rounds->parts[rank].length + TGR_PART_HEADER_BYTES);
}

/* On a tree a site's own open part returns from its neighbour, and callers trust it to describe
 * their own memory. The first round's part may start with a card. */
static bool came_back_unchanged(const tgr_round_offer *offer, const tgr_open_part *part,
                                bool first) {
    size_t bytes = offer->open_bytes;
    if (part->length != bytes && !(first && part->length == bytes + sizeof(tgr_key_card)))
        return false;
    return bytes == 0 || memcmp(part->bytes + part->length - bytes, offer->open, bytes) == 0;
}

tgr_status tgr_round(tgr_group *group, const tgr_round_offer *offer, tgr_round_result *result,
                     tgr_error *error) {
    struct tgr_rounds *rounds = group->rounds;
    const tgr_frame_header *total = &rounds->total.header;
    TGR_TRY(tgr_round_agree(group, TGR_OK, error));
    TGR_TRY(tgr_round_agree(group, fill_own_frame(group, offer, error), error));
    if (travel(group, &rounds->stop) != TGR_OK)
        return stopped(group, error);
    if (total->stop != TGR_GOING_ON) {
        explain_stop(group, total->stop, (int)total->stopper, &rounds->stop);
        return stopped(group, error);
    }
    if (total->masked_words != offer->numbers * offer->number_words ||
        !tgr_frame_parts(&rounds->total, group->size, rounds->parts) ||
        !came_back_unchanged(offer, &rounds->parts[group->rank], rounds->count == 1))
        return tgr_round_agree(group, tgr_study_damaged(error), error);
    count_bytes(group);
    rounds->signals = total->signals;
    *result = (tgr_round_result){rounds->total.body, rounds->parts};
    return rounds->count == 1 && rounds->masks
               ? tgr_round_agree(group, agree_on_masks(group, error), error)
               : TGR_OK;
}
