/* The collective calls of a study. Each is a round, in which every site gives a masked share, an
 * open part or both, and gets the sum of the shares and all open parts.
 *
 * A site that fails says so in place of its next round, whatever call the others are in. So
 * agreeing that nothing failed needs no round of its own. After a failure every call fails. */
#ifndef TGR_COMM_ROUND_H
#define TGR_COMM_ROUND_H

#include <stdio.h>

#include "comm/frame.h"
#include "comm/group.h"
#include "comm/masks.h"

enum { TGR_MOST_MASKED_SITES = 1024 };

/* Nothing that this points to need outlive tgr_rounds_start, except the log. */
typedef struct {
    const char *const *names;    /* by rank */
    const bool *linked;          /* size × size, and symmetric */
    EVP_PKEY *own_key;           /* Ed25519 */
    EVP_PKEY *const *keys;       /* by rank */
    const unsigned char *digest; /* TGR_DIGEST_BYTES that identify the study */
    bool two_sites_accepted;
    FILE *log; /* of what leaves the site; may be NULL */
} tgr_study_terms;

/* Makes a group a study. It sends nothing: the keys for the masks travel with the first round. A
 * group of one rank is a dry run, which needs no transport and no keys. */
tgr_status tgr_rounds_start(tgr_group *group, const tgr_study_terms *terms, tgr_error *error);
void tgr_rounds_free(tgr_group *group);

/* Refuses a number of sites whose sums cannot be masked. tgr_rounds_start does so too. */
tgr_status tgr_check_site_count(int sites, bool two_sites_accepted, tgr_error *error);

typedef struct {
    size_t numbers, number_words; /* of the share, which tgr_round_share gave room for */
    const void *open;
    size_t open_bytes;
    enum { TGR_OPEN_TEXT, TGR_OPEN_NUMBERS, TGR_OPEN_BYTES } open_kind; /* for the log */
} tgr_round_offer;

/* Valid until the next round. */
typedef struct {
    const uint64_t *sum;
    const tgr_open_part *parts; /* by rank */
} tgr_round_result;

/* Room for the share of the next round, up to TGR_MOST_MASKED_BYTES. If there are no masks yet, it
 * first holds a round to agree on them. */
tgr_status tgr_round_share(tgr_group *group, size_t words, uint64_t **share, tgr_error *error);

tgr_status tgr_round(tgr_group *group, const tgr_round_offer *offer, tgr_round_result *result,
                     tgr_error *error);

/* Stops the study if `status` is a failure. Otherwise it only tells whether the study has stopped.
 */
tgr_status tgr_round_agree(tgr_group *group, tgr_status status, tgr_error *error);

#endif
