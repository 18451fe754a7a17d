/* A worker goes round: it collects what timers, descriptors and other threads have made ready, runs some of the ready
 * coroutines, and starts some of its backlog. Each step is bounded, so none of them can starve another.
 *
 * Any step may run user code, during which the monitor may hand the worker to another thread. So the loop is held anew
 * after each. */
#include "sched/pool.h"
#include "task/drive.h"

/* Starts in one round. Children that end at once then wake their parent once, not once each. More, and the ready wait
 * longer. Measured on the skynet workload. */
enum { STARTS = 16 };

void cco_worker_give(cco_worker *worker, cco_runnable *work) {
    cco_backlog_add(&worker->backlog, work);
    cco_loop_poke(&worker->loop);
}

/* The oldest that should run on this thread. It sends the older ones where they belong. */
static cco_runnable *choose_ready(cco_loop *loop) {
    cco_worker *worker = (cco_worker *)loop;
    cco_pool *pool = worker->pool;
    bool is_restless = pool->policy == CCO_POOL_RESTLESS;
    if (CCO_UNLIKELY(is_restless)) loop->driver = NULL;
    CCO_BUMP(loop->calls, 1);
    for (cco_waiter *waiter; (waiter = cco_queue_pop(&loop->ready));) {
        cco_thread *pin = cco_coroutine_of(waiter)->pinned_to;
        if (CCO_LIKELY(pin ? pin == cco_this_thread() : !is_restless)) return cco_runnable_of(waiter);
        if (pin) {
            cco_loop_post(cco_loops_of(pin)->bed, waiter);
        } else {
            bool is_last = worker + 1 >= pool->workers + CCO_LOAD(pool->running, acquire);
            cco_worker_give(is_last ? pool->workers : worker + 1, cco_runnable_of(waiter));
        }
    }
    return NULL;
}

/* A time slice is one tick of the coarse clock, which is cheap enough to read at every start. */
CCO_INLINE bool begins_slice(cco_worker *worker, int64_t coarse_now) {
    if (CCO_LIKELY(coarse_now == worker->slice)) return false;
    worker->slice = coarse_now;
    cco_backlog_end_slice(&worker->backlog);
    return true;
}

/* A coroutine that yields lets what it has launched start first. */
CCO_INLINE uint32_t starts_owed(cco_worker *worker) {
    uint32_t owed = worker->loop.was_yielded ? CCO_LOAD(worker->launches, relaxed) : 0;
    worker->loop.was_yielded = false;
    CCO_STORE(worker->launches, 0, relaxed);
    return owed;
}

/* For what has been taken from a backlog. False if it has gone to another worker instead. */
CCO_INLINE bool adopt(cco_worker *worker, cco_runnable *work) {
    if (!worker->loop.is_movable && cco_worker_deal(worker, work)) return false;
    work->waiter.loop = &worker->loop;
    CCO_BUMP(worker->loop.calls, 2); /* its launch and its start */
    return true;
}

/* A launch that is alone in the backlog, as a child that is awaited at once is, has no order to keep and needs no help.
 * While strays compute, what starts is for go_round to decide. And in a pinning pool no monitor ends a long round, so
 * the end of the time slice must. */
void cco_worker_supply(cco_loop *loop) {
    cco_worker *worker = (cco_worker *)loop;
    if (cco_backlog_size(&worker->backlog) != 1 || CCO_LOAD(worker->pool->computing, relaxed) > 0) return;
    if (!loop->is_movable && cco_coarse_clock() != cco_this_thread()->coarse_now) return;
    cco_runnable *launch = cco_backlog_take_lone_launch(&worker->backlog);
    if (launch && adopt(worker, launch)) cco_queue_push(&loop->ready, &launch->waiter);
    CCO_STORE(worker->launches, 0, relaxed);
}

/* Returns whether the thread still has the worker. */
static bool start_some(cco_worker *worker, cco_backlog *backlog, cco_thread *thread) {
    cco_loop *loop = &worker->loop;
    bool is_own = backlog == &worker->backlog;
    bool has_called_help = false;
    loop->driver = NULL; /* so that one which waits comes back here */
    begins_slice(worker, thread->coarse_now);
    for (uint32_t left = STARTS + starts_owed(worker); left > 0; left += starts_owed(worker) - 1) {
        cco_runnable *next = cco_backlog_take(backlog);
        if (!next) break;
        if (!adopt(worker, next)) continue;
        if (cco_worker_is_computing(worker) && !has_called_help && cco_backlog_size(&worker->backlog) > 0) {
            has_called_help = true;
            cco_backlog_age(&worker->backlog, cco_clock());
            cco_pool_wake_idle_worker(worker->pool);
        }
        CCO_STORE(worker->running_priority, is_own ? next->priority : CCO_PRIORITIES, relaxed);
        cco_run_ready(next, thread);
        if (!cco_loop_hold(loop, thread)) return false;
        bool has_more = is_own ? cco_backlog_size(backlog) > 0 : cco_worker_may_start_deferred(worker);
        if (!has_more || begins_slice(worker, cco_coarse_clock())) break;
    }
    CCO_STORE(worker->running_priority, CCO_PRIORITIES, relaxed);
    return true;
}

/* Returns whether the thread still has the worker. */
static bool go_round(cco_worker *worker, cco_thread *thread) {
    cco_loop *loop = &worker->loop;
    cco_pool *pool = worker->pool;
    cco_loop_collect(loop);
    if (!cco_loop_hold(loop, thread)) return false;
    if (loop->ready.first) cco_drive(loop, thread, CCO_TURNS, choose_ready);
    if (!cco_loop_hold(loop, thread)) return false;
    if (cco_backlog_size(&worker->backlog) > 0) {
        /* Computations that keep arriving would otherwise take the threads that blocked code needs. */
        if (CCO_UNLIKELY(CCO_LOAD(pool->computing, relaxed) >= pool->most_strays / 2)) {
            cco_backlog_move(&worker->backlog, &pool->deferred, UINT32_MAX);
        }
        if (!start_some(worker, &worker->backlog, thread)) return false;
    }
    return !cco_worker_may_start_deferred(worker) || start_some(worker, &pool->deferred, thread);
}

static bool has_work(cco_worker *worker) {
    return worker->loop.ready.first || cco_backlog_size(&worker->backlog) > 0 ||
           CCO_LOAD(worker->loop.has_news, relaxed) || cco_worker_may_start_deferred(worker);
}

static bool finds_work(cco_loop *loop) { return cco_worker_steal((cco_worker *)loop); }

/* Returns true when the thread has lost the worker, or false when the pool has ended. */
static bool serve(cco_worker *worker, cco_thread *thread) {
    cco_loop *loop = &worker->loop;
    while (cco_loop_hold(loop, thread)) {
        if (cco_worker_is_idle(worker)) {
            cco_pace_resume(worker);
            CCO_STORE(worker->is_idle, false, seq_cst); /* see sleep_while_idle in monitor.c */
            cco_monitor_rouse(worker->pool);
        }
        if (!go_round(worker, thread)) break;
        if (has_work(worker)) {
            cco_worker_even_out(worker);
            continue;
        }
        if (cco_pool_ends(worker->pool)) return false;
        cco_pace_pause(worker);
        CCO_STORE(worker->is_idle, true, release); /* see cco_pool_wake_across */
        if (!finds_work(loop) && !cco_loop_spin(loop, finds_work)) cco_loop_sleep(loop, CCO_NEVER);
    }
    return true;
}

/* They run as a stray's do, so each goes back to its worker at its first wait outside the pin. */
static void serve_pinned(cco_thread *thread) {
    while (CCO_LOAD(cco_tasks_of(thread)->pins, relaxed) > 0) {
        cco_loop_sleep(cco_loops_of(thread)->bed, CCO_NEVER);
        cco_loop_take_inbox(cco_loops_of(thread)->bed);
        for (cco_waiter *next; (next = cco_queue_pop(&cco_loops_of(thread)->bed->ready));) {
            cco_coroutine_resume(cco_coroutine_of(next));
        }
    }
}

/* A thread is not reused after its pool has ended, so that what the pool's owner did to it ends too. */
bool cco_worker_run(void *context) {
    cco_worker *worker = context;
    cco_pool *pool = worker->pool;
    cco_thread *thread = cco_this_thread();
    clockid_t cpu_clock = CLOCK_THREAD_CPUTIME_ID;
    pthread_getcpuclockid(pthread_self(), &cpu_clock);
    CCO_STORE(worker->cpu_clock, cpu_clock, relaxed);
    CCO_BUMP(worker->loop.calls, 1); /* so that the monitor does not compare this clock with the last thread's */
    CCO_STORE(worker->running_priority, CCO_PRIORITIES, relaxed);
    cco_outer_loop outer = cco_loop_enter(&worker->loop);
    bool is_stray = serve(worker, thread);
    if (is_stray) {
        cco_monitor_forget_stray(pool, thread);
        serve_pinned(thread);
        atomic_fetch_sub(&pool->strays, 1);
        pool->scheduler.kind->dismiss(&pool->scheduler, &worker->loop); /* see hand_off in monitor.c */
    }
    cco_loop_leave(outer);
    cco_pool_drop_reference(pool);
    return is_stray;
}
