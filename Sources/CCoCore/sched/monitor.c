/* A pool's monitor looks at each busy worker about once a millisecond, and sleeps while none is busy. It wakes an idle
 * worker when there is work to steal. In a balanced pool it also keeps one coroutine from holding up the rest:
 *
 *   1. It asks a coroutine that computes to yield at its next call.
 *   2. Swift code that makes no call cannot be preempted, and need not be. It keeps its thread, which becomes a stray,
 *      and the worker is handed to another thread. The kernel then shares the CPUs.
 *   3. What queued behind a computation is probably more of the same, and would get a thread each. So it is deferred:
 *      it starts only as CPUs come free, or when it is overdue. Timers, ready coroutines and later launches go on. */
#include "loop/ownership.h"
#include "sched/pool.h"
#include "task/wait.h"

#include <poll.h>

/* The CPU time for which code may keep a worker when no timer or descriptor waits. Shorter, and computations of a few
 * milliseconds each pay for a change of threads. */
#define LONGEST_TURN (10 * CCO_MILLISECOND)
/* Deferred work is overdue one such turn after the CPUs have filled up. Each further computation makes that four times
 * as long, up to this. Computations that wait for each other by spinning need it to end. */
#define LONGEST_DEFERRAL CCO_SECOND

/* ---- Computations, and the work that is deferred behind them ---- */

static void wake_for_deferred(cco_pool *pool) {
    CCO_EACH_WORKER (each, pool) {
        if (cco_worker_is_idle(each) && cco_worker_may_start_deferred(each)) cco_loop_poke(&each->loop);
    }
}

static void note_computation(cco_worker *worker, cco_thread *thread, int64_t now) {
    cco_pool *pool = worker->pool;
    cco_spin_lock(&pool->lock);
    uint32_t count = CCO_LOAD(pool->computing, relaxed);
    pool->computing_threads[count++] = thread;
    CCO_STORE(pool->computing, count, relaxed);
    cco_spin_unlock(&pool->lock);

    int64_t delay = LONGEST_TURN;
    for (size_t i = pool->size; i < count && delay < LONGEST_DEFERRAL; i++) delay *= 4;
    pool->overdue_at = now + (delay < LONGEST_DEFERRAL ? delay : LONGEST_DEFERRAL);
    CCO_STORE(pool->is_overdue, false, relaxed);
    cco_priority_level priority = CCO_LOAD(worker->running_priority, relaxed);
    if (priority == CCO_PRIORITIES) return;
    CCO_EACH_WORKER (each, pool) {
        /* Another that is computing the same kind of work has probably stolen half of it. */
        bool is_alike = cco_worker_is_computing(each) && CCO_LOAD(each->running_priority, relaxed) == priority;
        if (each != worker && !is_alike) continue;
        cco_backlog_move_priority(&each->backlog, &pool->deferred, priority);
    }
}

void cco_monitor_forget_stray(cco_pool *pool, cco_thread *thread) {
    cco_spin_lock(&pool->lock);
    uint32_t count = CCO_LOAD(pool->computing, relaxed);
    for (uint32_t i = 0; i < count; i++) {
        if (pool->computing_threads[i] == thread) pool->computing_threads[i] = pool->computing_threads[--count];
    }
    CCO_STORE(pool->computing, count, relaxed);
    cco_spin_unlock(&pool->lock);
    wake_for_deferred(pool);
}

/* A stray that computed may have blocked since. Asking takes some microseconds, so each look asks about one. */
static void look_after_deferred(cco_pool *pool, int64_t now) {
    cco_spin_lock(&pool->lock);
    uint32_t count = CCO_LOAD(pool->computing, relaxed);
    cco_thread *stray = count > 0 ? pool->computing_threads[cco_random_below(cco_this_thread(), count)] : NULL;
    cco_spin_unlock(&pool->lock);
    if (stray && cco_thread_is_blocked(stray)) cco_monitor_forget_stray(pool, stray);
    CCO_STORE(pool->is_overdue, now >= pool->overdue_at, relaxed);
    wake_for_deferred(pool);
}

/* ---- Stalls ---- */

/* The stray learns that it has lost the worker only when the seizure ends, so it is counted before it can be back. */
static void hand_off(cco_worker *worker, bool is_computation, int64_t now) {
    cco_pool *pool = worker->pool;
    if (CCO_LOAD(pool->strays, relaxed) >= pool->most_strays) return;
    cco_thread *owner = cco_loop_seize(&worker->loop);
    if (!owner) return;
    if (is_computation) note_computation(worker, owner, now);
    if (cco_pool_start_thread(pool, "cokit-pool", cco_worker_run, worker)) {
        atomic_fetch_add(&pool->strays, 1);
        atomic_fetch_add(&worker->arrivals, 1); /* the pool must not end while the stray can still launch */
        worker->progress.stalled_time = worker->progress.stalled_cpu_time = 0;
        owner = NULL;
    } else {
        cco_monitor_forget_stray(pool, owner);
    }
    cco_loop_end_seizure(&worker->loop, owner);
}

static bool has_events(cco_loop *loop, int64_t now) {
    if (CCO_LOAD(loop->timers.next_check, relaxed) <= now) return true;
    struct pollfd epoll = {.fd = CCO_LOAD(loop->epoll, acquire), .events = POLLIN};
    return epoll.fd >= 0 && CCO_LOAD(loop->descriptor_waits, relaxed) > 0 && poll(&epoll, 1, 0) > 0;
}

/* Ready coroutines may be computations too, so they hurry it only while there are CPUs for more. */
static bool is_urgent(cco_worker *worker, int64_t now) {
    cco_pool *pool = worker->pool;
    return has_events(&worker->loop, now) ||
           (worker->progress.stalled_time >= CCO_LOOK && cco_worker_has_ready(worker) &&
            CCO_LOAD(pool->computing, relaxed) < pool->size);
}

/* A thread that has no CPU is left alone, since another would get none either. One that has pinned coroutines is given
 * longer: they gain nothing by a handoff, and each of their wakes then takes two threads. */
static void look_for_stall(cco_worker *worker, cco_thread *owner, int64_t now, int64_t elapsed) {
    cco_progress *progress = &worker->progress;
    int64_t cpu_time = cco_read_clock(CCO_LOAD(worker->cpu_clock, relaxed));
    int64_t used = cpu_time - progress->cpu_time;
    uint32_t calls = CCO_LOAD(worker->loop.calls, relaxed);
    if (calls != progress->calls) {
        *progress = (cco_progress){.calls = calls, .cpu_time = cpu_time};
        return;
    }
    progress->cpu_time = cpu_time;
    progress->stalled_time += elapsed;
    progress->stalled_cpu_time += used;
    if (CCO_LOAD(cco_tasks_of(owner)->pins, relaxed) > 0 && progress->stalled_time < LONGEST_TURN) return;
    if (used < elapsed / 2 && cco_thread_is_blocked(owner)) {
        if (progress->stalled_time >= CCO_LOOK) hand_off(worker, false, now);
    } else if (progress->stalled_cpu_time >= LONGEST_TURN ||
               (progress->stalled_cpu_time >= CCO_QUICK_LOOK / 2 && is_urgent(worker, now))) {
        hand_off(worker, true, now);
    }
}

static void look_at(cco_worker *worker, int64_t now, int64_t elapsed) {
    cco_pace_observe(worker, now);
    if (cco_worker_needs_help(worker, now)) cco_pool_wake_idle_worker(worker->pool);
    cco_thread *owner = CCO_LOAD(worker->loop.owner, acquire);
    if (!owner || !worker->loop.is_movable) return;
    CCO_STORE(worker->loop.turns, 0, relaxed); /* a round of long turns would keep its timers waiting */
    if (cco_worker_is_computing(worker)) cco_ask_to_yield(owner);
    if (worker->pool->policy == CCO_POOL_RESTLESS) {
        hand_off(worker, false, now);
    } else {
        look_for_stall(worker, owner, now, elapsed);
    }
}

/* ---- The thread ---- */

static void sleep_until(cco_pool *pool, int64_t until) {
    cco_loop_sleep(&pool->monitor_bed, until);
    cco_loop_take_inbox(&pool->monitor_bed);
}

/* It stores `monitor_sleeps` and then loads each `is_idle`, while a worker does the reverse. All four are sequentially
 * consistent, so either the monitor sees the busy worker or the worker rouses it. Returns whether it slept. */
static bool sleep_while_idle(cco_pool *pool) {
    CCO_STORE(pool->monitor_sleeps, true, seq_cst);
    size_t idle = 0;
    while (idle < pool->size && CCO_LOAD(pool->workers[idle].is_idle, seq_cst)) idle++;
    bool sleeps = idle == pool->size && cco_backlog_size(&pool->deferred) == 0 && !CCO_LOAD(pool->has_ended, relaxed);
    if (sleeps) sleep_until(pool, CCO_NEVER);
    CCO_STORE(pool->monitor_sleeps, false, seq_cst);
    return sleeps;
}

void cco_monitor_rouse(cco_pool *pool) {
    if (CCO_LOAD(pool->monitor_sleeps, seq_cst) && atomic_exchange(&pool->monitor_sleeps, false)) {
        cco_loop_poke(&pool->monitor_bed);
    }
}

/* Returns how long to wait for the next look, or 0 if every worker has been idle for a while. */
static int64_t look(cco_pool *pool, int64_t now, int64_t elapsed) {
    bool has_worked = false;
    bool has_idle = false;
    bool may_need_help = false;
    CCO_EACH_WORKER (each, pool) {
        bool is_idle = cco_worker_is_idle(each);
        has_idle |= is_idle;
        if (!is_idle) look_at(each, now, elapsed);
        if (is_idle && now - CCO_LOAD(each->changed_at, relaxed) >= CCO_LOOK) continue;
        has_worked = true;
        may_need_help |= cco_worker_is_computing(each);
    }
    if (cco_backlog_size(&pool->deferred) > 0) look_after_deferred(pool, now);
    if (!has_worked) return 0;
    return has_idle && may_need_help && CCO_LOAD(pool->computing, relaxed) == 0 ? CCO_QUICK_LOOK : CCO_LOOK;
}

bool cco_monitor_run(void *context) {
    cco_pool *pool = context;
    int64_t interval = CCO_QUICK_LOOK;
    for (int64_t last_look = cco_clock(); !CCO_LOAD(pool->has_ended, relaxed);) {
        sleep_until(pool, last_look + interval);
        int64_t now = cco_clock();
        if (now < last_look + interval) continue;
        interval = look(pool, now, now - last_look);
        if (interval == 0) {
            interval = sleep_while_idle(pool) ? CCO_QUICK_LOOK : CCO_LOOK;
        }
        last_look = cco_clock();
    }
    cco_pool_drop_reference(pool);
    return false;
}
