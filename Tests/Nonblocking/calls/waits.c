/* Connections, polls, sleeps and lookups. */
#include "pairs.h"

#include <netdb.h>
#include <sys/epoll.h>
#include <sys/un.h>
#include <time.h>

static struct sockaddr_in address;
#define ADDRESS (struct sockaddr *)&address, sizeof address

static void connect_theirs(void) { theirs = connected_socket(&address); }

SUSPENDS(accept_waits_for_a_client_or_its_time_limit) {
    int listener = bound_socket(SOCK_STREAM, &address);
    NOTE(accept(listener, NULL, NULL));
    CHECK(listen(listener, 1) == 0);
    NOTE(accept4(listener, NULL, NULL, -1));
    later(connect_theirs);
    struct sockaddr_in peer = {0};
    NOTE((ours = accept4(listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}, SOCK_CLOEXEC)) >= 0);
    NOTE(peer.sin_family);
    NOTE(fcntl(ours, F_GETFL));
    NOTE(fcntl(ours, F_GETFD));
    finish_later();
    set_time_limit(listener, SO_RCVTIMEO, 5);
    NOTE(accept(listener, NULL, NULL));
    set_time_limit(listener, SO_RCVTIMEO, 0);
    fcntl(listener, F_SETFL, O_NONBLOCK);
    NOTE(accept(listener, NULL, NULL));
    close(listener);
    close_pair();
}

SUSPENDS(connect_is_refused_succeeds_and_times_out) {
    int listener = bound_socket(SOCK_STREAM, &address);
    ours = socket(AF_INET, SOCK_STREAM, 0);
    NOTE(connect(ours, ADDRESS));
    CHECK(listen(listener, 0) == 0);
    NOTE(connect(ours, ADDRESS));
    NOTE(fcntl(ours, F_GETFL));
    NOTE(connect(ours, ADDRESS));
    /* The queue is full now, so the next one gets no answer. */
    CHECK(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);
    theirs = socket(AF_INET, SOCK_STREAM, 0);
    NOTE(connect(theirs, (struct sockaddr *)&address, 3));
    set_time_limit(theirs, SO_SNDTIMEO, 5);
    NOTE(connect(theirs, ADDRESS));
    NOTE(connect(theirs, ADDRESS));
    NOTE(fcntl(theirs, F_GETFL));
    close_pair();
    ours = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    NOTE(connect(ours, ADDRESS));
    close(ours);
    close(listener);
}

static int unix_listener;

static void accept_one(void) { CHECK(close(accept(unix_listener, NULL, NULL)) == 0); }

SUSPENDS(connect_waits_for_room_in_the_queue_of_a_unix_socket) {
    struct sockaddr_un place = {AF_UNIX, "socket"};
    unix_listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ours = socket(AF_UNIX, SOCK_STREAM, 0);
    theirs = socket(AF_UNIX, SOCK_STREAM, 0);
    NOTE(connect(ours, (struct sockaddr *)&place, sizeof place));
    CHECK(bind(unix_listener, (struct sockaddr *)&place, sizeof place) == 0 && listen(unix_listener, 0) == 0);
    NOTE(connect(theirs, (struct sockaddr *)&place, sizeof place));
    set_time_limit(ours, SO_SNDTIMEO, 5);
    NOTE(connect(ours, (struct sockaddr *)&place, sizeof place));
    set_time_limit(ours, SO_SNDTIMEO, 0);
    later(accept_one);
    NOTE(connect(ours, (struct sockaddr *)&place, sizeof place));
    finish_later();
    close(unix_listener);
    close_pair();
    unlink("socket");
}

static void send_urgent(void) { CHECK(send(theirs, "!", 1, MSG_OOB) == 1); }

static void end_their_writing(void) { shutdown(theirs, SHUT_WR); }

static void drain_theirs(void) {
    char bytes[4096];
    while (recv(theirs, bytes, sizeof bytes, MSG_DONTWAIT) > 0) continue;
}

static void note_poll(stream_kind kind, short events, void (*action)(void)) {
    enum { QUIET = 20 };
    int quiet[2];
    CHECK(pipe(quiet) == 0);
    open_pair(kind);
    if (events & POLLOUT) fill();
    struct pollfd wanted[QUIET + 2] = {{-1, POLLIN, POLLIN}, {ours, events, POLLERR}};
    for (int i = 0; i < QUIET; i++) wanted[2 + i] = (struct pollfd){quiet[0], POLLIN, 0};
    NOTE(poll(wanted, QUIET + 2, 2));
    NOTE(wanted[0].revents | wanted[1].revents);
    later(action);
    NOTE(poll(wanted, QUIET + 2, -1));
    NOTE(wanted[1].revents);
    NOTE(ppoll(wanted, 2, &(struct timespec){.tv_sec = INT64_MAX}, NULL));
    finish_later();
    close_pair();
    close(quiet[0]);
    close(quiet[1]);
}

SUSPENDS(poll_waits_for_each_kind_of_event) {
    note_poll(PIPE, POLLIN, send_hello);
    note_poll(PIPE, POLLIN, close_theirs);
    note_poll(PIPE, 0, close_theirs);
    note_poll(UNIX, POLLRDNORM, send_hello);
    note_poll(UNIX, POLLIN | POLLOUT, drain_theirs);
    note_poll(TCP, POLLPRI, send_urgent);
    note_poll(TCP, POLLRDHUP, end_their_writing);
    NOTE(poll(NULL, 0, 1));
}

GOES_THROUGH(polls_that_need_not_wait) {
    int file = open("/proc/self/exe", O_RDONLY);
    struct pollfd wanted[] = {{file, POLLIN, 0}, {999, POLLIN, 0}};
    NOTE(poll(wanted, 2, -1));
    NOTE(wanted[0].revents << 8 | wanted[1].revents);
    NOTE(poll(wanted, 0, 0));
    NOTE(ppoll(wanted, 0, &(struct timespec){.tv_nsec = -1}, NULL));
    close(file);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(file, &set);
    NOTE(select(file + 1, &set, NULL, NULL, NULL));
    NOTE(FD_ISSET(file, &set));
    NOTE(select(-1, NULL, NULL, NULL, NULL));
    NOTE(select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = -1}));
    NOTE(epoll_wait(file, &(struct epoll_event){0}, 1, -1));
}

SUSPENDS(select_changes_its_sets_and_its_time) {
    open_pair(TCP);
    for (int round = 0; round < 3; round++) {
        fd_set reads, urgent;
        FD_ZERO(&reads);
        FD_SET(theirs, &reads);
        urgent = reads;
        FD_SET(ours, round == 2 ? &urgent : &reads);
        struct timeval limit = {.tv_sec = round ? 1000 : 0, .tv_usec = 2000};
        int count = (ours > theirs ? ours : theirs) + 1;
        if (round > 0) later(round == 1 ? send_hello : send_urgent);
        if (round < 2) NOTE(select(count, &reads, NULL, &urgent, &limit));
        if (round == 2) NOTE(pselect(count, &reads, NULL, &urgent, NULL, NULL));
        NOTE(FD_ISSET(ours, &reads) + 2 * FD_ISSET(ours, &urgent) + 4 * FD_ISSET(theirs, &reads));
        long left = limit.tv_sec * 1000000 + limit.tv_usec;
        NOTE(left == 0 ? 0 : left < 1000002000 ? 1 : 2);
        if (round > 0) finish_later();
    }
    NOTE(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000}));
    close_pair();
}

SUSPENDS(a_library_can_have_its_own_epoll) {
    open_pair(UNIX);
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN | EPOLLET, {.u32 = 7}};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ours, &event) == 0);
    later(send_hello);
    NOTE(epoll_wait(epoll, &event, 1, -1));
    NOTE(event.events << 8 | event.data.u32);
    finish_later();
    NOTE(epoll_wait(epoll, &event, 1, 2));
    close(epoll);
    close_pair();
}

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * CCO_SECOND + time.tv_nsec;
}

SUSPENDS(sleeps_last_at_least_their_time) {
    struct timespec length = {.tv_nsec = 2 * CCO_MILLISECOND}, left = {7, 7};
    int64_t start = now(CLOCK_MONOTONIC);
    NOTE(usleep(2000));
    NOTE(nanosleep(&length, &left));
    NOTE(clock_nanosleep(CLOCK_MONOTONIC, 0, &length, &left));
    NOTE(sleep(0));
    NOTE(now(CLOCK_MONOTONIC) - start >= 6 * CCO_MILLISECOND && left.tv_sec == 7);
    int64_t due = now(CLOCK_REALTIME) + 2 * CCO_MILLISECOND;
    NOTE(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){due / CCO_SECOND, due % CCO_SECOND}, NULL));
    NOTE(now(CLOCK_REALTIME) >= due);
    NOTE(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &length, NULL));
    length.tv_nsec = CCO_SECOND;
    NOTE(nanosleep(&length, NULL));
    NOTE(clock_nanosleep(CLOCK_MONOTONIC, 0, &length, NULL));
    NOTE(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &left, NULL));
}

/* Only names that /etc/hosts has, so that no name server is asked. */
static void note_lookup(const char *host, const char *service) {
    struct addrinfo *found = NULL;
    int result = getaddrinfo(host, service, &(struct addrinfo){.ai_family = AF_INET}, &found);
    NOTE(result);
    for (struct addrinfo *each = result == 0 ? found : NULL; each; each = each->ai_next) {
        struct sockaddr_in *place = (struct sockaddr_in *)each->ai_addr;
        NOTE(place->sin_addr.s_addr ^ place->sin_port ^ each->ai_socktype ^ each->ai_flags);
    }
    if (result == 0) freeaddrinfo(found);
}

SUSPENDS(names_are_looked_up) {
    note_lookup("localhost", "80");
    note_lookup("localhost", NULL);
    note_lookup("localhost", "no-such-service");
    usleep(1); /* the thread may have answered each before its caller had to wait */
}

GOES_THROUGH(addresses_need_no_lookup) {
    note_lookup("127.0.0.1", "80");
    note_lookup(NULL, "80");
    note_lookup("::1", NULL);
}
