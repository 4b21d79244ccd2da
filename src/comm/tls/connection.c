/* Setting TLS up, and moving bytes between it and the protocol. */
#include "comm/tls/connection.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A TLS record holds 16 kB. A buffer below it saves a system call for each. That buffer, and what
 * waits in the kernel to be sent, are small enough to stay in cache. */
enum { BUFFER_BYTES = 64 << 10, MOST_UNSENT_BYTES = 128 << 10 };

/* A connection moves at most this much each way, and then lets the others and the solver have their
 * turn. */
enum { TURN_BYTES = 256 << 10 };

enum { MOST_CERTIFICATE_BYTES = 4096 };

/* In place of a chain to an authority: the certificate's key must be one of the study's. TLS itself
 * then makes the other end prove that it holds that key. */
static int check_key(X509_STORE_CTX *store, void *context) {
    const tgr_roster *roster = context;
    SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    tgr_connection *connection = SSL_get_app_data(ssl);
    const EVP_PKEY *key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(store));
    for (int site = 0; key && site < roster->count; site++)
        if ((SSL_is_server(ssl) || site == connection->site) &&
            EVP_PKEY_eq(key, roster->keys[site]) == 1) {
            connection->site = site;
            return 1;
        }
    connection->fault = SSL_is_server(ssl) ? "its key is not in the study"
                                           : "the key there is not the one in the study";
    X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
    return 0;
}

/* OpenSSL 3.0 sends a key only inside a certificate. This one holds nothing else, not even a name,
 * since any caller gets to see it. */
static X509 *wrap_key(EVP_PKEY *key) {
    X509 *certificate = X509_new();
    if (certificate && X509_set_pubkey(certificate, key) &&
        ASN1_TIME_set(X509_getm_notBefore(certificate), 0) &&
        ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") &&
        X509_sign(certificate, key, NULL))
        return certificate;
    X509_free(certificate);
    return NULL;
}

tgr_status tgr_tls_context(const tgr_roster *roster, EVP_PKEY *own_key, SSL_CTX **context,
                           tgr_error *error) {
    SSL_CTX *made = *context = SSL_CTX_new(TLS_method());
    X509 *certificate = wrap_key(own_key);
    /* Without session tickets, every connection proves both keys anew. */
    bool ready = made && certificate && SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) &&
                 SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256") &&
                 SSL_CTX_set_num_tickets(made, 0) && SSL_CTX_use_certificate(made, certificate) &&
                 SSL_CTX_use_PrivateKey(made, own_key);
    X509_free(certificate);
    if (!ready) {
        const char *reason = ERR_reason_error_string(ERR_get_error());
        return tgr_fail(error, TGR_SYSTEM, "OpenSSL cannot set up TLS 1.3: %s",
                        reason ? reason : "out of memory");
    }
    SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_max_cert_list(made, MOST_CERTIFICATE_BYTES);
    SSL_CTX_set_verify(made, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(made, check_key, (void *)roster);
    SSL_CTX_set_mode(made, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_NO_AUTO_CHAIN);
    return TGR_OK;
}

void tgr_connection_open(tgr_connection *connection, SSL_CTX *context, int socket, int site) {
    SSL *ssl = SSL_new(context);
    BIO *buffer = BIO_new(BIO_f_buffer()), *wire = BIO_new_socket(socket, BIO_NOCLOSE);
    *connection = (tgr_connection){
        .socket = socket, .site = site, .events = site == TGR_NOBODY ? POLLIN : POLLOUT};
    if (!ssl || !buffer || !wire || !BIO_set_buffer_size(buffer, BUFFER_BYTES)) {
        SSL_free(ssl);
        BIO_free(buffer);
        BIO_free(wire);
        close(socket);
        return;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_UNSENT_BYTES}, sizeof(int));
    connection->ssl = ssl;
    SSL_set_app_data(ssl, connection);
    SSL_set_bio(ssl, BIO_push(buffer, wire), buffer);
    (site == TGR_NOBODY ? SSL_set_accept_state : SSL_set_connect_state)(ssl);
}

void tgr_connection_close(tgr_connection *connection) {
    if (connection->ssl)
        close(connection->socket);
    SSL_free(connection->ssl);
    *connection = (tgr_connection){0};
}

void tgr_connection_move(tgr_connection *to, tgr_connection *from) {
    *to = *from;
    *from = (tgr_connection){0};
    SSL_set_app_data(to->ssl, to);
}

static const char *describe_failure(int kind) {
    int reason = ERR_GET_REASON(ERR_peek_error());
    if (reason == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE)
        return "it does not know this site's key";
    if (kind == SSL_ERROR_SYSCALL && errno)
        return strerror(errno);
    /* Since 3.0, OpenSSL takes the plain end of a connection for an error of the protocol. */
    if (kind == SSL_ERROR_SSL && reason != SSL_R_UNEXPECTED_EOF_WHILE_READING)
        return "it does not use a study's TLS protocol";
    return "the connection was closed";
}

/* After a call of OpenSSL's that did not succeed: whether it only has to wait, and for what. */
static bool must_wait(tgr_connection *connection, int result) {
    int kind = SSL_get_error(connection->ssl, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) {
        connection->events |= kind == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
        return true;
    }
    connection->parted = kind == SSL_ERROR_ZERO_RETURN;
    if (!connection->fault)
        connection->fault = describe_failure(kind);
    ERR_clear_error();
    return false;
}

static void begin_turn(tgr_connection *connection) {
    connection->events = 0;
    connection->unfinished = false;
    ERR_clear_error();
    errno = 0;
}

bool tgr_connection_shake_hands(tgr_connection *connection) {
    begin_turn(connection);
    int refusal = 0; /* a call that has failed needs no cryptography */
    getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &refusal, &(socklen_t){sizeof refusal});
    if (refusal) {
        connection->fault = strerror(refusal);
        return false;
    }
    int result = SSL_do_handshake(connection->ssl);
    connection->authenticated = connection->unfinished = result == 1;
    return result == 1 || must_wait(connection, result);
}

static bool read_some(tgr_connection *connection, tgr_protocol *protocol) {
    char *to = NULL;
    for (size_t moved = 0, room, got; moved < TURN_BYTES; moved += got) {
        if (!(room = tgr_protocol_room(protocol, connection->site, &to)))
            return true;
        if (!SSL_read_ex(connection->ssl, to, room, &got))
            return must_wait(connection, 0);
        if (!tgr_protocol_took(protocol, connection->site, got)) {
            connection->fault = "it sent a message that makes no sense";
            return false;
        }
    }
    return connection->unfinished = true;
}

static bool write_some(tgr_connection *connection, tgr_protocol *protocol) {
    const char *from = NULL;
    for (size_t moved = 0, ready, put;
         !connection->shut && (ready = tgr_protocol_output(protocol, connection->site, &from));
         moved += put) {
        if (moved >= TURN_BYTES)
            return connection->unfinished = true;
        if (!SSL_write_ex(connection->ssl, from, ready, &put))
            return must_wait(connection, 0);
        tgr_protocol_gave(protocol, connection->site, put);
    }
    if (!connection->shut && tgr_protocol_is_over(protocol, connection->site)) {
        int result = SSL_shutdown(connection->ssl);
        if (result < 0)
            return must_wait(connection, result);
        connection->shut = true;
    }
    BIO *buffer = SSL_get_wbio(connection->ssl);
    if (BIO_flush(buffer) > 0)
        return true;
    connection->events |= POLLOUT;
    return BIO_should_retry(buffer);
}

/* It writes first, so that the hello tells where this site stood before the other's came. It reads
 * even if writing fails, since the other site's last packets may still be there. */
bool tgr_connection_converse(tgr_connection *connection, tgr_protocol *protocol) {
    begin_turn(connection);
    bool writable = write_some(connection, protocol);
    bool readable = read_some(connection, protocol);
    if (writable && (readable || connection->parted))
        writable = write_some(connection, protocol);
    return writable && readable && !protocol->peers[connection->site].talk.spoiled;
}
