/* What a call needs to know about its descriptor. */
#pragma once

#include "call.h"

#pragma GCC visibility push(hidden)

typedef enum {
    CCN_DIRECT, /* the real call is right: a regular file, a descriptor that is non-blocking, or one that is not open */
    CCN_SOCKET,
    CCN_STREAM, /* a pipe or a terminal */
    CCN_EVENTS  /* an eventfd, a timerfd or the like, which moves whole records */
} ccn_kind;

/* `events` is POLLIN or POLLOUT. */
ccn_kind ccn_kind_of(int number, short events);
bool ccn_is_blocking(int number);
/* An integer option of SOL_SOCKET, or -1. */
int ccn_socket_option(int number, int name);
/* Its SO_RCVTIMEO or SO_SNDTIMEO in nanoseconds, or CCN_FOREVER. */
int64_t ccn_socket_limit(int number, short events);
/* What `poll` says of it now. */
short ccn_events_now(int number, short events);

/* Some calls have no form that cannot block. If this returns a turn, the descriptor is ready, and no other scope will
 * make such a call on it before ccn_end_turn. With NULL, wait and ask again. */
typedef struct ccn_turn ccn_turn;
ccn_turn *ccn_take_turn(int number, short events);
void ccn_end_turn(ccn_turn *turn);

#pragma GCC visibility pop
