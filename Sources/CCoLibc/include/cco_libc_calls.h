/* The functions that are replaced, each as X(result, name, parameters, arguments). */
#pragma once

#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// clang-format off
#define CCO_LIBC_TRANSFER_CALLS(X)                                                                                     \
    X(ssize_t, read, (int number, void *bytes, size_t size), (number, bytes, size))                                    \
    X(ssize_t, readv, (int number, const struct iovec *parts, int count), (number, parts, count))                      \
    X(ssize_t, recv, (int number, void *bytes, size_t size, int flags), (number, bytes, size, flags))                  \
    X(ssize_t, recvfrom, (int number, void *bytes, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),    \
      (number, bytes, size, flags, peer, length))                                                                      \
    X(ssize_t, recvmsg, (int number, struct msghdr *message, int flags), (number, message, flags))                     \
    X(ssize_t, write, (int number, const void *bytes, size_t size), (number, bytes, size))                             \
    X(ssize_t, writev, (int number, const struct iovec *parts, int count), (number, parts, count))                     \
    X(ssize_t, send, (int number, const void *bytes, size_t size, int flags), (number, bytes, size, flags))            \
    X(ssize_t, sendto,                                                                                                 \
      (int number, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t length),            \
      (number, bytes, size, flags, peer, length))                                                                      \
    X(ssize_t, sendmsg, (int number, const struct msghdr *message, int flags), (number, message, flags))

#define CCO_LIBC_CONNECTION_CALLS(X)                                                                                   \
    X(int, connect, (int number, __CONST_SOCKADDR_ARG peer, socklen_t length), (number, peer, length))                 \
    X(int, accept, (int number, __SOCKADDR_ARG peer, socklen_t *length), (number, peer, length))                       \
    X(int, accept4, (int number, __SOCKADDR_ARG peer, socklen_t *length, int flags), (number, peer, length, flags))    \
    X(int, close, (int number), (number))

#define CCO_LIBC_POLL_CALLS(X)                                                                                         \
    X(int, poll, (struct pollfd *wanted, nfds_t count, int milliseconds), (wanted, count, milliseconds))               \
    X(int, ppoll, (struct pollfd *wanted, nfds_t count, const struct timespec *limit, const sigset_t *mask),           \
      (wanted, count, limit, mask))                                                                                    \
    X(int, select, (int count, fd_set *reads, fd_set *writes, fd_set *urgent, struct timeval *limit),                  \
      (count, reads, writes, urgent, limit))                                                                           \
    X(int, pselect,                                                                                                    \
      (int count, fd_set *reads, fd_set *writes, fd_set *urgent, const struct timespec *limit, const sigset_t *mask),  \
      (count, reads, writes, urgent, limit, mask))                                                                     \
    X(int, epoll_wait, (int number, struct epoll_event *events, int most, int milliseconds),                           \
      (number, events, most, milliseconds))

#define CCO_LIBC_SLEEP_CALLS(X)                                                                                        \
    X(unsigned, sleep, (unsigned seconds), (seconds))                                                                  \
    X(int, usleep, (useconds_t microseconds), (microseconds))                                                          \
    X(int, nanosleep, (const struct timespec *length, struct timespec *left), (length, left))                          \
    X(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *length, struct timespec *left),        \
      (clock, flags, length, left))

#define CCO_LIBC_LOOKUP_CALLS(X)                                                                                       \
    X(int, getaddrinfo, (const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found),\
      (host, service, hints, found))

#define CCO_LIBC_OPTION_CALLS(X)                                                                                       \
    X(int, setsockopt, (int number, int level, int name, const void *value, socklen_t length),                         \
      (number, level, name, value, length))

/* Their one optional argument is passed on whether or not there was one, as the C library does to the kernel. */
#define CCO_LIBC_CONTROL_CALLS(X)                                                                                      \
    X(int, fcntl, (int number, int command, ...), (number, command, argument))                                         \
    X(int, fcntl64, (int number, int command, ...), (number, command, argument))                                       \
    X(int, ioctl, (int number, unsigned long command, ...), (number, command, argument))

#define CCO_LIBC_TAKE_CALLS(X)                                                                                         \
    X(int, pthread_mutex_lock, (pthread_mutex_t *lock), (lock))                                                        \
    X(int, pthread_mutex_trylock, (pthread_mutex_t *lock), (lock))                                                     \
    X(int, pthread_mutex_timedlock, (pthread_mutex_t *lock, const struct timespec *until), (lock, until))              \
    X(int, pthread_mutex_clocklock, (pthread_mutex_t *lock, clockid_t clock, const struct timespec *until),            \
      (lock, clock, until))                                                                                            \
    X(int, pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock))                                                    \
    X(int, pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock))                                                    \
    X(int, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), (lock))                                                 \
    X(int, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), (lock))                                                 \
    X(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, const struct timespec *until), (lock, until))          \
    X(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, const struct timespec *until), (lock, until))          \
    X(int, pthread_spin_lock, (pthread_spinlock_t *lock), (lock))                                                      \
    X(int, pthread_spin_trylock, (pthread_spinlock_t *lock), (lock))

#define CCO_LIBC_RELEASE_CALLS(X)                                                                                      \
    X(int, pthread_mutex_unlock, (pthread_mutex_t *lock), (lock))                                                      \
    X(int, pthread_rwlock_unlock, (pthread_rwlock_t *lock), (lock))                                                    \
    X(int, pthread_spin_unlock, (pthread_spinlock_t *lock), (lock))

#define CCO_LIBC_LOCK_CALLS(X)                                                                                         \
    CCO_LIBC_TAKE_CALLS(X) CCO_LIBC_RELEASE_CALLS(X)                                                                   \
    X(int, pthread_once, (pthread_once_t *once, void (*initialize)(void)), (once, initialize))

#define CCO_LIBC_DESCRIPTOR_CALLS(X) CCO_LIBC_TRANSFER_CALLS(X) CCO_LIBC_CONNECTION_CALLS(X) CCO_LIBC_POLL_CALLS(X)

#define CCO_LIBC_CALLS(X)                                                                                              \
    CCO_LIBC_DESCRIPTOR_CALLS(X) CCO_LIBC_SLEEP_CALLS(X) CCO_LIBC_LOOKUP_CALLS(X) CCO_LIBC_LOCK_CALLS(X)               \
    CCO_LIBC_OPTION_CALLS(X) CCO_LIBC_CONTROL_CALLS(X)
// clang-format on
