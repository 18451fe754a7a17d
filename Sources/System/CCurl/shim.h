/* libcurl, with typed forms of the variadic calls, which Swift cannot import. */
#pragma once
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* If libcurl uses OpenSSL, that must not clean up at exit. A thread that ended meanwhile would free its own part a
   second time, and a transfer might still be running. The name is looked up, since libcurl may use another library. */
static inline CURLcode cokit_curl_start(void) {
    enum { OPENSSL_NO_ATEXIT = 0x80000 };
    int (*start_openssl)(uint64_t, const void *) = (int (*)(uint64_t, const void *))dlsym(NULL, "OPENSSL_init_crypto");
    if (start_openssl) start_openssl(OPENSSL_NO_ATEXIT, NULL);
    return curl_global_init(CURL_GLOBAL_DEFAULT);
}

static inline CURLcode cokit_curl_set_long(CURL *easy, CURLoption option, long value) {
    return curl_easy_setopt(easy, option, value);
}

static inline CURLcode cokit_curl_set_size(CURL *easy, CURLoption option, curl_off_t value) {
    return curl_easy_setopt(easy, option, value);
}

static inline CURLcode cokit_curl_set_pointer(CURL *easy, CURLoption option, const void *value) {
    return curl_easy_setopt(easy, option, value);
}

static inline void cokit_curl_set_callbacks(CURL *easy, void *context, curl_write_callback header,
                                            curl_write_callback body, curl_read_callback upload) {
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, context);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, header);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, context);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, body);
    curl_easy_setopt(easy, CURLOPT_READDATA, context);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, upload);
}

/* `ask` is called each time that the request is about to be sent, and forbids that by returning 1. False with a
   libcurl before 7.80, which cannot ask. */
static inline bool cokit_curl_ask_before_sending(CURL *easy, void *context,
                                                 int (*ask)(void *, char *, char *, int, int)) {
#if LIBCURL_VERSION_NUM >= 0x075000
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, context);
    return curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, ask) == CURLE_OK;
#else
    (void)easy, (void)context, (void)ask;
    return false;
#endif
}

static inline int cokit_curl_already_connected(void *context, curl_socket_t socket, curlsocktype purpose) {
    (void)context, (void)socket, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

/* `open` returns sockets that are connected already. */
static inline void cokit_curl_supply_sockets(CURL *easy, void *context, curl_opensocket_callback open,
                                             curl_closesocket_callback close) {
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, context);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, context);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, cokit_curl_already_connected);
}

/* For the address of a Unix socket whose path is a number. */
static inline long cokit_curl_number_in_path(const struct curl_sockaddr *address) {
    return strtol(address->addr.sa_data, NULL, 10);
}

static inline CURLcode cokit_curl_allow_only_http(CURL *easy) {
#if LIBCURL_VERSION_NUM >= 0x075500
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

/* Otherwise stopping a transfer joins its resolver thread, and a dead name server stalls every other transfer.
   The thread that is left behind frees its own state when the lookup returns. */
static inline void cokit_curl_never_wait_for_resolver(CURL *easy) {
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#else
    (void)easy;
#endif
}

/* From 8.20 on, the resolver's threads are a pool that belongs to the multi handle, and closing that joins them.
   The options go by number, since a program may run with a newer libcurl than it was built with. An older one
   refuses them. */
static inline void cokit_curl_multi_never_wait_for_resolver(CURLM *multi, long threads) {
    const CURLMoption resolve_threads_max = (CURLMoption)(CURLOPTTYPE_LONG + 20);
    const CURLMoption quick_exit = (CURLMoption)(CURLOPTTYPE_LONG + 21);
    curl_multi_setopt(multi, resolve_threads_max, threads);
    curl_multi_setopt(multi, quick_exit, 1L);
}

/* Null if there is no memory, or if libcurl was built without cookies. */
static inline CURLSH *cokit_curl_share_cookies(void) {
    CURLSH *share = curl_share_init();
    if (!share || curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE) == CURLSHE_OK) return share;
    curl_share_cleanup(share);
    return NULL;
}

static inline void cokit_curl_multi_set_long(CURLM *multi, CURLMoption option, long value) {
    curl_multi_setopt(multi, option, value);
}

static inline void cokit_curl_multi_set_callbacks(CURLM *multi, void *context, curl_socket_callback socket,
                                                  curl_multi_timer_callback timer) {
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, context);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, socket);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, context);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, timer);
}
