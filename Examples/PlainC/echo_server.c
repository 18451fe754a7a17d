/* Sends back whatever it is sent, on 127.0.0.1, until SIGINT or SIGTERM: echo-server PORT (0 picks a free one) */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: the C library's own switch for accept4 */
#endif

#include <arpa/inet.h>
#include <cco.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MOST_CLIENTS = 900 }; /* within the usual limit of 1,024 descriptors; more wait in the kernel's queue */

typedef struct {
    int listener;
    int signals;
    cco_scheduler *pool;
} server;

static cco_status send_all(int client, const char *bytes, ssize_t count) {
    cco_status status = CCO_OK;
    while (count > 0 && status == CCO_OK) {
        ssize_t sent = send(client, bytes, count, MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes += sent;
            count -= sent;
        } else {
            status = errno == EAGAIN ? cco_wait_writable(client) : CCO_CLOSED;
        }
    }
    return status;
}

/* A client that goes away is no failure, which would end the whole group. */
static cco_status echo(void *argument) {
    int client = (int)(intptr_t)argument;
    char bytes[16384];
    cco_status status;
    while ((status = cco_wait_readable(client)) == CCO_OK) {
        ssize_t count = recv(client, bytes, sizeof bytes, 0);
        if (count == 0 || (count < 0 && errno != EAGAIN)) return CCO_OK;
        if ((status = send_all(client, bytes, count)) != CCO_OK) break;
    }
    return status == CCO_CLOSED ? CCO_OK : status;
}

static void hang_up(void *client) { close((int)(intptr_t)client); }

static cco_status accept_clients(cco_group *clients, void *argument) {
    server *self = argument;
    cco_status status = CCO_OK;
    while (status == CCO_OK && (status = cco_wait_readable(self->listener)) == CCO_OK) {
        intptr_t client = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client >= 0) {
            status = cco_group_launch(clients, "client", echo, (void *)client, hang_up);
        } else if (errno != EAGAIN && errno != ECONNABORTED) {
            perror("echo-server: accept");
            status = cco_delay(100 * CCO_MILLISECOND); /* for a descriptor to come free */
        }
    }
    return status;
}

static cco_status serve(void *argument) {
    server *self = argument;
    return cco_with_group(self->pool, MOST_CLIENTS, accept_clients, self);
}

static cco_status serve_until_signalled(cco_group *group, void *argument) {
    server *self = argument;
    cco_status status = cco_group_launch(group, "listener", serve, self, NULL);
    if (status == CCO_OK) status = cco_wait_readable(self->signals);
    cco_group_cancel(group);
    return status;
}

static cco_status run(void *argument) { return cco_with_group(NULL, 0, serve_until_signalled, argument); }

static int listen_on(uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listener, (struct sockaddr *)&address, size) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) < 0) {
        perror("echo-server: cannot listen");
        exit(1);
    }
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

/* Before any thread starts, since each inherits the mask. */
static int catch_signals(void) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    return signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC);
}

int main(int count, char **arguments) {
    char *end = NULL;
    long port = count == 2 ? strtol(arguments[1], &end, 10) : -1;
    if (port < 0 || port > UINT16_MAX || end == arguments[1] || *end) {
        fputs("usage: echo-server PORT  (0 picks a free one)\n", stderr);
        return 2;
    }
    server self = {.signals = catch_signals()};
    self.listener = listen_on((uint16_t)port);
    self.pool = cco_pool_create(0);
    cco_status status = cco_run(run, &self);
    cco_pool_release(self.pool);
    printf("stopped: %s\n", cco_status_name(status));
    return status != CCO_OK;
}
