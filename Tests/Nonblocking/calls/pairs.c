#include "pairs.h"

#include <netinet/tcp.h>
#include <pty.h>
#include <sys/stat.h>

int ours;
int theirs;
char big[BIG];

__attribute__((constructor)) static void fill_big(void) {
    for (size_t i = 0; i < BIG; i++) big[i] = (char)(i % 251);
}

static void open_tcp(int ends[2]) {
    struct sockaddr_in address;
    int listener = bound_socket(SOCK_STREAM, &address);
    CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){BIG / 8}, sizeof(int)) == 0 && listen(listener, 1) == 0);
    ends[1] = connected_socket(&address);
    ends[0] = accept(listener, NULL, NULL);
    CHECK(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){BIG / 8}, sizeof(int)) == 0);
    CHECK(setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    close(listener);
}

static void open_fifo(int ends[2]) {
    CHECK(mkfifo("fifo", 0600) == 0);
    ends[0] = open("fifo", O_RDONLY | O_NONBLOCK);
    ends[1] = open("fifo", O_WRONLY);
    CHECK(fcntl(ends[0], F_SETFL, 0) == 0 && unlink("fifo") == 0);
}

void open_pair(stream_kind kind) {
    int ends[2] = {-1, -1};
    struct termios raw = {0};
    cfmakeraw(&raw);
    switch (kind) {
    case TCP: open_tcp(ends); break;
    case UNIX: CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0); break;
    case PIPE: CHECK(pipe(ends) == 0); break;
    case FIFO: open_fifo(ends); break;
    default: CHECK(openpty(&ends[0], &ends[1], NULL, &raw, NULL) == 0);
    }
    ours = ends[0];
    theirs = ends[1];
    CHECK(ours >= 0 && theirs >= 0);
}

void swap_pair(void) {
    int other = ours;
    ours = theirs;
    theirs = other;
}

void close_pair(void) {
    close(ours);
    if (theirs >= 0) close(theirs);
}

void fill(void) {
    fcntl(ours, F_SETFL, O_NONBLOCK);
    while (write(ours, big, BIG) > 0) continue;
    fcntl(ours, F_SETFL, 0);
}

void set_time_limit(int number, int option, int milliseconds) {
    struct timeval limit = {.tv_usec = milliseconds * 1000L};
    CHECK(setsockopt(number, SOL_SOCKET, option, &limit, sizeof limit) == 0);
}

void send_hello(void) { CHECK(write(theirs, "hello", 5) == 5); }

void close_theirs(void) {
    close(theirs);
    theirs = -1;
}
