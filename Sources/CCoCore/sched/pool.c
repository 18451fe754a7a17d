#include "sched/pool.h"
#include "base/system.h"
#include "loop/ownership.h"
#include "sched/threads.h"
#include "task/pin.h"

void cco_pool_drop_reference(cco_pool *pool) {
    if (atomic_fetch_sub(&pool->references, 1) != 1) return;
    for (size_t i = 0; i < pool->size; i++) cco_loop_destroy(&pool->workers[i].loop);
    cco_loop_destroy(&pool->monitor_bed);
    free(pool->computing_threads);
    free(pool->workers);
    free(pool);
}

/* Departures are read first. If the arrivals are then no more, there was a moment with nobody left to launch. */
bool cco_pool_ends(cco_pool *pool) {
    if (CCO_LIKELY(!CCO_LOAD(pool->is_released, seq_cst))) return false;
    uint64_t left = 0;
    for (size_t i = 0; i < pool->size; i++) left -= CCO_LOAD(pool->workers[i].departures, seq_cst);
    for (size_t i = 0; i < pool->size; i++) left += CCO_LOAD(pool->workers[i].arrivals, seq_cst);
    if (left > 0) return CCO_LOAD(pool->has_ended, relaxed);
    if (atomic_exchange(&pool->has_ended, true)) return true;
    for (size_t i = 0; i < pool->size; i++) cco_loop_poke(&pool->workers[i].loop);
    cco_loop_poke(&pool->monitor_bed);
    return true;
}

bool cco_pool_start_thread(cco_pool *pool, const char *name, bool (*main)(void *), void *argument) {
    atomic_fetch_add(&pool->references, 1);
    if (cco_threads_run(name, main, argument) == CCO_OK) return true;
    atomic_fetch_sub(&pool->references, 1);
    return false;
}

/* If some workers cannot start, the pool works with fewer and tries again next time. */
CCO_RARE static cco_status start(cco_pool *pool) {
    cco_spin_lock(&pool->lock);
    bool needs_monitor = pool->policy != CCO_POOL_PINNING || pool->size > 1;
    if (needs_monitor && !pool->has_monitor) {
        pool->has_monitor = cco_pool_start_thread(pool, "cokit-monitor", cco_monitor_run, pool);
    }
    size_t running = CCO_LOAD(pool->running, relaxed);
    while (pool->has_monitor == needs_monitor && running < pool->size &&
           cco_pool_start_thread(pool, "cokit-pool", cco_worker_run, &pool->workers[running])) {
        CCO_STORE(pool->running, ++running, release);
    }
    cco_spin_unlock(&pool->lock);
    if (running == 0) return CCO_OUT_OF_RESOURCES;
    cco_take_reason();
    return CCO_OK;
}

/* Threads start with the first coroutine. */
static cco_status admit(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    return CCO_LIKELY(CCO_LOAD(pool->running, acquire) == pool->size) ? CCO_OK : start(pool);
}

/* The worker that the calling thread is driving, or was until it lost it. NULL outside the pool. */
CCO_INLINE cco_worker *worker_at_hand(cco_scheduler *scheduler, cco_thread *thread) {
    return thread->loop && thread->loop->scheduler == scheduler ? (cco_worker *)thread->loop : NULL;
}

/* Work goes where it can run soonest, except that a coroutine which can never move goes where there are fewest. */
CCO_NOINLINE static void submit_from_outside(cco_pool *pool, cco_runnable *work) {
    bool stays = pool->policy == CCO_POOL_PINNING && !work->is_job;
    cco_worker *best = pool->workers;
    uint64_t least = UINT64_MAX;
    CCO_EACH_WORKER (each, pool) {
        uint64_t load = stays ? cco_worker_load(each) : cco_backlog_size(&each->backlog) + !cco_worker_is_idle(each);
        if (load >= least) continue;
        best = each;
        least = load;
    }
    atomic_fetch_add(&pool->references, 1); /* the work may end, and release the pool, before this returns */
    atomic_fetch_add(&best->arrivals, 1);
    cco_worker_give(best, work);
    cco_pool_drop_reference(pool);
}

CCO_INLINE void submit_here(cco_worker *worker, cco_runnable *work, bool is_nested, cco_thread *thread) {
    atomic_fetch_add(&worker->arrivals, 1);
    (is_nested ? cco_backlog_nest : cco_backlog_add)(&worker->backlog, work);
    if (CCO_UNLIKELY(!cco_loop_is_driven_by(&worker->loop, thread))) cco_loop_poke(&worker->loop);
}

static void submit(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    cco_thread *thread = cco_this_thread();
    cco_worker *worker = worker_at_hand(scheduler, thread);
    coroutine->ready.priority = CCO_PRIORITY_DEFAULT;
    if (CCO_UNLIKELY(!worker)) {
        submit_from_outside((cco_pool *)scheduler, &coroutine->ready);
    } else if (at_once) {
        coroutine->ready.waiter.loop = &worker->loop;
        atomic_fetch_add(&worker->arrivals, 1);
    } else {
        cco_coroutine *launcher = thread->fiber->coroutine;
        CCO_BUMP(worker->launches, 1);
        submit_here(worker, &coroutine->ready, launcher && !launcher->waits_on, thread);
    }
}

static void submit_job(cco_scheduler *scheduler, cco_job *job) {
    cco_thread *thread = cco_this_thread();
    cco_worker *worker = worker_at_hand(scheduler, thread);
    if (worker) {
        submit_here(worker, &job->ready, false, thread);
    } else {
        submit_from_outside((cco_pool *)scheduler, &job->ready);
    }
}

/* A job ends on the thread that ran it. A stray's worker may be asleep, and must notice if the pool can end. */
static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    cco_thread *thread = cco_this_thread();
    cco_worker *worker = loop ? (cco_worker *)loop : worker_at_hand(scheduler, thread);
    atomic_fetch_add(&worker->departures, 1);
    if (CCO_UNLIKELY(!cco_loop_is_driven_by(&worker->loop, thread))) cco_loop_poke(&worker->loop);
}

static cco_scheduler *create(size_t size, cco_pool_policy policy) {
    static const cco_scheduler_kind kind = {admit, submit, dismiss, submit_job, cco_pool_wake_across};
    if (size == 0) size = cco_cpu_count();
    cco_pool *pool = cco_allocate_zeroed(sizeof *pool, CCO_CACHE_LINE);
    pool->scheduler = (cco_scheduler){&kind, pool};
    pool->workers = cco_allocate_zeroed(size * sizeof(cco_worker), CCO_CACHE_LINE);
    pool->size = size;
    pool->policy = policy;
    pool->most_strays = 4 * size > CCO_MOST_EXTRA_THREADS ? 4 * size : CCO_MOST_EXTRA_THREADS;
    pool->computing_threads = cco_checked(calloc(pool->most_strays, sizeof(cco_thread *)));
    cco_loop_init(&pool->monitor_bed);
    atomic_init(&pool->references, 1);
    for (cco_worker *worker = pool->workers; worker < pool->workers + size; worker++) {
        cco_loop_init(&worker->loop);
        worker->loop.scheduler = &pool->scheduler;
        worker->loop.supply = cco_worker_supply;
        worker->loop.is_movable = policy != CCO_POOL_PINNING;
        worker->pool = pool;
        atomic_init(&worker->is_idle, true); /* so that it rouses the monitor when it starts */
    }
    return &pool->scheduler;
}

cco_scheduler *cco_pool_create(size_t threads) { return create(threads, CCO_POOL_PINNING); }

cco_scheduler *cco_pool_create_balanced(size_t threads) { return create(threads, CCO_POOL_BALANCED); }

cco_scheduler *cco_pool_create_restless(size_t threads) { return create(threads, CCO_POOL_RESTLESS); }

/* The flag's store and a worker's last departure are both sequentially consistent, so one sees the other. */
void cco_pool_release(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    CCO_STORE(pool->is_released, true, seq_cst);
    cco_pool_ends(pool);
    cco_pool_drop_reference(pool);
}

static cco_scheduler *shared_pool;

static void create_shared_pool(void) { shared_pool = cco_pool_create_balanced(0); }

cco_scheduler *cco_pool_shared(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_shared_pool);
    return shared_pool;
}

/* Half of the extra threads are kept for code that did not ask. */
bool cco_may_block(void) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_loop *loop = thread->loop;
    if (!coroutine || !loop || !loop->is_movable || coroutine->ready.waiter.loop != loop) return false;
    cco_pool *pool = ((cco_worker *)loop)->pool;
    if (cco_may_be_pinned(thread, thread->fiber) && cco_is_pinned(thread->fiber)) return false;
    return CCO_LOAD(cco_tasks_of(thread)->pins, relaxed) == 0 &&
           CCO_LOAD(pool->strays, relaxed) < pool->most_strays / 2;
}
