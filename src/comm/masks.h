/* Pairwise masks (Bonawitz and others, 2017, without their recovery from dropouts).
 *
 * Each pair of sites agrees on a key, and so on a stream of random words. The lower rank adds the
 * next words to its share, and the higher one subtracts them. So a masked share is uniformly random
 * to whoever lacks one of its streams, and the masks cancel in the sum of all shares.
 *
 * No mask is used twice: a stream only moves on, and its key comes from secrets that are drawn
 * anew by each tgr_masks_new and never stored. */
#ifndef TGR_COMM_MASKS_H
#define TGR_COMM_MASKS_H

#include <openssl/types.h>

#include "trackgrad/status.h"

typedef struct tgr_masks tgr_masks;

enum { TGR_DIGEST_BYTES = 32 };

/* A site's X25519 key for one run, and its Ed25519 signature of that key, its rank and the study.
 * It is public, so other sites may relay it, but they cannot change it. */
typedef struct {
    unsigned char key[32], signature[64];
} tgr_key_card;

/* `site_keys` are the Ed25519 keys of the study by rank, and `own_key` has the private part. */
tgr_status tgr_masks_new(int rank, int size, EVP_PKEY *own_key, EVP_PKEY *const *site_keys,
                         const unsigned char study[TGR_DIGEST_BYTES], tgr_masks **masks,
                         tgr_error *error);
void tgr_masks_free(tgr_masks *masks);

const tgr_key_card *tgr_masks_card(const tgr_masks *masks);

/* Takes the cards of all ranks. On failure `*culprit` is the rank whose card is not its own. */
bool tgr_masks_agree(tgr_masks *masks, const tgr_key_card *cards, int *culprit);

/* Masks `length` words, which make numbers of `words` words each. Fails before the agreement. */
bool tgr_masks_apply(tgr_masks *masks, uint64_t *share, size_t length, size_t words);

/* Fills words from the system's secure generator. */
bool tgr_secret_words(uint64_t *words, size_t length);

#endif
