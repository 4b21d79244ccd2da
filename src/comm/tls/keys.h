/* A site's Ed25519 key: its private file, and its public form in a study. */
#ifndef TGR_COMM_TLS_KEYS_H
#define TGR_COMM_TLS_KEYS_H

#include <openssl/evp.h>

#include "trackgrad/study.h" /* also tgr_key_new and tgr_key_show */

/* Both give a key for EVP_PKEY_free. The second gives NULL if the text is no public form. */
tgr_status tgr_key_read(const char *path, EVP_PKEY **key, tgr_error *error);
EVP_PKEY *tgr_key_parse(const char *text);

tgr_public_key tgr_key_text(const EVP_PKEY *key);

#endif
