/* Swift's Mutex is a priority-inheriting futex, which the kernel lets only its owner unlock. Inlined code keeps the
 * address of its thread's id across a wait, so a coroutine that has moved locks under another thread's id, and traps.
 *
 * Every contended path goes through libc's `syscall`. This one answers those requests with a plain futex, which
 * belongs to nobody. The word keeps the kernel's format: 0, or an id, with FUTEX_WAITERS if the unlock must wake. */
#include "cco_futex.h"
#include "rebind.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>

enum { ARGUMENTS = 6, LAST_ERROR = 4095 };

static cco_futex_hook first_to_see;

void cco_futex_set_hook(cco_futex_hook hook) { first_to_see = hook; }

long cco_enter_kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    long result = x0;
#endif
    if (result >= 0 || result < -LAST_ERROR) return result;
    errno = (int)-result;
    return -1;
}

/* Others may still be asleep on the word, so it is taken with FUTEX_WAITERS set. */
static bool try_lock(_Atomic uint32_t *word) {
    static _Thread_local uint32_t id;
    if (!id) id = (uint32_t)cco_enter_kernel(SYS_gettid, 0, 0, 0, 0, 0, 0);
    return atomic_compare_exchange_strong(word, &(uint32_t){0}, id | FUTEX_WAITERS);
}

/* `deadline` is a timespec on the real-time clock, or 0. */
static long lock(_Atomic uint32_t *word, long deadline) {
    int earlier_errno = errno;
    while (!try_lock(word)) {
        uint32_t held = atomic_load(word);
        if (!held || !atomic_compare_exchange_strong(word, &held, held | FUTEX_WAITERS)) continue;
        long result = cco_enter_kernel(SYS_futex, (long)word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME,
                                       held | FUTEX_WAITERS, deadline, 0, FUTEX_BITSET_MATCH_ANY);
        if (result < 0 && errno != EAGAIN && errno != EINTR) return result;
    }
    errno = earlier_errno;
    return 0;
}

static long unlock(_Atomic uint32_t *word) {
    atomic_store(word, 0);
    cco_enter_kernel(SYS_futex, (long)word, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
    return 0;
}

/* It reads six arguments however many were passed, as libc's does. Protected, so that calls from the library that
 * holds it reach it even where libc comes first. */
__attribute__((no_sanitize("address"), visibility("protected"))) long syscall(long number, ...) {
    long given[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENTS; i++) given[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_futex) {
        long result;
        if (first_to_see && first_to_see(given, &result)) return result;
        _Atomic uint32_t *word = (_Atomic uint32_t *)given[0];
        switch ((int)given[1]) {
        case FUTEX_LOCK_PI_PRIVATE: return lock(word, given[3]);
        case FUTEX_UNLOCK_PI_PRIVATE: return unlock(word);
        case FUTEX_TRYLOCK_PI: /* Swift leaves the flag out of this one */
        case FUTEX_TRYLOCK_PI_PRIVATE: return try_lock(word) ? 0 : (errno = EAGAIN, -1);
        default: break;
        }
    }
    return cco_enter_kernel(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

/* A host that loads us by dlopen has libc ahead of us. Mutex's contended paths are all in this one library. */
__attribute__((constructor)) static void reach_mutex(void) {
    cco_rebind("/libswiftSynchronization.so", "syscall", (void *)syscall);
}
