/* The pool: a fixed number of workers, each with a loop. In a pinning pool a started coroutine stays on its worker, and
 * a worker on its thread, which keeps thread-local state safe across a wait. A balanced pool moves both.
 *
 * Coroutines keep the pool alive without each taking a reference: a worker holds one for as long as it has any. */
#include "base/cpu_count.h"
#include "sched/backlog.h"
#include "task/drive.h"

enum { STARTS_FOR_A_YIELD = 1024 }; /* a bound, so that those which are ready do not wait behind a huge backlog */
enum { STARTS_IN_A_BATCH = 16 };

void cco_pool_drop_thread(cco_pool *pool) {
    if (atomic_fetch_sub(&pool->threads, 1) != 1) return;
    for (size_t i = 0; i < pool->size; i++) cco_loop_destroy(&pool->workers[i].loop);
    cco_loop_destroy(&pool->monitor_bed);
    pthread_mutex_destroy(&pool->crew_lock);
    free(pool->workers);
    free(pool);
}

static void disengage_if_empty(cco_worker *worker) {
    if (CCO_LOAD(worker->residents, relaxed) > 0) return;
    cco_spin_lock(&worker->lock);
    bool lets_go = worker->is_engaged && cco_backlog_size(worker) == 0;
    if (lets_go) worker->is_engaged = false;
    cco_spin_unlock(&worker->lock);
    if (lets_go) cco_pool_release(&worker->pool->scheduler);
}

/* Forks that end at once start in a batch, so that a parent which each of them wakes runs once and not after each. One
 * that waits switches straight to the oldest that is ready, without coming here. */
CCO_INLINE bool starts_another(cco_worker *worker) {
    return worker->starts_in_a_row - 1 < STARTS_IN_A_BATCH && cco_backlog_count(worker, CCO_FORKS) > 0;
}

/* Jobs and coroutines take turns. While jobs wait, no coroutine switches straight to another, which would skip theirs.
 */
CCO_INLINE cco_runnable *choose_next(cco_loop *loop, bool is_balanced) {
    cco_worker *worker = (cco_worker *)loop;
    cco_runnable *next = NULL;
    bool has_jobs = cco_backlog_count(worker, CCO_JOBS) > 0;
    if (CCO_UNLIKELY(has_jobs)) {
        loop->driver = NULL;
        worker->is_jobs_turn = !worker->is_jobs_turn;
        if (worker->is_jobs_turn && (next = cco_worker_take_job(worker))) return next;
    }
    if (CCO_UNLIKELY(worker->starts_owed > 0)) {
        loop->driver = NULL;
        next = cco_worker_take_coroutine(worker, --worker->starts_owed % CCO_TURNS == 0);
        if (next) return next;
        worker->starts_owed = 0;
    }
    if (loop->ready.first && !starts_another(worker)) {
        next = is_balanced ? cco_worker_take_ready(worker) : cco_choose_oldest(loop);
    }
    if (!next && (next = cco_worker_take_coroutine(worker, false))) {
        worker->starts_in_a_row++;
    } else {
        worker->starts_in_a_row = 0;
        if (!next && loop->ready.first) next = is_balanced ? cco_worker_take_ready(worker) : cco_choose_oldest(loop);
    }
    return next || !has_jobs ? next : cco_worker_take_job(worker);
}

CCO_INLINE cco_runnable *choose_if_pinning(cco_loop *loop) { return choose_next(loop, false); }

CCO_INLINE cco_runnable *choose_if_balanced(cco_loop *loop) {
    CCO_BUMP(loop->calls, 1);
    if (CCO_UNLIKELY(((cco_worker *)loop)->pool->policy == CCO_POOL_RESTLESS)) loop->driver = NULL;
    return choose_next(loop, true);
}

/* The unstarted get a turn even while the ready keep each other busy, and all get one when somebody yields. */
static void owe_starts(cco_worker *worker) {
    uint32_t backlog = cco_backlog_coroutines(worker);
    uint32_t most = worker->loop.was_yielded ? STARTS_FOR_A_YIELD : 1;
    if (worker->starts_owed == 0) worker->starts_owed = backlog < most ? backlog : most;
    worker->loop.was_yielded = false;
    worker->starts_in_a_row = 0;
}

/* Returns false if it ran out of work, and then the loop is still held. */
static bool run_round(cco_worker *worker, cco_thread *thread) {
    cco_loop *loop = &worker->loop;
    if (!loop->ready.first && cco_backlog_size(worker) == 0) return false;
    if (worker->is_lookout) cco_worker_pass_on_watch(worker);
    owe_starts(worker);
    if (loop->is_movable) return cco_drive(loop, thread, CCO_TURNS, choose_if_balanced);
    return cco_drive(loop, thread, CCO_TURNS, choose_if_pinning);
}

static void rest(cco_worker *worker) {
    bool is_balanced = worker->loop.is_movable;
    CCO_STORE(worker->is_idle, true, relaxed);
    if (is_balanced) cco_worker_end_spell(worker);
    cco_worker_idle(worker);
    if (!is_balanced) CCO_STORE(worker->is_idle, false, relaxed);
}

/* Collecting and resting may run callbacks, so the loop is held anew after each. */
bool cco_worker_serve(cco_worker *worker) {
    cco_loop *loop = &worker->loop;
    cco_thread *thread = cco_this_thread();
    while (cco_loop_hold(loop, thread)) {
        if (loop->is_movable && CCO_LOAD(worker->is_idle, relaxed)) cco_worker_begin_spell(worker);
        cco_loop_collect(loop);
        if (!cco_loop_hold(loop, thread) || run_round(worker, thread)) continue;
        disengage_if_empty(worker);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): this thread is counted in `threads`, so the pool is not freed */
        if (cco_pool_has_ended(worker->pool)) return false;
        rest(worker);
    }
    return true;
}

/* Threads start with the first coroutine. */
static cco_status admit(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    return CCO_LIKELY(CCO_LOAD(pool->running, acquire) == pool->size) ? CCO_OK : cco_crew_start(pool);
}

/* The worker that the calling thread is driving, or was until another thread seized it. NULL outside the pool. */
static cco_worker *worker_at_hand(cco_scheduler *scheduler, cco_thread *thread) {
    return thread->loop && thread->loop->scheduler == scheduler ? (cco_worker *)thread->loop : NULL;
}

/* On a thread that is driving the worker, or was. */
CCO_INLINE void push(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue, cco_thread *thread) {
    cco_spin_lock(&worker->lock);
    cco_backlog_add(worker, work, queue);
    cco_spin_unlock(&worker->lock);
    if (worker->loop.is_movable && !cco_loop_is_driven_by(&worker->loop, thread)) cco_loop_poke(&worker->loop);
    cco_pool_recruit(worker->pool);
}

static void submit(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    cco_thread *thread = cco_this_thread();
    cco_worker *worker = worker_at_hand(scheduler, thread);
    if (CCO_UNLIKELY(!worker)) {
        cco_pool_place((cco_pool *)scheduler, &coroutine->ready, CCO_PLACED);
    } else if (at_once) {
        coroutine->ready.waiter.loop = &worker->loop;
        cco_worker_count_residents(worker, 1);
    } else {
        push(worker, &coroutine->ready, CCO_FORKS, thread);
    }
}

static void submit_job(cco_scheduler *scheduler, cco_job *job) {
    cco_thread *thread = cco_this_thread();
    cco_worker *worker = worker_at_hand(scheduler, thread);
    if (!worker) {
        cco_pool_place((cco_pool *)scheduler, &job->ready, CCO_JOBS);
        return;
    }
    cco_fiber *earlier_holder = CCO_LOAD(thread->loop_holder, relaxed);
    if (cco_loop_hold(&worker->loop, thread)) {
        worker->loop.driver = NULL; /* see choose_next */
        CCO_STORE(thread->loop_holder, earlier_holder, release);
    }
    push(worker, &job->ready, CCO_JOBS, thread);
}

static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    (void)scheduler;
    if (!loop) return;
    cco_worker_count_residents((cco_worker *)loop, -1);
    /* A stray's worker may be asleep, and must notice that it has no reason left to keep the pool alive. */
    if (loop->is_movable && !cco_loop_is_driven_by(loop, cco_this_thread())) cco_loop_poke(loop);
}

static cco_scheduler *create(size_t threads, cco_pool_policy policy) {
    static const cco_scheduler_kind kind = {admit, submit, dismiss, submit_job, cco_crew_can_spare_thread};
    cco_pool *pool = cco_allocate_zeroed(sizeof *pool, CCO_CACHE_LINE);
    pool->scheduler = (cco_scheduler){&kind, pool};
    pool->workers = cco_allocate_zeroed(threads * sizeof(cco_worker), CCO_CACHE_LINE);
    pool->size = threads;
    pool->policy = policy;
    pthread_mutex_init(&pool->crew_lock, NULL);
    cco_loop_init(&pool->monitor_bed);
    atomic_init(&pool->references, 1);
    atomic_init(&pool->threads, 1);
    for (cco_worker *worker = pool->workers; worker < pool->workers + threads; worker++) {
        cco_loop_init(&worker->loop);
        worker->loop.scheduler = &pool->scheduler;
        worker->loop.is_movable = policy != CCO_POOL_PINNING;
        worker->pool = pool;
        atomic_init(&worker->is_idle, worker->loop.is_movable); /* so that its first spell rouses the monitor */
        worker->aged_ticket = UINT32_MAX;
        for (int queue = 0; queue < CCO_BACKLOG_QUEUES; queue++) TAILQ_INIT(&worker->queues[queue]);
        TAILQ_INIT(&worker->late_starts.list);
    }
    return &pool->scheduler;
}

cco_scheduler *cco_pool_create(size_t threads) { return create(threads ? threads : cco_cpu_count(), CCO_POOL_PINNING); }

cco_scheduler *cco_pool_create_balanced(size_t threads) {
    return create(threads ? threads : cco_cpu_count(), CCO_POOL_BALANCED);
}

cco_scheduler *cco_pool_create_restless(size_t threads) { return create(threads, CCO_POOL_RESTLESS); }

void cco_pool_release(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    if (atomic_fetch_sub(&pool->references, 1) != 1) return;
    for (size_t i = 0; i < pool->size; i++) cco_loop_poke(&pool->workers[i].loop);
    cco_loop_poke(&pool->monitor_bed);
    cco_crew_dismiss_spares(pool);
    cco_pool_drop_thread(pool);
}

static cco_scheduler *shared_pool;

static void create_shared_pool(void) { shared_pool = cco_pool_create_balanced(0); }

cco_scheduler *cco_pool_shared(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_shared_pool);
    return shared_pool;
}
