/* Flags and time limits. */
#include "pairs.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

static char got[100];

GOES_THROUGH(a_descriptor_that_is_non_blocking_already_stays_so) {
    for (stream_kind kind = UNIX; kind < STREAM_KINDS; kind++) {
        open_pair(kind);
        int twin = dup(ours);
        fcntl(twin, F_SETFL, O_NONBLOCK);
        NOTE(read(ours, got, 1));
        NOTE(fcntl(ours, F_GETFL) & O_NONBLOCK);
        fcntl(theirs, F_SETFL, O_NONBLOCK);
        NOTE(is_partial(write(theirs, big, BIG)));
        if (kind != TERMINAL) NOTE(write(theirs, big, BIG));
        close(twin);
        close_pair();
    }
}

static int twin;

static void check_flags_and_send(void) {
    CHECK(!(fcntl(twin, F_GETFL) & O_NONBLOCK));
    close(twin);
    send_hello();
}

SUSPENDS(a_duplicate_sees_no_flag_and_may_be_closed_meanwhile) {
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        open_pair(kind);
        twin = dup(ours);
        later(check_flags_and_send);
        NOTE(read(ours, got, 5));
        finish_later();
        close_pair();
    }
}

SUSPENDS(a_number_that_was_given_to_another_file_unseen_is_that_file) {
    open_pair(UNIX);
    int number = ours;
    set_time_limit(number, SO_RCVTIMEO, 1);
    NOTE(read(number, got, 5));
    close_theirs();
    open_pair(PIPE);
    CHECK(dup2(ours, number) == number);
    later(send_hello);
    NOTE(read(number, got, 5));
    finish_later();
    close(number);
    close_pair();
}

static void open_and_use_socket(void) {
    open_pair(UNIX);
    for (int i = 0; i < 2; i++) {
        later(send_hello);
        NOTE(read(ours, got, 5));
        finish_later();
    }
}

/* Raw system calls stand for another process that shares the socket. */
SUSPENDS(a_socket_in_use_may_change_its_modes_seen_or_unseen) {
    for (int way = 0; way < 5; way++) {
        open_and_use_socket();
        twin = dup(ours);
        if (way == 0) fcntl(twin, F_SETFL, O_NONBLOCK);
        if (way == 1) ioctl(twin, FIONBIO, &(int){1});
        if (way == 2) set_time_limit(twin, SO_RCVTIMEO, 1);
        if (way == 3) syscall(SYS_fcntl, twin, F_SETFL, O_NONBLOCK);
        struct timeval limit = {.tv_usec = 30000};
        if (way == 4) syscall(SYS_setsockopt, twin, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
        if (way >= 2) NOTE(write(ours, "request", 7));
        NOTE(read(ours, got, 5));
        close(twin);
        close_pair();
    }
}

static void send_hello_much_later(void) {
    usleep(50000);
    send_hello();
}

SUSPENDS(a_socket_in_use_may_fall_silent_for_long) {
    open_and_use_socket();
    for (int sends_first = 0; sends_first <= 1; sends_first++) {
        later(send_hello_much_later);
        if (sends_first) NOTE(write(ours, "request", 7));
        NOTE(read(ours, got, 5));
        finish_later();
    }
    send_hello();
    NOTE(write(ours, "request", 7));
    NOTE(read(ours, got, 5));
    close_pair();
}

static void expect_no_wait_after_changes(void) {
    for (int way = 0; way < 4; way++) {
        open_pair(UNIX);
        later(send_hello);
        CHECK(read(ours, got, 5) == 5);
        finish_later();
        if (way == 0) fcntl(ours, F_SETFL, O_NONBLOCK);
        if (way == 1) fcntl64(ours, F_SETFL, O_NONBLOCK);
        if (way == 2) ioctl(ours, FIONBIO, &(int){1});
        if (way == 3) {
            int ends[2];
            close_pair();
            CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 && ends[0] == ours);
        }
        later(send_hello);
        CHECK(read(ours, got, 5) == -1 && errno == EAGAIN);
        finish_later();
        close_pair();
    }
}

TEST(a_socket_that_has_become_non_blocking_does_not_wait_at_all) {
    CHECK(in_scope(expect_no_wait_after_changes) == CCO_OK);
}

SUSPENDS(a_socket_keeps_its_time_limits) {
    for (stream_kind kind = TCP; kind <= UNIX; kind++) {
        open_pair(kind);
        set_time_limit(ours, SO_RCVTIMEO, 5);
        NOTE(read(ours, got, 1));
        send_hello();
        CHECK(poll(&(struct pollfd){ours, POLLIN, 0}, 1, -1) == 1);
        NOTE(recv(ours, got, 100, MSG_WAITALL));
        swap_pair();
        set_time_limit(ours, SO_SNDTIMEO, 5);
        NOTE(is_partial(write(ours, big, BIG)));
        if (kind == UNIX) NOTE(write(ours, big, BIG));
        close_pair();
    }
}

GOES_THROUGH(flags_that_never_wait_do_not) {
    open_pair(UNIX);
    NOTE(recv(ours, got, 1, MSG_DONTWAIT));
    NOTE(recv(ours, got, 1, MSG_OOB));
    NOTE(is_partial(send(ours, big, BIG, MSG_DONTWAIT)));
    NOTE(send(ours, big, BIG, MSG_DONTWAIT));
    close_pair();
}
