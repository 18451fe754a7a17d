/* A balanced pool's monitor. Swift code cannot be preempted safely, and need not be: a coroutine that computes or
 * blocks keeps its thread, and the monitor gives the rest of that worker to another. The kernel then shares the CPUs.
 *
 * It looks once a millisecond while any worker is busy, and otherwise sleeps until one rouses it. A worker whose long
 * computation has been left to a thread of its own is not busy. */
#include "loop/ownership.h"
#include "sched/backlog.h"

#include <poll.h>

/* A stall is noticed at the second look. Shorter, and the looks take more than a percent of a busy CPU. */
#define LOOK_INTERVAL CCO_MILLISECOND

/* How long a computation may keep work from starting. Otherwise a backlog of computations that take a few milliseconds
 * each would get a thread each, and gain nothing by it. */
enum { LOOKS_IN_A_SLICE = 10 };
/* Each look interrupts a computation, and an idle worker needs none. So even a stall that hurts nobody is ended. */
enum { LOOKS_AT_A_HARMLESS_STALL = 2 };

static bool has_events(cco_loop *loop, int64_t now) {
    if (CCO_LOAD(loop->timers.next_check, relaxed) <= now) return true;
    struct pollfd epoll = {.fd = CCO_LOAD(loop->epoll, acquire), .events = POLLIN};
    return epoll.fd >= 0 && CCO_LOAD(loop->descriptor_waits, relaxed) > 0 && poll(&epoll, 1, 0) > 0;
}

/* As opposed to blocked. It is taken to be computing until there are two readings to compare. */
static bool is_computing(cco_worker *worker) {
    struct timespec used = {0};
    clock_gettime(CCO_LOAD(worker->cpu_clock, relaxed), &used);
    int64_t earlier = worker->pulse.cpu_time;
    worker->pulse.cpu_time = used.tv_sec * CCO_SECOND + used.tv_nsec;
    return worker->pulse.cpu_time != earlier;
}

static void hand_to_another_thread(cco_worker *worker) {
    cco_thread *owner = cco_loop_seize(&worker->loop);
    if (owner) cco_loop_end_seizure(&worker->loop, cco_crew_replace(worker) ? NULL : owner);
}

static bool stall_hurts(cco_worker *worker, bool relief_is_coming, int64_t now) {
    uint32_t looks = worker->pulse.stalled_looks;
    if (has_events(&worker->loop, now)) return true;
    if (cco_worker_seems_to_have_ready(worker) && (!relief_is_coming || looks > 1)) return true;
    if (cco_backlog_size(worker) > 0) return looks >= LOOKS_IN_A_SLICE || !is_computing(worker);
    return looks >= LOOKS_AT_A_HARMLESS_STALL;
}

/* Returns whether the worker is busy, or has been since the last look. */
static bool look_at(cco_worker *worker, int64_t now, int64_t elapsed) {
    cco_loop *loop = &worker->loop;
    cco_pulse *pulse = &worker->pulse;
    uint32_t rounds = CCO_LOAD(loop->rounds, relaxed) - pulse->rounds;
    uint32_t calls = CCO_LOAD(loop->calls, relaxed) - pulse->calls;
    pulse->rounds += rounds;
    pulse->calls += calls;
    bool is_idle = CCO_LOAD(worker->is_idle, relaxed);
    pulse->stalled_looks = is_idle || rounds > 0 || calls > 0 ? 0 : pulse->stalled_looks + 1;
    if (is_idle) return calls > 0;

    /* A round of long turns would keep its timers and descriptors waiting. */
    if (rounds == 0) CCO_STORE(loop->turns, 0, relaxed);
    bool relief_is_coming = false;
    if (cco_is_laborious(calls, elapsed)) {
        CCO_STORE(worker->talkative_spells, 0, relaxed);
        relief_is_coming = cco_worker_seems_to_have_ready(worker) && cco_pool_ask_for_relief(worker->pool);
    }
    bool is_restless = worker->pool->policy == CCO_POOL_RESTLESS;
    if (is_restless || (pulse->stalled_looks > 0 && stall_hurts(worker, relief_is_coming, now))) {
        hand_to_another_thread(worker);
    }
    return true;
}

static bool all_are_idle(cco_pool *pool) {
    for (size_t i = 0; i < pool->size; i++) {
        if (!CCO_LOAD(pool->workers[i].is_idle, seq_cst)) return false;
    }
    return true;
}

static void sleep_until(cco_pool *pool, int64_t until) {
    cco_loop_sleep(&pool->monitor_bed, until);
    cco_loop_take_inbox(&pool->monitor_bed);
}

/* It stores `monitor_sleeps` and then loads each `is_idle`, while a worker does the reverse. All four are sequentially
 * consistent, so either the monitor sees the busy worker or the worker rouses it. */
static void sleep_while_idle(cco_pool *pool) {
    CCO_STORE(pool->monitor_sleeps, true, seq_cst);
    if (all_are_idle(pool) && !cco_pool_has_ended(pool)) sleep_until(pool, CCO_NEVER);
    CCO_STORE(pool->monitor_sleeps, false, seq_cst);
}

void cco_monitor_rouse(cco_pool *pool) {
    if (CCO_LOAD(pool->monitor_sleeps, seq_cst) && atomic_exchange(&pool->monitor_sleeps, false)) {
        cco_loop_poke(&pool->monitor_bed);
    }
}

void *cco_monitor_run(void *context) {
    cco_pool *pool = context;
    for (int64_t last_look = cco_clock(); !cco_pool_has_ended(pool);) {
        sleep_until(pool, last_look + LOOK_INTERVAL);
        int64_t now = cco_clock();
        if (now < last_look + LOOK_INTERVAL) continue;
        bool any_is_busy = false;
        CCO_EACH_WORKER (each, pool) any_is_busy |= look_at(each, now, now - last_look);
        if (!any_is_busy) sleep_while_idle(pool);
        last_look = cco_clock();
    }
    cco_pool_drop_thread(pool);
    return NULL;
}
