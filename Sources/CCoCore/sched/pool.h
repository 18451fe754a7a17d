/* A pool has a fixed number of workers. A worker is a loop and a backlog, and one thread at a time drives it.
 *
 *   pool.c     creating and ending a pool, and where new work goes
 *   worker.c   a worker's round: collect, run the ready, start the backlog, sleep
 *   balance.c  when work moves to another worker
 *   monitor.c  the thread that wakes idle workers, and hands a stalled worker to another thread
 *
 * Work stays where it was launched or woken until it is seen to wait, so a launch or a wake on a worker tells no other
 * thread. Instead the monitor is awake whenever a worker is busy. */
#pragma once

#include "host/sched.h"
#include "loop/loop.h"
#include "sched/backlog.h"
#include "task/scheduler.h"

/* How often the monitor looks at a busy pool. Shorter, and the looks take more than a percent of a CPU. */
#define CCO_LOOK CCO_MILLISECOND
/* The same while a CPU is free for it, and it may soon have work for an idle worker. */
#define CCO_QUICK_LOOK (CCO_LOOK / 4)

typedef struct cco_pool cco_pool;

/* Whether a worker's coroutines compute or only talk, by the time between their calls; see balance.c. Its owner and the
 * monitor both write it, with no lock. A race costs one wrong verdict. */
typedef struct {
    _Atomic int64_t sample_began; /* moved forward by time that does not count, such as sleep */
    _Atomic uint32_t calls_before_sample;
    _Atomic bool is_computing;
} cco_pace;

/* What the monitor saw of a worker at its last look. A worker that makes no call between two looks is stalled. */
typedef struct {
    uint32_t calls;
    int64_t cpu_time;     /* of its thread */
    int64_t stalled_time; /* so far */
    int64_t stalled_cpu_time;
} cco_progress;

typedef struct {
    cco_loop loop; /* first */
    cco_pool *pool;

    /* These belong to the loop's owner. */
    int64_t slice;             /* the tick of the coarse clock in which it last started work */
    _Atomic uint32_t launches; /* since it last took from its backlog; a stray may add to it too */
    uint32_t next_peer;
    _Atomic uint8_t running_priority; /* of the backlog's entry that it is running, or CCO_PRIORITIES */

    _Alignas(CCO_CACHE_LINE) cco_backlog backlog;
    /* Coroutines and jobs. Both only grow, so the sums over all workers tell safely that none is left. */
    _Atomic uint64_t arrivals;
    _Atomic uint64_t departures;

    _Alignas(CCO_CACHE_LINE) _Atomic bool is_idle;
    _Atomic int64_t changed_at;  /* when `is_idle` did */
    _Atomic clockid_t cpu_clock; /* of the thread that drives it */
    cco_pace pace;

    _Alignas(CCO_CACHE_LINE) cco_progress progress; /* the monitor's */
} cco_worker;

typedef enum {
    CCO_POOL_PINNING, /* a started coroutine stays on its worker, and a worker on its thread */
    CCO_POOL_BALANCED,
    CCO_POOL_RESTLESS /* balanced, and it moves whatever it can whenever it can */
} cco_pool_policy;

struct cco_pool {
    cco_scheduler scheduler; /* first */
    cco_worker *workers;
    size_t size;
    cco_pool_policy policy;
    _Atomic size_t running;   /* the first this many workers have a thread */
    _Atomic bool is_released; /* by its owner */
    _Atomic bool has_ended;
    _Atomic bool monitor_sleeps;

    /* A stray is a thread that has lost its worker, and is still in the code that stalled it. */
    _Alignas(CCO_CACHE_LINE) cco_spin lock;
    bool has_monitor;   /* `lock` */
    size_t most_strays; /* constant */
    _Atomic uint32_t strays;
    _Atomic uint32_t computing;     /* `lock`; the strays that need a CPU */
    cco_thread **computing_threads; /* `lock` */
    cco_backlog deferred;           /* work that queued behind a computation; see monitor.c */
    _Atomic bool is_overdue;        /* some of that should start, although no CPU is free */
    int64_t overdue_at;             /* the monitor's */
    cco_loop monitor_bed;           /* the monitor only sleeps on it */

    _Alignas(CCO_CACHE_LINE) _Atomic uint32_t references; /* to its memory: its owner's, and each thread's */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that it declares */
#define CCO_EACH_WORKER(each, pool)                                                                                    \
    for (cco_worker *each = (pool)->workers, *end_of_workers = each + CCO_LOAD((pool)->running, acquire);              \
         each < end_of_workers; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether it is a pool of several threads. Only pools wake across loops. */
CCO_INLINE bool cco_is_parallel(cco_scheduler *scheduler) {
    return scheduler->kind->wake_across && ((cco_pool *)scheduler)->size > 1;
}

CCO_INLINE bool cco_worker_is_idle(cco_worker *worker) { return CCO_LOAD(worker->is_idle, relaxed); }

CCO_INLINE bool cco_worker_is_computing(cco_worker *worker) { return CCO_LOAD(worker->pace.is_computing, relaxed); }

/* In a pinning pool, the coroutines and jobs that it has. */
CCO_INLINE uint64_t cco_worker_load(cco_worker *worker) {
    uint64_t departures = CCO_LOAD(worker->departures, acquire);
    uint64_t arrivals = CCO_LOAD(worker->arrivals, relaxed);
    return arrivals > departures ? arrivals - departures : 0;
}

/* As many workers may start deferred work as the strays have left CPUs for. */
CCO_INLINE bool cco_worker_may_start_deferred(cco_worker *worker) {
    cco_pool *pool = worker->pool;
    if (CCO_LIKELY(cco_backlog_size(&pool->deferred) == 0)) return false;
    size_t index = (size_t)(worker - pool->workers);
    return index + CCO_LOAD(pool->computing, relaxed) < pool->size ||
           (index == 0 && CCO_LOAD(pool->is_overdue, relaxed));
}

/* ---- pool.c ---- */

/* Runs `main` on a thread of its own, which holds a reference. */
bool cco_pool_start_thread(cco_pool *pool, const char *name, bool (*main)(void *), void *argument);
void cco_pool_drop_reference(cco_pool *pool);
/* Whether it has been released and has no work left. Then its threads are told to end. */
bool cco_pool_ends(cco_pool *pool);

/* ---- worker.c ---- */

/* A thread's main function, for a worker that has none. */
bool cco_worker_run(void *context);
/* Adds to its backlog from any thread, and wakes it. */
void cco_worker_give(cco_worker *worker, cco_runnable *work);
/* Its loop's `supply`. */
void cco_worker_supply(cco_loop *loop);

/* ---- balance.c ---- */

/* Its owner calls these as it goes from idle to busy, and back. */
void cco_pace_resume(cco_worker *worker);
void cco_pace_pause(cco_worker *worker);
/* For the monitor, while the worker is busy. */
void cco_pace_observe(cco_worker *worker, int64_t now);

/* From any thread, so the answers may be stale. */
bool cco_worker_has_ready(cco_worker *worker);
bool cco_worker_needs_help(cco_worker *worker, int64_t now);
void cco_pool_wake_idle_worker(cco_pool *pool);

/* For a worker whose loop the caller holds. The first is for an idle one, and returns whether it found work. */
bool cco_worker_steal(cco_worker *thief);
void cco_worker_even_out(cco_worker *worker);
/* Returns whether it has given a coroutine that it was about to start to another worker. */
bool cco_worker_deal(cco_worker *worker, cco_runnable *work);

void cco_pool_wake_across(cco_coroutine *coroutine, cco_thread *thread);

/* ---- monitor.c ---- */

bool cco_monitor_run(void *context);
/* For a worker that has just cleared `is_idle`. */
void cco_monitor_rouse(cco_pool *pool);
/* For a stray that is back from the code that stalled it. */
void cco_monitor_forget_stray(cco_pool *pool, cco_thread *thread);
