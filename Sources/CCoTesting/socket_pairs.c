/* Lets one end of a Unix socket pair pass for a TCP connection in an exploration.
 *
 * Its role is kept in the socket itself, as its time to linger, which means nothing to a Unix socket. So there is no
 * table to keep, and the role ends when the socket does. */
#include "originals.h"
#include "run.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Times that no program would choose. */
enum { NO_ROLE = 0, CONNECTED = 30011, RESET = 30013 };

static void set_role(int socket, int role) {
    struct linger mark = {.l_onoff = 1, .l_linger = role};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &mark, sizeof mark);
}

CCO_UNINSTRUMENTED static int role_of(int socket) {
    struct linger mark;
    if (!cct_run_of_thread || getsockopt(socket, SOL_SOCKET, SO_LINGER, &mark, &(socklen_t){sizeof mark}))
        return NO_ROLE;
    return mark.l_linger == CONNECTED || mark.l_linger == RESET ? mark.l_linger : NO_ROLE;
}

void cct_disguise_socket(int socket) { set_role(socket, CONNECTED); }

void cct_reset_socket(int socket) {
    set_role(socket, RESET);
    shutdown(socket, SHUT_RDWR);
}

/* libcurl 7.88 connects a socket even when it has been told that the socket is connected. */
CCO_UNINSTRUMENTED static int handle_connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length) {
    return role_of(socket) == NO_ROLE ? CCT_BELOW(connect)(socket, address, length) : 0;
}

/* Nor does it reuse a connection whose peer has no name. */
CCT_REPLACEMENT int getpeername(int socket, __SOCKADDR_ARG address, socklen_t *length) {
    static const struct sockaddr_un peer = {AF_UNIX, "simulated"};
    if (role_of(socket) == NO_ROLE || *length < sizeof peer) return CCT_ORIGINAL(getpeername)(socket, address, length);
    memcpy(address.__sockaddr__, &peer, sizeof peer);
    *length = sizeof peer;
    return 0;
}

/* Shutting a socket down only ends it. */
CCO_UNINSTRUMENTED static ssize_t handle_recv(int socket, void *buffer, size_t size, int flags) {
    ssize_t count = CCT_BELOW(recv)(socket, buffer, size, flags);
    if (count != 0 || size == 0 || role_of(socket) != RESET) return count;
    errno = ECONNRESET;
    return -1;
}

void cct_handle_socket_pairs(cco_libc_calls *handlers) {
    handlers->connect = handle_connect;
    handlers->recv = handle_recv;
}
