#include "pairs.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <termios.h>

static char got[BIG];

SUSPENDS(a_read_gives_what_there_is_and_then_the_end) {
    for (stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
        open_pair(kind);
        later(send_hello);
        NOTE(read(ours, got, 2));
        NOTE(readv(ours, (struct iovec[]){{got + 2, 1}, {NULL, 0}, {got + 3, 100}}, 3));
        NOTE(memcmp(got, "hello", 5));
        finish_later();
        later(close_theirs);
        NOTE(read(ours, got, 100));
        finish_later();
        close_pair();
    }
}

static void receive_big(void) {
    memset(got, 0, BIG);
    for (ssize_t done = 0, count; done < BIG; done += count) CHECK((count = read(theirs, got + done, BIG - done)) > 0);
    CHECK(memcmp(got, big, BIG) == 0);
}

SUSPENDS(a_write_is_whole) {
    struct iovec parts[] = {
        {big, 3}, {NULL, 0}, {big + 3, BIG / 2}, {big + 3 + BIG / 2, BIG / 2 - 4}, {big + BIG - 1, 1}};
    for (stream_kind kind = 0; kind < TERMINAL; kind++) {
        open_pair(kind);
        swap_pair();
        for (int way = 0; way < (kind <= UNIX ? 5 : 2); way++) {
            later(receive_big);
            if (way == 0) NOTE(write(ours, big, BIG));
            if (way == 1) NOTE(writev(ours, parts, 5));
            if (way == 2) NOTE(send(ours, big, BIG, 0));
            if (way == 3) NOTE(sendto(ours, big, BIG, MSG_NOSIGNAL, NULL, 0));
            if (way == 4) NOTE(sendmsg(ours, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 5}, 0));
            finish_later();
        }
        close_pair();
    }
}

static _Atomic int broken_pipes;

static void count_broken_pipe(int signal) { broken_pipes += signal == SIGPIPE; }

static void read_one_and_close(void) {
    CHECK(read(theirs, got, 1) == 1);
    close_theirs();
}

SUSPENDS(a_peer_that_closes_during_a_write_leaves_its_error_for_the_next) {
    signal(SIGPIPE, count_broken_pipe);
    for (stream_kind kind = 0; kind < TERMINAL; kind++) {
        broken_pipes = 0;
        open_pair(kind);
        swap_pair();
        later(read_one_and_close);
        NOTE(is_partial(write(ours, big, BIG)));
        finish_later();
        NOTE(broken_pipes);
        NOTE(write(ours, "x", 1));
        NOTE(write(ours, "x", 1));
        NOTE(send(ours, "x", 1, MSG_NOSIGNAL));
        NOTE(broken_pipes);
        close_pair();
    }
    signal(SIGPIPE, SIG_IGN);
}

SUSPENDS(a_reset_reaches_a_reader) {
    open_pair(TCP);
    CHECK(setsockopt(theirs, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
    later(close_theirs);
    NOTE(recv(ours, got, 1, 0));
    NOTE(recv(ours, got, 1, 0));
    finish_later();
    close_pair();
}

/* The reset is there before the call begins, so it falls between the call's first try and its second. */
SUSPENDS(a_reset_after_some_bytes_is_left_for_the_next_call) {
    enum { READ, WRITE, READ_ANOTHER_SOCKET };
    for (int next = READ; next <= READ_ANOTHER_SOCKET; next++) {
        open_pair(TCP);
        send_hello();
        CHECK(setsockopt(theirs, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
        close_theirs();
        do {
            usleep(1000);
        } while (poll(&(struct pollfd){.fd = ours}, 1, 0) == 0);
        NOTE(recv(ours, got, 100, MSG_WAITALL));
        if (next == READ_ANOTHER_SOCKET) {
            int number = ours;
            open_pair(TCP);
            close_theirs();
            CHECK(dup2(ours, number) == number && close(ours) == 0);
            ours = number;
        }
        NOTE(next == WRITE ? write(ours, "x", 1) : read(ours, got, 1));
        NOTE(read(ours, got, 1));
        close_pair();
    }
}

static void send_hello_twice(void) {
    send_hello();
    usleep(2000);
    send_hello();
}

SUSPENDS(a_read_can_ask_for_more_than_one_piece) {
    for (stream_kind kind = TCP; kind <= UNIX; kind++) {
        open_pair(kind);
        later(send_hello_twice);
        if (kind == TCP) NOTE(recv(ours, got, 10, MSG_WAITALL | MSG_PEEK));
        struct msghdr message = {.msg_iov = (struct iovec[]){{got, 2}, {got + 2, 5}, {got + 7, 3}}, .msg_iovlen = 3};
        memset(got, 0, 10);
        NOTE(recvmsg(ours, &message, MSG_WAITALL));
        NOTE(memcmp(got, "hellohello", 10));
        finish_later();

        CHECK(setsockopt(ours, SOL_SOCKET, SO_RCVLOWAT, &(int){7}, sizeof(int)) == 0);
        later(send_hello_twice);
        NOTE(read(ours, got, 100));
        finish_later();

        send_hello();
        later(close_theirs);
        NOTE(recv(ours, got, 100, MSG_WAITALL | MSG_PEEK));
        NOTE(recv(ours, got, 100, MSG_WAITALL));
        finish_later();
        close_pair();
    }
}

static struct sockaddr_in our_address;

static void send_datagrams(void) {
    for (int i = 0; i < 3; i++) {
        size_t size = i == 2 ? 0 : 5;
        CHECK(sendto(theirs, "hello", size, 0, (struct sockaddr *)&our_address, sizeof our_address) == (ssize_t)size);
    }
}

SUSPENDS(datagrams_keep_their_bounds_and_their_sender) {
    struct sockaddr_in their_address, sender = {0};
    socklen_t length = sizeof sender;
    ours = bound_socket(SOCK_DGRAM, &our_address);
    theirs = bound_socket(SOCK_DGRAM, &their_address);
    NOTE(read(ours, got, 0));
    later(send_datagrams);
    NOTE(recvfrom(ours, got, 100, MSG_WAITALL, (struct sockaddr *)&sender, &length));
    NOTE(sender.sin_port == their_address.sin_port && length == sizeof sender);
    struct msghdr message = {.msg_iov = &(struct iovec){got, 2}, .msg_iovlen = 1};
    NOTE(recvmsg(ours, &message, 0));
    NOTE(message.msg_flags);
    NOTE(read(ours, got, 100));
    finish_later();
    close_pair();
}

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} one_descriptor;

static void send_hello_and_big_with_a_descriptor(void) {
    send_hello();
    usleep(2000);
    one_descriptor control = {.room = {0}};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &theirs, sizeof theirs);
    struct msghdr message = {NULL, 0, &(struct iovec){big, BIG}, 1, &control, sizeof control, 0};
    CHECK(sendmsg(theirs, &message, 0) == BIG);
}

SUSPENDS(a_descriptor_is_passed_once) {
    open_pair(UNIX);
    later(send_hello_and_big_with_a_descriptor);
    int received = 0;
    for (ssize_t left = BIG + 5, count; left > 0; left -= count) {
        one_descriptor control;
        struct msghdr message = {NULL,           0, &(struct iovec){got, left < BIG ? left : BIG}, 1, &control,
                                 sizeof control, 0};
        CHECK((count = recvmsg(ours, &message, MSG_WAITALL)) > 0);
        if (message.msg_controllen == 0) continue;
        int number;
        memcpy(&number, CMSG_DATA(&control.header), sizeof number);
        received += close(number) == 0;
    }
    NOTE(received);
    finish_later();
    close_pair();
}

static void count_three(void) { CHECK(write(ours, &(uint64_t){3}, 8) == 8); }

SUSPENDS(counters_and_timers_are_waited_for) {
    uint64_t value = 0;
    ours = eventfd(0, 0);
    theirs = timerfd_create(CLOCK_MONOTONIC, 0);
    NOTE(read(ours, &value, 4));
    later(count_three);
    NOTE(read(ours, &value, 8));
    NOTE(value);
    finish_later();
    timerfd_settime(theirs, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
    NOTE(read(theirs, got, 100));
    close_pair();
}

GOES_THROUGH(files_and_devices_go_straight_through) {
    int file = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    int zeros = open("/dev/zero", O_RDWR);
    int folder = open(".", O_RDONLY);
    NOTE(write(file, big, BIG));
    NOTE(lseek(file, 3, SEEK_SET));
    for (int i = 0; i < 2000; i++) CHECK(read(file, got, 1) == 1); /* long enough for a yield to be due */
    NOTE(read(file, got, BIG));
    NOTE(read(file, got, BIG));
    NOTE(read(zeros, got, 100));
    NOTE(write(zeros, got, 100));
    NOTE(read(folder, got, 100));
    NOTE(close(file) | close(zeros) | close(folder) | unlink("file"));

    open_pair(TERMINAL);
    struct termios modes;
    CHECK(tcgetattr(theirs, &modes) == 0);
    modes.c_cc[VMIN] = 0;
    CHECK(tcsetattr(theirs, TCSANOW, &modes) == 0);
    NOTE(read(theirs, got, 1));
    close_pair();
}

GOES_THROUGH(mistakes_get_the_same_errors) {
    static struct iovec too_many[UIO_MAXIOV + 1];
    open_pair(PIPE);
    NOTE(read(theirs, got, 1));
    NOTE(write(ours, "x", 1));
    NOTE(recv(ours, got, 1, 0));
    NOTE(read(ours, got, 0));
    NOTE(write(theirs, got, 0));
    NOTE(readv(ours, too_many, UIO_MAXIOV + 1));
    close_pair();
    NOTE(read(ours, got, 1));
    NOTE(write(-1, got, 1));
    NOTE(close(ours));
    int unconnected = socket(AF_INET, SOCK_STREAM, 0);
    NOTE(read(unconnected, got, 1));
    NOTE(write(unconnected, got, 1));
    close(unconnected);
}

/* What a library that was built with _FORTIFY_SOURCE calls. */
ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void *, size_t, size_t, int, __SOCKADDR_ARG, socklen_t *);
int __poll_chk(struct pollfd *, nfds_t, int, size_t);
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);

SUSPENDS(fortified_calls_wait_too) {
    for (int way = 0; way < 5; way++) {
        open_pair(UNIX);
        struct pollfd wanted = {ours, POLLIN, 0};
        later(send_hello);
        if (way == 0) NOTE(__read_chk(ours, got, 9, 9));
        if (way == 1) NOTE(__recv_chk(ours, got, 9, 9, 0));
        if (way == 2) NOTE(__recvfrom_chk(ours, got, 9, 9, 0, NULL, NULL));
        if (way == 3) NOTE(__poll_chk(&wanted, 1, -1, sizeof wanted));
        if (way == 4) NOTE(__ppoll_chk(&wanted, 1, NULL, NULL, sizeof wanted));
        finish_later();
        close_pair();
    }
}
