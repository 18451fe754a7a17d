#include "stages.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static SSL_CTX *server_context;
static SSL_CTX *client_context;

static void echo(int connection) {
    SSL *tls = SSL_new(server_context);
    SSL_set_fd(tls, connection);
    char bytes[16];
    int count = SSL_accept(tls) == 1 ? SSL_read(tls, bytes, sizeof bytes) : 0;
    if (count > 0) SSL_write(tls, bytes, count);
    SSL_free(tls);
    ERR_clear_error();
}

static bool talk(int port) {
    char address[32], bytes[16] = "";
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    BIO *stream = BIO_new_ssl_connect(client_context);
    BIO_set_conn_hostname(stream, address);
    bool is_right = BIO_write(stream, "hello", 5) == 5 && BIO_read(stream, bytes, 15) == 5 && !strcmp(bytes, "hello");
    BIO_free_all(stream);
    return is_right;
}

TEST(a_deadline_or_a_hang_up_at_every_stage_on_blocking_sockets) {
    server_context = SSL_CTX_new(TLS_server_method());
    client_context = SSL_CTX_new(TLS_client_method());
    CHECK(SSL_CTX_use_certificate_chain_file(server_context, "server.crt") == 1);
    CHECK(SSL_CTX_use_PrivateKey_file(server_context, "server.key", SSL_FILETYPE_PEM) == 1);
    CHECK(SSL_CTX_load_verify_file(client_context, "server.crt") == 1);
    SSL_CTX_set_verify(client_context, SSL_VERIFY_PEER, NULL);
    CHECK(check_every_stage_against(talk, echo) >= 4);
    SSL_CTX_free(server_context);
    SSL_CTX_free(client_context);
}

static void fail_too(void) {
    CHECK(ERR_peek_error() == 0);
    ERR_raise(ERR_LIB_USER, 99);
}

SUSPENDS(each_scope_has_its_own_errors) {
    ERR_clear_error();
    CHECK(!BIO_new_file("no-such-file", "r"));
    ERR_raise(ERR_LIB_USER, 7);
    later(fail_too);
    usleep(20000);
    finish_later();
    for (;;) {
        const char *file = "", *function = "", *text = "";
        int line = 0, flags = 0;
        if (!NOTE(ERR_get_error_all(&file, &line, &function, &text, &flags))) break;
        NOTE(line + 1000 * strlen(file) + 100000 * strlen(function) + 10000000 * strlen(text));
    }
}

static void succeed(void) { CHECK(ERR_peek_error() == 0 && usleep(1) == 0); }

TEST(the_caller_of_a_scope_reads_its_errors_or_keeps_its_own) {
    ERR_clear_error();
    ERR_raise(ERR_LIB_USER, 7);
    CHECK(in_scope(succeed) == CCO_OK && ERR_GET_REASON(ERR_peek_error()) == 7);
    CHECK(in_scope(fail_too) == CCO_OK && ERR_GET_REASON(ERR_get_error()) == 99 && ERR_get_error() == 0);
}

/* A destructor runs after the handlers of atexit, and at that time a pool's threads may still be running. */
__attribute__((destructor)) static void openssl_is_not_torn_down_at_exit(void) {
    if (!OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, NULL)) abort();
}
