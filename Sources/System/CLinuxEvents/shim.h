/* The Linux calls that Swift's Glibc module leaves out, and a signal handler, which Swift code cannot safely be. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* glibc declares accept4 and pipe2 only under _GNU_SOURCE, which a module cannot turn on for itself. */
static inline int cokit_accept(int listener, struct sockaddr *address, socklen_t *length) {
    return (int)syscall(SYS_accept4, listener, address, length, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static inline int cokit_pipe(int *ends) { return (int)syscall(SYS_pipe2, ends, O_NONBLOCK | O_CLOEXEC); }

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
