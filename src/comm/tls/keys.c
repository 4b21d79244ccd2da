/* Making, reading and showing keys. The private file is PEM, as `openssl genpkey` writes it. */
#include "comm/tls/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum { KEY_BYTES = 32, MOST_FILE_BYTES = 4096 };
static const char prefix[] = "ed25519:";

tgr_public_key tgr_key_text(const EVP_PKEY *key) {
    unsigned char raw[KEY_BYTES] = {0};
    EVP_PKEY_get_raw_public_key(key, raw, &(size_t){sizeof raw});
    tgr_public_key shown;
    char *end = stpcpy(shown.text, prefix);
    for (size_t k = 0; k < sizeof raw; k++)
        snprintf(end + 2 * k, 3, "%02x", raw[k]);
    return shown;
}

EVP_PKEY *tgr_key_parse(const char *text) {
    unsigned char raw[KEY_BYTES];
    size_t length = 0;
    bool valid = strncmp(text, prefix, strlen(prefix)) == 0 &&
                 OPENSSL_hexstr2buf_ex(raw, sizeof raw, &length, text + strlen(prefix), '\0') &&
                 length == sizeof raw;
    ERR_clear_error();
    return valid ? EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, raw, length) : NULL;
}

tgr_status tgr_key_read(const char *path, EVP_PKEY **key, tgr_error *error) {
    *key = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tgr_fail(error, TGR_INVALID, "cannot read the key %s: %s", path, strerror(errno));
    char text[MOST_FILE_BYTES];
    BIO *source = BIO_new_mem_buf(text, (int)fread(text, 1, sizeof text, file));
    fclose(file);
    /* The empty passphrase keeps OpenSSL from asking for one on the terminal. */
    EVP_PKEY *found = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
    BIO_free(source);
    OPENSSL_cleanse(text, sizeof text);
    ERR_clear_error();
    if (found && EVP_PKEY_is_a(found, "ED25519")) {
        *key = found;
        return TGR_OK;
    }
    EVP_PKEY_free(found);
    return tgr_fail(error, TGR_INVALID,
                    "%s is not a private key. Give the file that 'trackgrad key' wrote", path);
}

static tgr_status write_key(const char *path, const EVP_PKEY *key, tgr_error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno == EEXIST)
        return tgr_fail(error, TGR_INVALID,
                        "%s exists, and a key is never overwritten. For its public key, use "
                        "'trackgrad key --show'",
                        path);
    BIO *sink = file < 0 ? NULL : BIO_new_fd(file, BIO_NOCLOSE);
    bool written =
        sink && PEM_write_bio_PrivateKey(sink, key, NULL, NULL, 0, NULL, NULL) && fsync(file) == 0;
    tgr_status status =
        written ? TGR_OK
                : tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    BIO_free(sink);
    if (file >= 0 && !written)
        unlink(path);
    if (file >= 0)
        close(file);
    return status;
}

tgr_status tgr_key_new(const char *path, tgr_public_key *shown, tgr_error *error) {
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    if (!key)
        return tgr_fail(error, TGR_SYSTEM, "OpenSSL cannot make an Ed25519 key");
    *shown = tgr_key_text(key);
    tgr_status status = write_key(path, key, error);
    EVP_PKEY_free(key);
    return status;
}

tgr_status tgr_key_show(const char *path, tgr_public_key *shown, tgr_error *error) {
    EVP_PKEY *key = NULL;
    TGR_TRY(tgr_key_read(path, &key, error));
    *shown = tgr_key_text(key);
    EVP_PKEY_free(key);
    return TGR_OK;
}
