/* The kernel, for one loop that sleeps. Its clock stands still, and no sleep ends without a reason, since that would
 * hide a lost wake. */
#include "base/spin.h"
#include "loop/descriptors.h"
#include "stand_ins.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { EPOLL = 100, DOORBELL };

int model_descriptors;

/* The kernel's lock is its own, so that weakening the engine's spin lock does not weaken it too. */
static _Atomic bool is_locked;
static bool futex_has_sleeper;
static _Atomic uint32_t *slept_on;
static bool doorbell_has_rung;

static void lock(void) {
    check_declare_lock(&is_locked);
    if (atomic_exchange_explicit(&is_locked, true, memory_order_acquire)) check_retry();
}

static void unlock(void) { CCO_STORE(is_locked, false, release); }

static void await_and_clear(bool *flag, bool wanted) {
    check_pause();
    lock();
    if (*flag != wanted) check_retry();
    *flag = false;
    unlock();
}

static void use_descriptors(void) { assert(model_descriptors == 0); }

static void use_futex(_Atomic uint32_t *word, int operation, uint32_t expected) {
    lock();
    bool sleeps = operation == FUTEX_WAIT_PRIVATE && CCO_LOAD(*word, relaxed) == expected;
    if (sleeps) slept_on = word;
    if (word == slept_on) futex_has_sleeper = sleeps;
    unlock();
    if (operation == FUTEX_WAKE_PRIVATE) use_descriptors();
    if (sleeps) await_and_clear(&futex_has_sleeper, false);
}

long syscall(long sysno, ...) {
    va_list arguments;
    va_start(arguments, sysno);
    if (sysno == SYS_membarrier) {
        if (va_arg(arguments, int) == MEMBARRIER_CMD_PRIVATE_EXPEDITED) check_membarrier();
    } else {
        assert(sysno == SYS_futex);
        _Atomic uint32_t *word = va_arg(arguments, _Atomic uint32_t *);
        int operation = va_arg(arguments, int);
        use_futex(word, operation, va_arg(arguments, uint32_t));
    }
    va_end(arguments);
    return 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    *tp = (struct timespec){0};
    return 0;
}

int epoll_create1(int flags) {
    (void)flags;
    return EPOLL;
}

int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event) {
    assert(epfd == EPOLL && op == EPOLL_CTL_ADD && fd == DOORBELL && event);
    return 0;
}

/* A poll uses up a ring too. The loop ignores the doorbell's event, so none is reported. */
int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout) {
    assert(epfd == EPOLL && events && maxevents > 0);
    if (timeout != 0) {
        await_and_clear(&doorbell_has_rung, true);
    } else {
        lock();
        doorbell_has_rung = false;
        unlock();
    }
    return 0;
}

int eventfd(unsigned count, int flags) {
    (void)count, (void)flags;
    return DOORBELL;
}

int eventfd_write(int fd, eventfd_t value) {
    assert(fd == DOORBELL && value > 0);
    lock();
    doorbell_has_rung = true;
    unlock();
    use_descriptors();
    return 0;
}

int close(int fd) {
    assert(fd == EPOLL || fd == DOORBELL);
    model_descriptors = -1;
    return 0;
}

size_t cco_cpu_count(void) { return 1; }

/* The real one would bring in the table of descriptors, which is too large to save with every state. */
void cco_descriptor_deliver(const struct epoll_event *event, cco_loop *loop, cco_queue *claimed) {
    (void)event, (void)loop, (void)claimed;
    assert(!"no descriptor is watched");
}
