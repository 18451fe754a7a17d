#include "injection.h"

#include <errno.h>
#include <limits.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

atomic_bool mappings_fail;
atomic_int threads_left = INT_MAX;
atomic_long missing_call = -1;
atomic_int refused_calls;
atomic_int barriers;

__typeof__(mmap) __real_mmap;
__typeof__(pthread_create) __real_pthread_create;
long __real_syscall(long number, ...);

void *__wrap_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    if (!mappings_fail) return __real_mmap(address, length, protection, flags, file, offset);
    errno = ENOMEM;
    return MAP_FAILED;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    if (threads_left <= 0) return EAGAIN;
    threads_left--;
    return __real_pthread_create(thread, attributes, start, argument);
}

/* Both ABIs pass variadic integers as they do fixed ones. */
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_membarrier && (int)a == MEMBARRIER_CMD_PRIVATE_EXPEDITED) barriers++;
    if (number != missing_call) return __real_syscall(number, a, b, c, d, e, f);
    refused_calls++;
    errno = ENOSYS;
    return -1;
}
