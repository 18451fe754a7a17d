/* Going to sleep and posting both happen under the loop's lock, so no wake is lost: either the sleeper sees the news,
 * or the poster sees how it sleeps and rings. A loop sleeps on a futex until someone waits for a descriptor, so that
 * a program with none left can still run coroutines and timers. */
#include "loop/loop.h"
#include "base/system.h"
#include "loop/descriptors.h"
#include "loop/ownership.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { AWAKE, ON_FUTEX, ON_EPOLL };
enum { EVENT_BATCH = 128 };

/* Events that belong to no descriptor record: no descriptor has a negative number. */
#define DOORBELL UINT64_MAX
#define MAIN_QUEUE (UINT64_MAX - 1)

/* How often a busy loop looks at its descriptors, which takes a system call. Guessed. */
#define POLL_INTERVAL (200 * CCO_MICROSECOND)

/* About what sleeping and being woken cost together, so that spinning at most doubles the price of a wait. */
#define SPIN_TIME (30 * CCO_MICROSECOND)
/* Each spin in a row that fails doubles the sleeps before the next, this many times. */
enum { MOST_FAILED_SPINS = 8 };

void cco_loop_post(cco_loop *loop, cco_waiter *waiter) {
    cco_spin_lock(&loop->lock);
    if (waiter) cco_queue_push(&loop->inbox, waiter);
    CCO_STORE(loop->has_news, true, relaxed);
    uint32_t asleep = CCO_LOAD(loop->asleep, relaxed);
    if (asleep != AWAKE) {
        CCO_STORE(loop->asleep, AWAKE, relaxed);
        atomic_fetch_add(&loop->ringing, 1);
    }
    cco_spin_unlock(&loop->lock);
    if (asleep == AWAKE) return;
    if (asleep == ON_EPOLL) {
        eventfd_write(loop->doorbell, 1);
    } else {
        syscall(SYS_futex, &loop->asleep, FUTEX_WAKE_PRIVATE, 1);
    }
    atomic_fetch_sub(&loop->ringing, 1);
}

void cco_loop_take_inbox(cco_loop *loop) {
    cco_spin_lock(&loop->lock);
    cco_queue_append(&loop->ready, &loop->inbox);
    CCO_STORE(loop->has_news, false, relaxed);
    cco_spin_unlock(&loop->lock);
}

/* An interrupted wait counts as an early return. */
static int wait_for_events(int epoll, struct epoll_event *events, int64_t timeout) {
    static _Atomic bool lacks_pwait2; /* before Linux 5.11, or behind a filter */
    if (timeout == 0 || timeout == CCO_NEVER) return epoll_wait(epoll, events, EVENT_BATCH, timeout ? -1 : 0);
    if (!CCO_LOAD(lacks_pwait2, relaxed)) {
        struct timespec limit = cco_timespec(timeout);
        int count = (int)syscall(SYS_epoll_pwait2, epoll, events, EVENT_BATCH, &limit, NULL, 0);
        if (count >= 0 || errno == EINTR) return count;
        CCO_STORE(lacks_pwait2, true, relaxed);
    }
    int64_t milliseconds = timeout / CCO_MILLISECOND + 1;
    return epoll_wait(epoll, events, EVENT_BATCH, milliseconds < INT32_MAX ? (int)milliseconds : INT32_MAX);
}

static void deliver(cco_loop *loop, const struct epoll_event *events, int count) {
    cco_queue claimed = {0};
    for (int i = 0; i < count; i++) {
        if (events[i].data.u64 == MAIN_QUEUE) {
            loop->main_queue_has_work = true;
        } else if (events[i].data.u64 != DOORBELL) {
            cco_descriptor_deliver(&events[i], loop, &claimed);
        }
    }
    CCO_STORE(loop->next_poll, cco_clock() + POLL_INTERVAL, relaxed);
    cco_wake_all(&claimed);
}

static bool watch_edges(int epoll, int descriptor, uint64_t tag) {
    return epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = tag}}) == 0;
}

void cco_loop_init(cco_loop *loop) {
    static _Atomic uint64_t last_serial;
    memset(loop, 0, sizeof *loop);
    loop->serial = atomic_fetch_add(&last_serial, 1) + 1;
    atomic_init(&loop->epoll, -1);
    atomic_init(&loop->timers.next_check, CCO_NEVER);
}

void cco_loop_destroy(cco_loop *loop) {
    cco_spin_lock(&loop->lock); /* the last poster may not have unlocked yet */
    cco_spin_unlock(&loop->lock);
    for (unsigned attempt = 0; CCO_LOAD(loop->ringing, acquire); attempt++) cco_back_off(attempt);
    cco_timers_abandon(&loop->timers);
    if (CCO_LOAD(loop->epoll, relaxed) < 0) return;
    close(CCO_LOAD(loop->epoll, relaxed));
    close(loop->doorbell);
}

cco_outer_loop cco_loop_enter(cco_loop *loop) {
    cco_thread *thread = cco_this_thread();
    cco_outer_loop outer = {thread->loop, cco_loops_of(thread)->callbacks};
    thread->loop = loop;
    cco_loops_of(thread)->callbacks = (cco_callbacks){0};
    cco_loop_take_ownership(loop, thread);
    return outer;
}

void cco_loop_leave(cco_outer_loop outer) {
    cco_thread *thread = cco_this_thread();
    thread->loop = outer.loop;
    cco_loops_of(thread)->callbacks = outer.callbacks;
    cco_loop_let_go(thread);
}

void cco_loop_poke(cco_loop *loop) { cco_loop_post(loop, NULL); }

cco_status cco_loop_open_epoll(cco_loop *loop) {
    if (CCO_LIKELY(CCO_LOAD(loop->epoll, acquire) >= 0)) return CCO_OK;
    cco_spin_lock(&loop->lock);
    if (CCO_LOAD(loop->epoll, relaxed) < 0) {
        int epoll = epoll_create1(EPOLL_CLOEXEC);
        loop->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (epoll >= 0 && loop->doorbell >= 0 && watch_edges(epoll, loop->doorbell, DOORBELL)) {
            CCO_STORE(loop->epoll, epoll, release);
        } else {
            if (epoll >= 0) close(epoll);
            if (loop->doorbell >= 0) close(loop->doorbell);
        }
    }
    cco_spin_unlock(&loop->lock);
    if (CCO_LOAD(loop->epoll, acquire) < 0) {
        return cco_refuse(CCO_OUT_OF_RESOURCES, "no descriptor is left for the event loop; see ulimit -n");
    }
    cco_loop_poke(loop); /* off its futex */
    return CCO_OK;
}

cco_status cco_loop_watch_main_queue(cco_loop *loop, int descriptor) {
    cco_status status = cco_loop_open_epoll(loop);
    if (status != CCO_OK) return status;
    loop->main_queue_has_work = true;
    if (watch_edges(CCO_LOAD(loop->epoll, relaxed), descriptor, MAIN_QUEUE)) return CCO_OK;
    return cco_refuse(CCO_OUT_OF_RESOURCES, "epoll cannot watch the main queue");
}

void cco_loop_fire_timers(cco_loop *loop) {
    int64_t next_check = CCO_LOAD(loop->timers.next_check, relaxed);
    if (next_check == CCO_NEVER) return;
    int64_t now = cco_loop_now(loop);
    if (now >= next_check) cco_timers_fire(&loop->timers, now);
}

void cco_loop_poll(cco_loop *loop) {
    struct epoll_event events[EVENT_BATCH];
    deliver(loop, events, wait_for_events(CCO_LOAD(loop->epoll, relaxed), events, 0));
}

void cco_loop_collect(cco_loop *loop) {
    cco_this_thread()->coarse_now = cco_coarse_clock();
    CCO_BUMP(loop->rounds, 1);
    if (CCO_LOAD(loop->has_news, relaxed)) cco_loop_take_inbox(loop);
    cco_loop_fire_timers(loop);
    if (CCO_LOAD(loop->epoll, acquire) >= 0 && cco_clock() >= CCO_LOAD(loop->next_poll, relaxed)) cco_loop_poll(loop);
}

/* It looks for work only now and then, since that slows the threads that it looks at. */
static bool spin(cco_loop *loop, bool (*finds_work)(cco_loop *loop)) {
    for (int64_t start = cco_clock(), now = start, looked_at = start; now - start < SPIN_TIME; now = cco_clock()) {
        if (CCO_LOAD(loop->has_news, relaxed)) return true;
        cco_cpu_relax();
        if (!finds_work || now - looked_at < SPIN_TIME / 8) continue;
        if (finds_work(loop)) return true;
        looked_at = now;
    }
    return false;
}

/* A spin fails when the thread that it waits for is not running, and may itself be keeping that thread from a CPU. So
 * after failures it is tried only rarely. A server never spins: its next event takes far longer to come. */
bool cco_loop_spin(cco_loop *loop, bool (*finds_work)(cco_loop *loop)) {
    if (!loop->was_rung || CCO_LOAD(loop->descriptor_waits, relaxed) > 0 || cco_cpu_count() == 1) return false;
    if (CCO_LOAD(loop->has_news, relaxed)) return true;
    if (loop->spins_to_skip > 0) {
        loop->spins_to_skip--;
        return false;
    }
    if (spin(loop, finds_work)) {
        loop->failed_spins = 0;
        return true;
    }
    loop->spins_to_skip = (1 << loop->failed_spins) - 1;
    if (loop->failed_spins < MOST_FAILED_SPINS) loop->failed_spins++;
    return false;
}

void cco_loop_sleep(cco_loop *loop, int64_t until) {
    /* A job may drive a loop of its own, and its hold must not keep the job's worker from being seized. */
    if (!loop->is_movable) cco_loop_let_go(cco_this_thread());
    cco_spin_lock(&loop->lock);
    int epoll = CCO_LOAD(loop->epoll, relaxed);
    bool has_news = CCO_LOAD(loop->has_news, relaxed);
    if (!has_news) CCO_STORE(loop->asleep, epoll >= 0 ? ON_EPOLL : ON_FUTEX, relaxed);
    cco_spin_unlock(&loop->lock);
    if (has_news) return;

    int64_t next_check = loop->is_simulated ? CCO_NEVER : CCO_LOAD(loop->timers.next_check, relaxed);
    if (next_check < until) until = next_check;
    int64_t start = cco_clock();
    int64_t timeout = until == CCO_NEVER ? CCO_NEVER : (until > start ? until - start : 0);
    struct epoll_event events[EVENT_BATCH];
    int count = 0;
    if (epoll >= 0) {
        count = wait_for_events(epoll, events, timeout);
    } else if (timeout > 0) {
        struct timespec limit = cco_timespec(timeout);
        syscall(SYS_futex, &loop->asleep, FUTEX_WAIT_PRIVATE, ON_FUTEX, timeout == CCO_NEVER ? NULL : &limit);
    }

    cco_spin_lock(&loop->lock);
    loop->was_rung = CCO_LOAD(loop->asleep, relaxed) == AWAKE;
    CCO_STORE(loop->asleep, AWAKE, relaxed);
    cco_spin_unlock(&loop->lock);
    cco_this_thread()->coarse_now = cco_coarse_clock(); /* what its descriptors wake runs before the next round */
    if (epoll >= 0) deliver(loop, events, count);
}
