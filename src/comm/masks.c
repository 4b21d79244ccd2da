/* Pairwise masks, from OpenSSL's X25519, Ed25519, HKDF-SHA256 and AES-256 in counter mode. */
#include "comm/masks.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/fixed_point.h"

enum { KEY_BYTES = 32, BLOCK_WORDS = 2048 /* of a stream, that are made at a time */ };

struct tgr_masks {
    int rank, size;
    unsigned char study[TGR_DIGEST_BYTES];
    tgr_key_card card;
    EVP_PKEY *secret; /* until the agreement */
    bool agreed;
    struct peer {
        EVP_PKEY *site_key;
        EVP_CIPHER_CTX *stream;
    } peers[];
};

/* What a card's signature covers. Its first words keep it apart from what TLS signs. */
typedef struct {
    char purpose[28];
    uint32_t rank;
    unsigned char study[TGR_DIGEST_BYTES], key[KEY_BYTES];
} statement;

static statement statement_of(const tgr_masks *masks, int rank, const tgr_key_card *card) {
    statement signed_part = {.purpose = "trackgrad key for masks", .rank = (uint32_t)rank};
    memcpy(signed_part.study, masks->study, TGR_DIGEST_BYTES);
    memcpy(signed_part.key, card->key, KEY_BYTES);
    return signed_part;
}

static bool make_card(tgr_masks *masks, EVP_PKEY *own_key) {
    tgr_key_card *card = &masks->card;
    size_t key_bytes = sizeof card->key, signature_bytes = sizeof card->signature;
    masks->secret = EVP_PKEY_Q_keygen(NULL, NULL, "X25519");
    if (!masks->secret || EVP_PKEY_get_raw_public_key(masks->secret, card->key, &key_bytes) != 1)
        return false;
    statement text = statement_of(masks, masks->rank, card);
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    bool done = signer && EVP_DigestSignInit(signer, NULL, NULL, NULL, own_key) == 1 &&
                EVP_DigestSign(signer, card->signature, &signature_bytes,
                               (const unsigned char *)&text, sizeof text) == 1;
    EVP_MD_CTX_free(signer);
    return done;
}

tgr_status tgr_masks_new(int rank, int size, EVP_PKEY *own_key, EVP_PKEY *const *site_keys,
                         const unsigned char study[TGR_DIGEST_BYTES], tgr_masks **masks,
                         tgr_error *error) {
    tgr_masks *made = *masks = tgr_zeros(1, sizeof *made + size * sizeof *made->peers);
    if (!made)
        return tgr_no_memory(error);
    made->rank = rank;
    made->size = size;
    memcpy(made->study, study, TGR_DIGEST_BYTES);
    for (int peer = 0; peer < size; peer++)
        made->peers[peer].site_key = EVP_PKEY_up_ref(site_keys[peer]) ? site_keys[peer] : NULL;
    if (make_card(made, own_key))
        return TGR_OK;
    ERR_clear_error();
    tgr_masks_free(made);
    *masks = NULL;
    return tgr_fail(error, TGR_SYSTEM, "OpenSSL could not make and sign a key for the masks");
}

void tgr_masks_free(tgr_masks *masks) {
    if (!masks)
        return;
    for (int peer = 0; peer < masks->size; peer++) {
        EVP_PKEY_free(masks->peers[peer].site_key);
        EVP_CIPHER_CTX_free(masks->peers[peer].stream);
    }
    EVP_PKEY_free(masks->secret);
    free(masks);
}

const tgr_key_card *tgr_masks_card(const tgr_masks *masks) {
    return &masks->card;
}

static bool is_signed(const tgr_masks *masks, int peer, const tgr_key_card *card) {
    statement text = statement_of(masks, peer, card);
    EVP_MD_CTX *checker = EVP_MD_CTX_new();
    bool good = checker &&
                EVP_DigestVerifyInit(checker, NULL, NULL, NULL, masks->peers[peer].site_key) == 1 &&
                EVP_DigestVerify(checker, card->signature, sizeof card->signature,
                                 (const unsigned char *)&text, sizeof text) == 1;
    EVP_MD_CTX_free(checker);
    return good;
}

/* OpenSSL refuses a key of small order, which would give a secret of zeros. */
static bool shared_secret(EVP_PKEY *own, const tgr_key_card *card,
                          unsigned char secret[KEY_BYTES]) {
    EVP_PKEY *other = EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, NULL, card->key, KEY_BYTES);
    EVP_PKEY_CTX *exchange = other ? EVP_PKEY_CTX_new(own, NULL) : NULL;
    bool done = exchange && EVP_PKEY_derive_init(exchange) == 1 &&
                EVP_PKEY_derive_set_peer(exchange, other) == 1 &&
                EVP_PKEY_derive(exchange, secret, &(size_t){KEY_BYTES}) == 1;
    EVP_PKEY_CTX_free(exchange);
    EVP_PKEY_free(other);
    return done;
}

/* key = HKDF(secret, salt = the study, info = the pair's two statements, lower rank first) */
static bool derive_key(tgr_masks *masks, int peer, const tgr_key_card *card,
                       unsigned char secret[KEY_BYTES], unsigned char key[KEY_BYTES]) {
    statement pair[2];
    pair[masks->rank > peer] = statement_of(masks, masks->rank, &masks->card);
    pair[masks->rank < peer] = statement_of(masks, peer, card);
    OSSL_PARAM inputs[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, secret, KEY_BYTES),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SALT, masks->study, TGR_DIGEST_BYTES),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, pair, sizeof pair),
        OSSL_PARAM_construct_end()};
    EVP_KDF *hkdf = EVP_KDF_fetch(NULL, "HKDF", NULL);
    EVP_KDF_CTX *deriver = hkdf ? EVP_KDF_CTX_new(hkdf) : NULL;
    bool done = deriver && EVP_KDF_derive(deriver, key, KEY_BYTES, inputs) == 1;
    EVP_KDF_CTX_free(deriver);
    EVP_KDF_free(hkdf);
    return done;
}

static bool start_stream(tgr_masks *masks, int peer, const tgr_key_card *card) {
    static const unsigned char first_counter[16]; /* a key has only this one stream */
    unsigned char secret[KEY_BYTES], key[KEY_BYTES];
    EVP_CIPHER_CTX *stream = masks->peers[peer].stream = EVP_CIPHER_CTX_new();
    bool done = stream && is_signed(masks, peer, card) &&
                shared_secret(masks->secret, card, secret) &&
                derive_key(masks, peer, card, secret, key) &&
                EVP_EncryptInit_ex(stream, EVP_aes_256_ctr(), NULL, key, first_counter) == 1;
    OPENSSL_cleanse(secret, sizeof secret);
    OPENSSL_cleanse(key, sizeof key);
    return done;
}

bool tgr_masks_agree(tgr_masks *masks, const tgr_key_card *cards, int *culprit) {
    bool good = masks->secret != NULL; /* a second agreement would start the streams again */
    *culprit = masks->rank;
    for (int peer = 0; good && peer < masks->size; peer++) {
        good = peer == masks->rank || start_stream(masks, peer, &cards[peer]);
        *culprit = peer;
    }
    EVP_PKEY_free(masks->secret);
    masks->secret = NULL;
    ERR_clear_error(); /* TLS reads the same queue */
    return masks->agreed = good;
}

bool tgr_masks_apply(tgr_masks *masks, uint64_t *share, size_t length, size_t words) {
    static const unsigned char zeros[BLOCK_WORDS * sizeof(uint64_t)];
    uint64_t mask[BLOCK_WORDS];
    size_t block = BLOCK_WORDS / words * words;
    bool good = masks->agreed;
    for (size_t done = 0; good && done < length; done += block) {
        size_t count = TGR_MIN(block, length - done);
        for (int peer = 0; good && peer < masks->size; peer++) {
            if (peer == masks->rank)
                continue;
            good = EVP_EncryptUpdate(masks->peers[peer].stream, (unsigned char *)mask, &(int){0},
                                     zeros, (int)(count * sizeof *mask)) == 1;
            tgr_fixed_add(share + done, mask, count, words, peer < masks->rank);
        }
    }
    OPENSSL_cleanse(mask, sizeof mask);
    return good;
}

bool tgr_secret_words(uint64_t *words, size_t length) {
    return RAND_priv_bytes_ex(NULL, (unsigned char *)words, length * sizeof *words, 0) == 1;
}
