/* In a fully static program our definitions take the C library's names, and nothing can be looked up. So descriptors
 * and sleeps go straight to the kernel, and locks go to glibc's functions under their internal names. */
#include "static_program.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <threads.h>

enum { KERNEL_MASK_SIZE = _NSIG / 8, THOUSAND = 1000, MILLION = 1000000 };

/* Like the functions that it stands in for, it is a point at which pthread_cancel acts. */
static long enter_kernel(long number, const long arguments[static 6]) {
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type); // NOLINT(cert-pos47-c): glibc's own way
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    pthread_setcanceltype(type, NULL);
    return result;
}

#define KERNEL(name, ...) enter_kernel(SYS_##name, (const long[6]){__VA_ARGS__})

static ssize_t raw_read(int number, void *bytes, size_t size) { return KERNEL(read, number, (long)bytes, (long)size); }

static ssize_t raw_readv(int number, const struct iovec *parts, int count) {
    return KERNEL(readv, number, (long)parts, count);
}

static ssize_t raw_recvfrom(int number, void *bytes, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length) {
    return KERNEL(recvfrom, number, (long)bytes, (long)size, flags, (long)peer.__sockaddr__, (long)length);
}

static ssize_t raw_recv(int number, void *bytes, size_t size, int flags) {
    return KERNEL(recvfrom, number, (long)bytes, (long)size, flags);
}

static ssize_t raw_recvmsg(int number, struct msghdr *message, int flags) {
    return KERNEL(recvmsg, number, (long)message, flags);
}

static ssize_t raw_write(int number, const void *bytes, size_t size) {
    return KERNEL(write, number, (long)bytes, (long)size);
}

static ssize_t raw_writev(int number, const struct iovec *parts, int count) {
    return KERNEL(writev, number, (long)parts, count);
}

static ssize_t raw_sendto(int number, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
                          socklen_t length) {
    return KERNEL(sendto, number, (long)bytes, (long)size, flags, (long)peer.__sockaddr__, length);
}

static ssize_t raw_send(int number, const void *bytes, size_t size, int flags) {
    return KERNEL(sendto, number, (long)bytes, (long)size, flags);
}

static ssize_t raw_sendmsg(int number, const struct msghdr *message, int flags) {
    return KERNEL(sendmsg, number, (long)message, flags);
}

static int raw_connect(int number, __CONST_SOCKADDR_ARG peer, socklen_t length) {
    return (int)KERNEL(connect, number, (long)peer.__sockaddr__, length);
}

static int raw_accept4(int number, __SOCKADDR_ARG peer, socklen_t *length, int flags) {
    return (int)KERNEL(accept4, number, (long)peer.__sockaddr__, (long)length, flags);
}

static int raw_accept(int number, __SOCKADDR_ARG peer, socklen_t *length) {
    return raw_accept4(number, peer, length, 0);
}

static int raw_close(int number) { return (int)KERNEL(close, number); }

/* The kernel writes the time that is left into the limit, hence the copies here and in pselect. */
static int raw_ppoll(struct pollfd *wanted, nfds_t count, const struct timespec *limit, const sigset_t *mask) {
    struct timespec left = limit ? *limit : (struct timespec){0};
    return (int)KERNEL(ppoll, (long)wanted, (long)count, limit ? (long)&left : 0, (long)mask, KERNEL_MASK_SIZE);
}

static int raw_poll(struct pollfd *wanted, nfds_t count, int milliseconds) {
    struct timespec limit = {milliseconds / THOUSAND, (long)(milliseconds % THOUSAND) * MILLION};
    return raw_ppoll(wanted, count, milliseconds < 0 ? NULL : &limit, NULL);
}

static int raw_pselect(int count, fd_set *reads, fd_set *writes, fd_set *urgent, const struct timespec *limit,
                       const sigset_t *mask) {
    struct timespec left = limit ? *limit : (struct timespec){0};
    long sized_mask[] = {(long)mask, KERNEL_MASK_SIZE};
    return (int)KERNEL(pselect6, count, (long)reads, (long)writes, (long)urgent, limit ? (long)&left : 0,
                       (long)sized_mask);
}

static int raw_select(int count, fd_set *reads, fd_set *writes, fd_set *urgent, struct timeval *limit) {
    struct timespec left = {0};
    if (limit) left = (struct timespec){limit->tv_sec + limit->tv_usec / MILLION, limit->tv_usec % MILLION * THOUSAND};
    int ready = (int)KERNEL(pselect6, count, (long)reads, (long)writes, (long)urgent, limit ? (long)&left : 0);
    if (limit) *limit = (struct timeval){left.tv_sec, left.tv_nsec / THOUSAND};
    return ready;
}

static int raw_epoll_wait(int number, struct epoll_event *events, int most, int milliseconds) {
    return (int)KERNEL(epoll_pwait, number, (long)events, most, milliseconds);
}

static int raw_clock_nanosleep(clockid_t clock, int flags, const struct timespec *length, struct timespec *left) {
    int earlier_errno = errno;
    int failure = KERNEL(clock_nanosleep, clock, flags, (long)length, (long)left) == 0 ? 0 : errno;
    errno = earlier_errno;
    return failure;
}

static int raw_nanosleep(const struct timespec *length, struct timespec *left) {
    return (int)KERNEL(nanosleep, (long)length, (long)left);
}

static int raw_usleep(useconds_t microseconds) {
    return raw_nanosleep(&(struct timespec){microseconds / MILLION, (long)(microseconds % MILLION) * THOUSAND}, NULL);
}

static unsigned raw_sleep(unsigned seconds) {
    struct timespec left = {seconds, 0};
    return raw_nanosleep(&left, &left) == 0 ? 0 : (unsigned)left.tv_sec;
}

static int raw_setsockopt(int number, int level, int name, const void *value, socklen_t length) {
    return (int)syscall(SYS_setsockopt, number, level, name, value, length);
}

static int raw_ioctl(int number, unsigned long command, ...) {
    CCO_LIBC_TAKE_ARGUMENT();
    return (int)syscall(SYS_ioctl, number, command, argument);
}

/* F_GETOWN gives a process group as a negative number, which would pass for an error. */
static int raw_fcntl(int number, int command, ...) {
    CCO_LIBC_TAKE_ARGUMENT();
    if (command == F_SETLKW || command == F_OFD_SETLKW) return (int)KERNEL(fcntl, number, command, (long)argument);
    if (command != F_GETOWN) return (int)syscall(SYS_fcntl, number, command, argument);
    struct f_owner_ex owner;
    if (syscall(SYS_fcntl, number, F_GETOWN_EX, &owner) != 0) return -1;
    return owner.type == F_OWNER_PGRP ? -owner.pid : owner.pid;
}

/* Weak, since the shared C library does not have these names. */
#define INTERNAL(name) __typeof__(name) internal_##name __asm__("___" #name) __attribute__((weak))
INTERNAL(pthread_mutex_lock);
INTERNAL(pthread_mutex_trylock);
INTERNAL(pthread_mutex_timedlock);
INTERNAL(pthread_mutex_clocklock);
INTERNAL(pthread_mutex_unlock);
INTERNAL(pthread_rwlock_rdlock);
INTERNAL(pthread_rwlock_wrlock);
INTERNAL(pthread_rwlock_unlock);
INTERNAL(pthread_once);

/* A weak name takes nothing out of an archive. These public functions bring in the files that define the names above,
 * and the last one brings in the real getaddrinfo. glibc's locales already use its read-write locks. */
__attribute__((used)) static void *const linked_in[] = {(void *)mtx_lock,   (void *)mtx_trylock, (void *)mtx_timedlock,
                                                        (void *)mtx_unlock, (void *)call_once,   (void *)freeaddrinfo};

static int timed_rdlock(pthread_rwlock_t *lock, const struct timespec *until) {
    return pthread_rwlock_clockrdlock(lock, CLOCK_REALTIME, until);
}

static int timed_wrlock(pthread_rwlock_t *lock, const struct timespec *until) {
    return pthread_rwlock_clockwrlock(lock, CLOCK_REALTIME, until);
}

static int as_try(int failure) { return failure == ETIMEDOUT || failure == EDEADLK ? EBUSY : failure; }
static int try_rdlock(pthread_rwlock_t *lock) { return as_try(timed_rdlock(lock, &(struct timespec){0})); }
static int try_wrlock(pthread_rwlock_t *lock) { return as_try(timed_wrlock(lock, &(struct timespec){0})); }

/* Whether a free spin lock holds 0 or 1 depends on the processor. */
static int free_spin_value(void) {
    pthread_spinlock_t fresh;
    pthread_spin_init(&fresh, PTHREAD_PROCESS_PRIVATE);
    return fresh;
}

static int spin_trylock(pthread_spinlock_t *lock) {
    int free = free_spin_value();
    return __atomic_exchange_n(lock, !free, __ATOMIC_ACQUIRE) == free ? 0 : EBUSY;
}

static int spin_lock(pthread_spinlock_t *lock) {
    while (spin_trylock(lock) != 0) continue;
    return 0;
}

static int spin_unlock(pthread_spinlock_t *lock) {
    __atomic_store_n(lock, free_spin_value(), __ATOMIC_RELEASE);
    return 0;
}

#define RAW(result, name, parameters, arguments) .name = raw_##name,

const cco_libc_calls cco_libc_in_static_program = {.pthread_mutex_lock = internal_pthread_mutex_lock,
                                                   .pthread_mutex_trylock = internal_pthread_mutex_trylock,
                                                   .pthread_mutex_timedlock = internal_pthread_mutex_timedlock,
                                                   .pthread_mutex_clocklock = internal_pthread_mutex_clocklock,
                                                   .pthread_mutex_unlock = internal_pthread_mutex_unlock,
                                                   .pthread_rwlock_rdlock = internal_pthread_rwlock_rdlock,
                                                   .pthread_rwlock_wrlock = internal_pthread_rwlock_wrlock,
                                                   .pthread_rwlock_tryrdlock = try_rdlock,
                                                   .pthread_rwlock_trywrlock = try_wrlock,
                                                   .pthread_rwlock_timedrdlock = timed_rdlock,
                                                   .pthread_rwlock_timedwrlock = timed_wrlock,
                                                   .pthread_rwlock_unlock = internal_pthread_rwlock_unlock,
                                                   .pthread_spin_lock = spin_lock,
                                                   .pthread_spin_trylock = spin_trylock,
                                                   .pthread_spin_unlock = spin_unlock,
                                                   .pthread_once = internal_pthread_once,
                                                   .setsockopt = raw_setsockopt,
                                                   .ioctl = raw_ioctl,
                                                   .fcntl = raw_fcntl,
                                                   .fcntl64 = raw_fcntl,
                                                   CCO_LIBC_DESCRIPTOR_CALLS(RAW) CCO_LIBC_SLEEP_CALLS(RAW)};
