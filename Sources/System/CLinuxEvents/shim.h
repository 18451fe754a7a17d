/* The Linux calls that Swift's Glibc module leaves out, and a signal handler, which Swift code cannot safely be. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

/* glibc declares accept4 and pipe2 only under _GNU_SOURCE, which a module cannot turn on for itself. */
static inline int cokit_accept(int listener, struct sockaddr *address, socklen_t *length) {
    return (int)syscall(SYS_accept4, listener, address, length, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static inline int cokit_pipe(int *ends) { return (int)syscall(SYS_pipe2, ends, O_NONBLOCK | O_CLOEXEC); }

/* How many bytes a TCP socket has accepted and not yet put on the wire. 0 for any other socket. */
static inline int cokit_unsent_bytes(int socket) {
    int count = 0;
    return ioctl(socket, SIOCOUTQNSD, &count) == 0 ? count : 0;
}

/* A non-blocking descriptor for the same pipe or terminal, with flags of its own, or -1. Opening the master of a
   pseudo-terminal again would make a new one. */
static inline int cokit_reopen_for_writing(int descriptor, mode_t mode) {
    unsigned number;
    if (!S_ISFIFO(mode) && (!isatty(descriptor) || ioctl(descriptor, TIOCGPTN, &number) == 0)) return -1;
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) return -1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* As `write` would be on a non-blocking descriptor, for one that is not on a disk and whose flags other processes
   share. `mode` is from fstat. */
static inline ssize_t cokit_write_without_waiting(int descriptor, mode_t mode, const void *bytes, size_t count) {
    enum { NO_WAIT = 8 /* RWF_NOWAIT */, SURE_ROOM_IN_PIPE = 4096, SURE_ROOM_IN_DEVICE = 128 };
    if (S_ISSOCK(mode)) return send(descriptor, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
    struct iovec piece = {(void *)bytes, count};
    ssize_t written = syscall(SYS_pwritev2, descriptor, &piece, 1L, -1L, -1L, (long)NO_WAIT);
    if (written >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS)) return written;

    /* Terminals and named pipes refuse that flag, as all pipes do before Linux 6.4. The second descriptor is not kept,
       since it would hide from the reader that the first has been closed. */
    int second = cokit_reopen_for_writing(descriptor, mode);
    if (second >= 0) {
        written = write(second, bytes, count);
        int error = errno;
        close(second);
        errno = error;
        return written;
    }

    /* Another user's cannot be opened. What is left is to write no more than `poll` promises room for. */
    struct pollfd room = {.fd = descriptor, .events = POLLOUT};
    size_t most = S_ISFIFO(mode) ? SURE_ROOM_IN_PIPE : SURE_ROOM_IN_DEVICE;
    if (poll(&room, 1, 0) > 0) return write(descriptor, bytes, count < most ? count : most);
    errno = EAGAIN;
    return -1;
}

static int cokit_signal_pipe = -1;

static inline void cokit_on_signal(int number) {
    int interrupted_errno = errno;
    unsigned char byte = (unsigned char)number;
    /* A full pipe drops the signal, as the kernel does with one that is already pending. */
    (void)!write(__atomic_load_n(&cokit_signal_pipe, __ATOMIC_RELAXED), &byte, 1);
    errno = interrupted_errno;
}

/* From now on, signal `number` writes its number to `pipe`, whichever thread takes it. Returns as sigaction does. */
static inline int cokit_forward_signal(int number, int pipe, struct sigaction *previous) {
    __atomic_store_n(&cokit_signal_pipe, pipe, __ATOMIC_RELAXED);
    struct sigaction action = {.sa_handler = cokit_on_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    return sigaction(number, &action, previous);
}
