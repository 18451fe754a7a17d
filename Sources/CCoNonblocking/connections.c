/* connect and accept, which have no flag that keeps one call from waiting. */
#include "descriptors.h"
#include "handlers.h"

#include <fcntl.h>

/* O_NONBLOCK is on only during the system call, and a socket that is not connected yet has no other use. */
static int try_connect(int number, __CONST_SOCKADDR_ARG peer, socklen_t length) {
    int flags = fcntl(number, F_GETFL);
    CCN_REAL.fcntl(number, F_SETFL, flags | O_NONBLOCK);
    int failure = CCN_REAL.connect(number, peer, length) == 0 ? 0 : errno;
    CCN_REAL.fcntl(number, F_SETFL, flags);
    return failure;
}

/* Once the attempt is over, calling connect again gives its result and leaves the socket as a blocking call does. */
static int finish_connecting(ccn_call *call, int number, __CONST_SOCKADDR_ARG peer, socklen_t length) {
    ccn_set_limit(call, ccn_socket_limit(number, POLLOUT));
    int first = try_connect(number, peer, length);
    bool is_queue_full = first == EAGAIN && ccn_socket_option(number, SO_DOMAIN) == AF_UNIX;
    int failure = first;
    while (failure == EINPROGRESS || failure == EALREADY || (failure == EAGAIN && is_queue_full)) {
        failure = ccn_wait_for(call, number, POLLOUT);
        if (failure) return failure == ETIMEDOUT ? first : failure;
        failure = try_connect(number, peer, length);
        if (failure == EISCONN) return 0;
    }
    return failure;
}

static int begin_on_socket(ccn_call *call, int number) {
    int failure = ccn_checkpoint(call);
    return !failure && ccn_was_closed(call, number) ? EBADF : failure;
}

int ccn_connect(ccn_scope *scope, int number, __CONST_SOCKADDR_ARG peer, socklen_t length) {
    ccn_call call = ccn_begin(scope);
    int type = ccn_socket_option(number, SO_TYPE);
    if ((type != SOCK_STREAM && type != SOCK_SEQPACKET) || !ccn_is_blocking(number)) {
        ccn_end(&call, 0);
        return CCN_REAL.connect(number, peer, length);
    }
    int failure = begin_on_socket(&call, number);
    if (!failure) failure = finish_connecting(&call, number, peer, length);
    ccn_end(&call, failure);
    return failure ? -1 : 0;
}

/* A listener is often shared, so its flags are left alone: another thread's accept would fail with EAGAIN. */
int ccn_accept4(ccn_scope *scope, int number, __SOCKADDR_ARG peer, socklen_t *length, int flags) {
    ccn_call call = ccn_begin(scope);
    bool is_valid = !(flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) && ccn_socket_option(number, SO_ACCEPTCONN) == 1;
    int failure = 0;
    ccn_turn *turn = NULL;
    if (is_valid && ccn_is_blocking(number)) {
        ccn_set_limit(&call, ccn_socket_limit(number, POLLIN));
        failure = begin_on_socket(&call, number);
        while (!failure && !(turn = ccn_take_turn(number, POLLIN))) failure = ccn_wait_for(&call, number, POLLIN);
    }
    ccn_end(&call, failure == ETIMEDOUT ? EAGAIN : failure);
    if (failure) return -1;
    int accepted = CCN_REAL.accept4(number, peer, length, flags);
    if (turn) ccn_end_turn(turn);
    return accepted;
}

int ccn_accept(ccn_scope *scope, int number, __SOCKADDR_ARG peer, socklen_t *length) {
    return ccn_accept4(scope, number, peer, length, 0);
}
