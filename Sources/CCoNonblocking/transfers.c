/* Reading and writing. A try asks the kernel not to wait for this one call, by MSG_DONTWAIT or RWF_NOWAIT. O_NONBLOCK
 * would show in every duplicate of the descriptor, and in other processes. */
#include "descriptors.h"
#include "handlers.h"
#include "kept_errors.h"
#include "presumptions.h"

#include <limits.h>

/* A call whose result is this has done nothing, and the real one should be made. */
enum { GO_DIRECT = -2 };

typedef struct {
    int number;
    short events; /* POLLIN or POLLOUT */
    int flags;
    bool takes_any_file; /* read or write, as opposed to recv or send */
    const struct iovec *parts;
    size_t count;
    struct msghdr *message; /* the caller's own, if it has one */
    struct sockaddr *peer;  /* for recvfrom and sendto */
    socklen_t *peer_length;

    ccn_kind kind;
    size_t size;
    size_t done;
} transfer;

/* The parts that are left. Where one is half done, or is more than `most`, it is only a piece of that one. */
static struct msghdr rest_of(const transfer *work, size_t most, struct iovec *piece) {
    const struct iovec *part = work->parts;
    size_t skipped = work->flags & MSG_PEEK ? 0 : work->done;
    bool fits = work->size - skipped <= most;
    if (skipped > 0 || !fits) {
        for (; skipped >= part->iov_len; part++) skipped -= part->iov_len;
    }
    if (skipped == 0 && fits) {
        return (struct msghdr){.msg_iov = (struct iovec *)part,
                               .msg_iovlen = work->count - (size_t)(part - work->parts)};
    }
    size_t left = part->iov_len - skipped;
    *piece = (struct iovec){(char *)part->iov_base + skipped, left < most ? left : most};
    return (struct msghdr){.msg_iov = piece, .msg_iovlen = 1};
}

/* Descriptors that come with later bytes are the caller's too. It has received none yet, or the call would be over. */
static ssize_t receive_rest(transfer *work, struct msghdr *rest, size_t control_room, int flags) {
    if (work->message) {
        rest->msg_control = work->message->msg_control;
        rest->msg_controllen = control_room;
    }
    ssize_t moved = CCN_REAL.recvmsg(work->number, rest, flags);
    if (work->message && moved > 0) {
        work->message->msg_controllen = rest->msg_controllen;
        work->message->msg_flags |= rest->msg_flags;
    }
    return moved;
}

static ssize_t try_socket(transfer *work, size_t control_room) {
    int number = work->number;
    int flags = work->flags | MSG_DONTWAIT;
    bool reads = work->events == POLLIN;
    if (work->done > 0 || (!work->message && work->count > 1)) {
        struct iovec piece;
        struct msghdr rest = rest_of(work, SIZE_MAX, &piece);
        if (reads) return receive_rest(work, &rest, control_room, flags);
        /* A send that has moved anything succeeds, and so raises no SIGPIPE. */
        return CCN_REAL.sendmsg(number, &rest, work->done > 0 ? flags | MSG_NOSIGNAL : flags);
    }
    if (work->message) {
        return reads ? CCN_REAL.recvmsg(number, work->message, flags) : CCN_REAL.sendmsg(number, work->message, flags);
    }
    void *bytes = work->parts->iov_base;
    if (!work->peer) {
        return reads ? CCN_REAL.recv(number, bytes, work->size, flags)
                     : CCN_REAL.send(number, bytes, work->size, flags);
    }
    return reads ? CCN_REAL.recvfrom(number, bytes, work->size, flags, work->peer, work->peer_length)
                 : CCN_REAL.sendto(number, bytes, work->size, flags, work->peer, *work->peer_length);
}

static ssize_t try_file(transfer *work) {
    bool reads = work->events == POLLIN;
    struct iovec piece;
    struct msghdr rest = rest_of(work, SIZE_MAX, &piece);
    ssize_t moved = (reads ? preadv2 : pwritev2)(work->number, rest.msg_iov, (int)rest.msg_iovlen, -1, RWF_NOWAIT);
    if (moved >= 0 || errno != EOPNOTSUPP) return moved;

    /* Terminals, named pipes, and any pipe on an older kernel. One that is writable has room for PIPE_BUF. */
    ccn_turn *turn = ccn_take_turn(work->number, work->events);
    if (!turn) return errno = EAGAIN, -1;
    if (!reads && work->kind == CCN_STREAM) rest = rest_of(work, PIPE_BUF, &piece);
    moved = (reads ? CCN_REAL.readv : CCN_REAL.writev)(work->number, rest.msg_iov, (int)rest.msg_iovlen);
    ccn_end_turn(turn);
    return moved;
}

/* Whether the real call would return with what has been moved so far. */
static bool is_enough(const transfer *work) {
    if (work->done >= work->size || work->kind == CCN_EVENTS) return true;
    if (work->events == POLLOUT) return false;
    if (work->kind != CCN_SOCKET || (work->message && work->message->msg_controllen > 0)) return true;
    if (!(work->flags & MSG_WAITALL) && (ssize_t)work->done >= ccn_low_water_mark(work->number)) return true;
    if (ccn_socket_option(work->number, SO_TYPE) != SOCK_STREAM) return true;
    if (!(work->flags & MSG_PEEK)) return false;
    return ccn_socket_option(work->number, SO_DOMAIN) == AF_UNIX || ccn_events_now(work->number, POLLRDHUP);
}

/* Another try would use up the socket's error. It is best left with the kernel, where calls of any kind find it. */
static bool has_broken(const transfer *work) {
    return work->kind == CCN_SOCKET && (ccn_events_now(work->number, 0) & (POLLERR | POLLHUP)) == (POLLERR | POLLHUP);
}

/* Gives the call its time limit. False if the descriptor is non-blocking. */
static bool prepare_to_wait(ccn_call *call, const transfer *work) {
    if (work->kind != CCN_SOCKET) return true;
    if (work->events == POLLIN && work->done == 0) return ccn_prepare_to_receive(call, work->number);
    if (!ccn_is_blocking(work->number)) return false;
    ccn_set_limit(call, ccn_socket_limit(work->number, work->events));
    return true;
}

/* On a Unix socket, the limit for sending starts again with each piece. */
static void note_progress(ccn_call *call, const transfer *work) {
    call->idle_wakes = 0;
    if (call->due != CCN_FOREVER && work->events == POLLOUT && ccn_socket_option(work->number, SO_DOMAIN) == AF_UNIX) {
        ccn_set_limit(call, ccn_socket_limit(work->number, POLLOUT));
    }
}

/* An answer is hardly ever there right after its request, so a try would be a system call for nothing. */
static bool should_wait_first(ccn_call *call, const transfer *work) {
    bool follows_request = work->events == POLLIN && work->number >= 0 && call->scope->just_sent_on == work->number;
    return follows_request && call->scope->engine.is_in_coroutine && ccn_presume(call, work->number);
}

/* Returns 0, or the errno that ended it. */
static int repeat(ccn_call *call, transfer *work) {
    size_t control_room = work->message ? work->message->msg_controllen : 0;
    bool may_wait = should_wait_first(call, work);
    int failure = may_wait ? ccn_wait_for(call, work->number, POLLIN) : 0;
    if (failure && failure != ETIMEDOUT) return failure;
    for (;;) {
        ssize_t moved = work->kind == CCN_SOCKET ? try_socket(work, control_room) : try_file(work);
        if (moved < 0 && errno == ENOTSOCK && work->takes_any_file && work->kind == CCN_SOCKET) {
            work->kind = ccn_kind_of(work->number, work->events);
            if (work->kind == CCN_DIRECT) return ENOTSOCK;
            continue;
        }
        if (moved == 0) return work->done == 0 ? ccn_take_kept_error(work->number) : 0;
        if (moved < 0 && errno != EAGAIN) {
            failure = errno;
            if (work->done > 0 && work->kind == CCN_SOCKET) ccn_keep_error(work->number, failure);
            return failure;
        }
        if (moved > 0) {
            work->done = (work->flags & MSG_PEEK ? 0 : work->done) + (size_t)moved;
            if (is_enough(work)) return 0;
        }
        if (!may_wait && !prepare_to_wait(call, work)) return EAGAIN;
        may_wait = true;
        if (moved > 0 && !(work->flags & MSG_PEEK)) {
            note_progress(call, work);
            continue;
        }
        failure = ccn_wait_for(call, work->number, work->events);
        if (failure == ETIMEDOUT && call->is_presuming && ccn_stop_presuming(call, work->number)) continue;
        if (failure) return failure == ETIMEDOUT ? EAGAIN : failure;
        if (work->done > 0 && has_broken(work)) return 0;
    }
}

static bool is_for_kernel(transfer *work) {
    int never_wait = MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE | MSG_FASTOPEN;
    if (work->flags & never_wait || work->count > IOV_MAX || (work->count > 0 && !work->parts)) return true;
    for (size_t i = 0; i < work->count; i++) {
        if (work->parts[i].iov_len > SSIZE_MAX - work->size) return true;
        work->size += work->parts[i].iov_len;
    }
    return work->size == 0 && work->takes_any_file;
}

static ssize_t run(ccn_scope *scope, transfer work) {
    if (is_for_kernel(&work)) return GO_DIRECT;
    if (work.events == POLLOUT) work.flags &= ~MSG_PEEK;
    ccn_call call = ccn_begin(scope);
    work.kind = CCN_SOCKET; /* the first try says whether it is one, and so saves a socket the question */
    int failure = 0;
    /* Only a call that could block may be cancelled or yield. Others may come from code that holds a Swift Mutex. */
    if (cco_foreign_needs_checkpoint() && ccn_kind_of(work.number, work.events) != CCN_DIRECT) {
        failure = ccn_checkpoint(&call);
        if (!failure && ccn_was_closed(&call, work.number)) failure = EBADF;
    }
    /* A read gets what has arrived first, and the error only in place of the end. */
    if (!failure && work.events == POLLOUT) failure = ccn_take_kept_error(work.number);
    if (!failure) failure = repeat(&call, &work);
    scope->just_sent_on = work.events == POLLOUT && work.kind == CCN_SOCKET && work.done > 0 ? work.number : -1;
    if (work.done > 0 || work.kind == CCN_DIRECT) failure = 0;
    ccn_end(&call, failure);
    if (work.kind == CCN_DIRECT) return GO_DIRECT;
    return failure ? -1 : (ssize_t)work.done;
}

#define ONE_PART(bytes, size) .parts = &(struct iovec){(void *)(bytes), (size)}, .count = 1

ssize_t ccn_read(ccn_scope *scope, int number, void *bytes, size_t size) {
    ssize_t moved = run(scope, (transfer){number, POLLIN, .takes_any_file = true, ONE_PART(bytes, size)});
    return moved == GO_DIRECT ? CCN_REAL.read(number, bytes, size) : moved;
}

ssize_t ccn_readv(ccn_scope *scope, int number, const struct iovec *parts, int count) {
    ssize_t moved =
        run(scope, (transfer){number, POLLIN, .takes_any_file = true, .parts = parts, .count = (size_t)count});
    return moved == GO_DIRECT ? CCN_REAL.readv(number, parts, count) : moved;
}

ssize_t ccn_recv(ccn_scope *scope, int number, void *bytes, size_t size, int flags) {
    ssize_t moved = run(scope, (transfer){number, POLLIN, flags, ONE_PART(bytes, size)});
    return moved == GO_DIRECT ? CCN_REAL.recv(number, bytes, size, flags) : moved;
}

ssize_t ccn_recvfrom(ccn_scope *scope, int number, void *bytes, size_t size, int flags, __SOCKADDR_ARG peer,
                     socklen_t *length) {
    ssize_t moved = run(scope, (transfer){number, POLLIN, flags, ONE_PART(bytes, size), .peer = peer.__sockaddr__,
                                          .peer_length = length});
    return moved == GO_DIRECT ? CCN_REAL.recvfrom(number, bytes, size, flags, peer, length) : moved;
}

static ssize_t run_message(ccn_scope *scope, int number, short events, struct msghdr *message, int flags) {
    if (!message) return GO_DIRECT;
    return run(scope, (transfer){number, events, flags, .parts = message->msg_iov, .count = message->msg_iovlen,
                                 .message = message});
}

ssize_t ccn_recvmsg(ccn_scope *scope, int number, struct msghdr *message, int flags) {
    ssize_t moved = run_message(scope, number, POLLIN, message, flags);
    return moved == GO_DIRECT ? CCN_REAL.recvmsg(number, message, flags) : moved;
}

ssize_t ccn_write(ccn_scope *scope, int number, const void *bytes, size_t size) {
    ssize_t moved = run(scope, (transfer){number, POLLOUT, .takes_any_file = true, ONE_PART(bytes, size)});
    return moved == GO_DIRECT ? CCN_REAL.write(number, bytes, size) : moved;
}

ssize_t ccn_writev(ccn_scope *scope, int number, const struct iovec *parts, int count) {
    ssize_t moved =
        run(scope, (transfer){number, POLLOUT, .takes_any_file = true, .parts = parts, .count = (size_t)count});
    return moved == GO_DIRECT ? CCN_REAL.writev(number, parts, count) : moved;
}

ssize_t ccn_send(ccn_scope *scope, int number, const void *bytes, size_t size, int flags) {
    ssize_t moved = run(scope, (transfer){number, POLLOUT, flags, ONE_PART(bytes, size)});
    return moved == GO_DIRECT ? CCN_REAL.send(number, bytes, size, flags) : moved;
}

ssize_t ccn_sendto(ccn_scope *scope, int number, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
                   socklen_t length) {
    ssize_t moved = run(scope, (transfer){number, POLLOUT, flags, ONE_PART(bytes, size),
                                          .peer = (struct sockaddr *)peer.__sockaddr__, .peer_length = &length});
    return moved == GO_DIRECT ? CCN_REAL.sendto(number, bytes, size, flags, peer, length) : moved;
}

ssize_t ccn_sendmsg(ccn_scope *scope, int number, const struct msghdr *message, int flags) {
    ssize_t moved = run_message(scope, number, POLLOUT, (struct msghdr *)message, flags);
    return moved == GO_DIRECT ? CCN_REAL.sendmsg(number, message, flags) : moved;
}
