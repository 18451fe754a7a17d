/* The definitions themselves, and the tables that send each call on. */
#undef _FORTIFY_SOURCE   /* which would define some of them inline */
#undef _FILE_OFFSET_BITS /* which would make fcntl a name for fcntl64 */
#include "cco_libc.h"
#include "static_program.h"

#include <dlfcn.h>
#include <errno.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#define REPLACEMENT __attribute__((visibility("default"))) CCO_UNINSTRUMENTED

cco_libc_calls cco_libc_below[CCO_LIBC_LAYERS];
__attribute__((tls_model("initial-exec"))) _Thread_local void *cco_libc_lock_caller;

static const cco_libc_calls *handlers_of[CCO_LIBC_LAYERS];
static bool is_prepared;
static bool is_replaced;

/* Ours, even where the name `poll` leads to another. */
static int own_poll(struct pollfd *wanted, nfds_t count, int milliseconds) __attribute__((alias("poll")));

/* Weak, and so NULL in a program with no sanitizer. */
#define DECLARE_INTERCEPTOR(result, name, parameters, arguments)                                                       \
    result intercepted_##name parameters __asm__("__interceptor_" #name) __attribute__((weak));
CCO_LIBC_CALLS(DECLARE_INTERCEPTOR)

CCO_UNINSTRUMENTED static void link_layers(void) {
    for (int layer = CCO_LIBC_LAYERS - 1; layer > CCO_LIBC_PROGRAM; layer--) {
        const cco_libc_calls *handlers = handlers_of[layer];
#define LINK(result, name, parameters, arguments)                                                                      \
    cco_libc_below[layer - 1].name = handlers && handlers->name ? handlers->name : cco_libc_below[layer].name;
        CCO_LIBC_CALLS(LINK)
    }
}

/* A sanitizer that comes before us has seen the call already, and would only send it back here. */
CCO_UNINSTRUMENTED static void *find_original(const char *name, void *intercepted, void *in_static_program) {
    void *original = is_replaced && intercepted ? intercepted : dlsym(RTLD_NEXT, name);
    return original ? original : in_static_program;
}

/* Other libraries' constructors make calls before this one runs, so the first call runs it too. Doing it before main in
 * any case keeps dlsym out of signal handlers, and away from threads that could race for it. */
__attribute__((constructor, cold, noinline)) CCO_UNINSTRUMENTED static void prepare(void) {
    if (is_prepared) return;
    int earlier_errno = errno;
    void *first = dlsym(RTLD_DEFAULT, "poll");
    is_replaced = !first || first == (void *)own_poll;
#define FIND(result, name, parameters, arguments)                                                                      \
    cco_libc_below[CCO_LIBC_LAYERS - 1].name =                                                                         \
        (__typeof__(name) *)find_original(#name, (void *)intercepted_##name, (void *)cco_libc_in_static_program.name);
    CCO_LIBC_CALLS(FIND)
    link_layers();
    errno = earlier_errno;
    __atomic_store_n(&is_prepared, true, __ATOMIC_RELEASE);
}

void cco_libc_install(cco_libc_layer layer, const cco_libc_calls *handlers) {
    prepare();
    handlers_of[layer] = handlers;
    link_layers();
}

bool cco_libc_is_replaced(void) { return is_replaced; }

#define PASS_DOWN(name, arguments)                                                                                     \
    if (__builtin_expect(!__atomic_load_n(&is_prepared, __ATOMIC_ACQUIRE), 0)) prepare();                              \
    return cco_libc_below[CCO_LIBC_PROGRAM].name arguments

#define DEFINE(result, name, parameters, arguments)                                                                    \
    REPLACEMENT result name parameters { PASS_DOWN(name, arguments); }
CCO_LIBC_DESCRIPTOR_CALLS(DEFINE)
CCO_LIBC_SLEEP_CALLS(DEFINE)
CCO_LIBC_OPTION_CALLS(DEFINE)

#define DEFINE_CONTROL_CALL(result, name, parameters, arguments)                                                       \
    REPLACEMENT result name parameters {                                                                               \
        CCO_LIBC_TAKE_ARGUMENT();                                                                                      \
        PASS_DOWN(name, arguments);                                                                                    \
    }
CCO_LIBC_CONTROL_CALLS(DEFINE_CONTROL_CALL)

#define DEFINE_LOCK_CALL(result, name, parameters, arguments)                                                          \
    REPLACEMENT result name parameters {                                                                               \
        cco_libc_lock_caller = __builtin_return_address(0);                                                            \
        PASS_DOWN(name, arguments);                                                                                    \
    }
CCO_LIBC_LOCK_CALLS(DEFINE_LOCK_CALL)

/* The static C library has no second name for getaddrinfo, so there its own must win. A sanitizer's is weak too. */
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer) && !defined(__SANITIZE_ADDRESS__) &&         \
    !defined(__SANITIZE_THREAD__)
#pragma weak getaddrinfo
#endif
CCO_LIBC_LOOKUP_CALLS(DEFINE)

/* Code built with _FORTIFY_SOURCE calls these, and the C library's own would go round the definitions above. */

__attribute__((noreturn)) void report_overflow(void) __asm__("__chk_fail");

#define DEFINE_CHECKED(result, name, parameters, fits, arguments)                                                      \
    REPLACEMENT result checked_##name parameters __asm__("__" #name "_chk");                                           \
    result checked_##name parameters {                                                                                 \
        if (!(fits)) report_overflow();                                                                                \
        return name arguments;                                                                                         \
    }

// clang-format off
DEFINE_CHECKED(ssize_t, read, (int number, void *bytes, size_t size, size_t room), size <= room, (number, bytes, size))
DEFINE_CHECKED(ssize_t, recv, (int number, void *bytes, size_t size, size_t room, int flags), size <= room,
               (number, bytes, size, flags))
DEFINE_CHECKED(ssize_t, recvfrom,
               (int number, void *bytes, size_t size, size_t room, int flags, __SOCKADDR_ARG peer, socklen_t *length),
               size <= room, (number, bytes, size, flags, peer, length))
DEFINE_CHECKED(int, poll, (struct pollfd *wanted, nfds_t count, int milliseconds, size_t room),
               count <= room / sizeof *wanted, (wanted, count, milliseconds))
DEFINE_CHECKED(int, ppoll,
               (struct pollfd *wanted, nfds_t count, const struct timespec *limit, const sigset_t *mask, size_t room),
               count <= room / sizeof *wanted, (wanted, count, limit, mask))
// clang-format on
