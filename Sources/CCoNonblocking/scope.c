/* The scope, and the first thing that each replaced call does: outside a scope, it goes straight on. */
#include "cco_nonblocking.h"
#include "handlers.h"
#include "presumptions.h"

#define ROUTE(result, name, parameters, arguments)                                                                     \
    CCO_UNINSTRUMENTED static result route_##name parameters {                                                         \
        ccn_scope *scope = (ccn_scope *)cco_foreign_current();                                                         \
        return scope ? ccn_##name(scope, CCN_UNWRAP arguments) : CCN_REAL.name arguments;                              \
    }
CCN_SUSPENDING_CALLS(ROUTE)

/* A coroutine that suspended with a lock would leave the next one on its thread to block on it for ever. Locks are
 * counted outside scopes too, since one may be taken before the scope begins. */
#define COUNT(change, name, parameters, arguments)                                                                     \
    CCO_UNINSTRUMENTED static int route_##name parameters {                                                            \
        int failure = CCN_REAL.name arguments;                                                                         \
        if (failure == 0 || failure == EOWNERDEAD) cco_foreign_count_lock(change);                                     \
        return failure;                                                                                                \
    }
#define COUNT_TAKE(result, name, parameters, arguments) COUNT(1, name, parameters, arguments)
#define COUNT_RELEASE(result, name, parameters, arguments) COUNT(-1, name, parameters, arguments)
CCO_LIBC_TAKE_CALLS(COUNT_TAKE)
CCO_LIBC_RELEASE_CALLS(COUNT_RELEASE)

/* Other callers block until `initialize` returns, so it runs as if under a lock. */
CCO_UNINSTRUMENTED static int route_pthread_once(pthread_once_t *once, void (*initialize)(void)) {
    cco_foreign_count_lock(1);
    int failure = CCN_REAL.pthread_once(once, initialize);
    cco_foreign_count_lock(-1);
    return failure;
}

/* These can change what is presumed of a socket, inside a scope or not. */

CCO_UNINSTRUMENTED static int forget_and_close(int number) {
    ccn_forget_socket(number);
    return route_close(number);
}

CCO_UNINSTRUMENTED static int route_setsockopt(int number, int level, int name, const void *value, socklen_t length) {
    if (level == SOL_SOCKET && name == SO_RCVLOWAT) ccn_note_low_water_mark();
    int result = CCN_REAL.setsockopt(number, level, name, value, length);
    if (level == SOL_SOCKET && name == SO_RCVTIMEO) ccn_forget_all_sockets();
    return result;
}

#define ROUTE_CONTROL(name, type, sets_mode)                                                                           \
    CCO_UNINSTRUMENTED static int route_##name(int number, type command, ...) {                                        \
        CCO_LIBC_TAKE_ARGUMENT();                                                                                      \
        int result = CCN_REAL.name(number, command, argument);                                                         \
        if (command == (sets_mode)) ccn_forget_all_sockets();                                                          \
        return result;                                                                                                 \
    }
ROUTE_CONTROL(fcntl, int, F_SETFL)
ROUTE_CONTROL(fcntl64, int, F_SETFL)
ROUTE_CONTROL(ioctl, unsigned long, FIONBIO)

__attribute__((constructor)) static void install(void) {
#define ENTRY(result, name, parameters, arguments) .name = route_##name,
    static cco_libc_calls routes = {CCO_LIBC_CALLS(ENTRY)};
    routes.close = forget_and_close;
    cco_libc_install(CCO_LIBC_NONBLOCKING, &routes);
    cco_foreign_prepare(cco_libc_below[CCO_LIBC_LAYERS - 1].nanosleep);
}

/* Not inlined, so that errno's address is taken once the coroutine is pinned. */
__attribute__((noinline)) static cco_status run(ccn_scope *scope, cco_body body, void *argument) {
    int earlier_errno = errno;
    ccn_openssl_errors outer = ccn_openssl_take();
    errno = earlier_errno;
    cco_status result = body(argument);
    int later_errno = errno;
    ccn_openssl_restore_unless_replaced(outer);
    cco_status failure = cco_foreign_leave(&scope->engine);
    errno = later_errno;
    return failure == CCO_OK ? result : failure;
}

cco_status cco_nonblocking(cco_body body, void *argument) {
    static const char unavailable[] = "co_nonblocking cannot replace the C library's calls from a library that was "
                                      "loaded by dlopen, or after libc; link it into the program";
    ccn_scope scope;
    scope.failed_calls = 0;
    scope.just_sent_on = -1;
    cco_status status = cco_foreign_enter(&scope.engine, cco_libc_is_replaced() ? NULL : unavailable);
    return status == CCO_OK ? run(&scope, body, argument) : status;
}
