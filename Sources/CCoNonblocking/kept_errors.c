#include "kept_errors.h"
#include "descriptors.h"

#include <stdatomic.h>

enum { ERROR_BITS = 8, ERROR_MASK = (1 << ERROR_BITS) - 1 };

/* The error, and above it the identity of its socket: a number can pass to another file unseen. */
static _Atomic uint64_t kept[CCN_MOST_NUMBERS];

static uint64_t identity_of(int number) {
    uint64_t cookie = 0; /* the kernel gives each socket its own, and never 0 */
    getsockopt(number, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie << ERROR_BITS;
}

/* EPIPE comes again by itself, and on a Unix socket the real call uses the error up too. */
void ccn_keep_error(int number, int error) {
    if (error == EPIPE || number >= CCN_MOST_NUMBERS || !(ccn_events_now(number, 0) & POLLHUP)) return;
    if (ccn_socket_option(number, SO_DOMAIN) != AF_UNIX) kept[number] = identity_of(number) | (uint64_t)error;
}

int ccn_take_kept_error(int number) {
    if (number < 0 || number >= CCN_MOST_NUMBERS || !kept[number]) return 0;
    uint64_t entry = atomic_exchange(&kept[number], 0);
    return (entry & ~(uint64_t)ERROR_MASK) == identity_of(number) ? (int)(entry & ERROR_MASK) : 0;
}
