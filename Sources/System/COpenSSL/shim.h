/* What OpenSSL offers only as macros, and each of its TLS calls together with the reading of its outcome.
 *
 * OpenSSL keeps errors in a queue that belongs to the thread. SSL_get_error(3) requires that the queue is empty before
 * the call, and is read by the same thread with no other call of OpenSSL between. A coroutine shares its thread with
 * others and may change it at any wait, so all three steps are one C function here, which leaves the queue empty. */
#pragma once
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#if OPENSSL_VERSION_MAJOR < 3
#error "CoTLS needs OpenSSL 3.0 or later"
#endif

typedef struct {
    int status;          /* an SSL_ERROR_ value */
    size_t count;        /* bytes read or written */
    unsigned long error; /* the cause of an SSL_ERROR_SSL */
} cotls_outcome;

/* Looking is several times cheaper than clearing. */
static inline void cotls_clear_errors(void) {
    if (ERR_peek_error()) ERR_clear_error();
}

/* The first error in the queue is the cause, and the rest are its callers'. */
static inline unsigned long cotls_take_error(void) {
    unsigned long error = ERR_get_error();
    ERR_clear_error();
    return error;
}

static inline cotls_outcome cotls_conclude(SSL *ssl, int result, size_t count) {
    if (result > 0) return (cotls_outcome){SSL_ERROR_NONE, count, 0};
    int status = SSL_get_error(ssl, result);
    return (cotls_outcome){status, 0, status == SSL_ERROR_WANT_READ ? 0 : cotls_take_error()};
}

static inline cotls_outcome cotls_handshake(SSL *ssl) {
    cotls_clear_errors();
    return cotls_conclude(ssl, SSL_do_handshake(ssl), 0);
}

static inline cotls_outcome cotls_read(SSL *ssl, void *room, size_t size) {
    size_t count = 0;
    cotls_clear_errors();
    int result = SSL_read_ex(ssl, room, size, &count);
    return cotls_conclude(ssl, result, count);
}

static inline cotls_outcome cotls_write(SSL *ssl, const void *bytes, size_t size) {
    size_t count = 0;
    cotls_clear_errors();
    int result = SSL_write_ex(ssl, bytes, size, &count);
    return cotls_conclude(ssl, result, count);
}

/* Sends our goodbye. A result of 0 says only that the peer's has not come, and must not go to SSL_get_error. */
static inline cotls_outcome cotls_say_goodbye(SSL *ssl) {
    cotls_clear_errors();
    int result = SSL_shutdown(ssl);
    return cotls_conclude(ssl, result == 0 ? 1 : result, 0);
}

/* The value of errno that `error` stands for, or 0. */
static inline int cotls_system_error(unsigned long error) {
    return ERR_SYSTEM_ERROR(error) ? ERR_GET_REASON(error) : 0;
}

/* An SSL_R_ value, or 0 if `error` is from another part of OpenSSL. */
static inline int cotls_ssl_reason(unsigned long error) {
    return ERR_GET_LIB(error) == ERR_LIB_SSL ? ERR_GET_REASON(error) : 0;
}

static inline int cotls_set_server_name(SSL *ssl, const char *name) { return (int)SSL_set_tlsext_host_name(ssl, name); }

/* The settings that both ends share. Returns null on failure. */
static inline SSL_CTX *cotls_make_context(const SSL_METHOD *method) {
    /* OpenSSL's exit handler would free what other threads are still using. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context) return NULL;
    /* The system's configuration may ask for more, but not for less. */
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* No session is resumed, so each connection is verified afresh and a server keeps nothing of its clients. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    /* Otherwise a server builds a chain of its own at each handshake, from a store that is empty. */
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    return context;
}
