/* The pool: a loop on each of a fixed number of threads. A started coroutine stays on its worker. That keeps
 * thread-local state safe across a suspension and lets a wake on the same thread skip the handshake; a pool that
 * moved started coroutines would balance better, and could offer neither.
 *
 * Coroutines keep the pool alive without each taking a reference: a worker holds one for as long as it has any. */
#include "base/cpu_count.h"
#include "sched/backlog.h"
#include "task/drive.h"

enum { STARTS_FOR_A_YIELD = 1024 }; /* a bound, so that those which are ready do not wait behind a huge backlog */

static void drop_thread(cco_pool *pool) {
    if (atomic_fetch_sub(&pool->threads, 1) != 1) return;
    for (size_t i = 0; i < pool->size; i++) cco_loop_destroy(&pool->workers[i].loop);
    pthread_mutex_destroy(&pool->starting);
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

/* Jobs and coroutines take turns. While jobs wait, no coroutine switches straight to another, which would skip theirs.
 */
CCO_INLINE cco_runnable *choose_next(cco_loop *loop) {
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
    next = loop->ready.first ? cco_choose_oldest(loop) : cco_worker_take_coroutine(worker, false);
    return next || !has_jobs ? next : cco_worker_take_job(worker);
}

/* The unstarted get a turn even while the ready keep each other busy, and all get one when somebody yields. */
static void owe_starts(cco_worker *worker) {
    uint32_t backlog = cco_backlog_coroutines(worker);
    uint32_t most = worker->loop.was_yielded ? STARTS_FOR_A_YIELD : 1;
    if (worker->starts_owed == 0) worker->starts_owed = backlog < most ? backlog : most;
    worker->loop.was_yielded = false;
}

static void *serve(void *context) {
    cco_worker *worker = context;
    cco_pool *pool = worker->pool;
    cco_loop *loop = &worker->loop;
    cco_thread *thread = cco_this_thread();
    cco_outer_loop outer = cco_loop_enter(loop);
    for (;;) {
        cco_loop_collect(loop);
        if (loop->ready.first || cco_backlog_size(worker) > 0) {
            if (worker->is_lookout) cco_worker_pass_on_watch(worker);
            owe_starts(worker);
            if (cco_drive(loop, thread, CCO_TURNS, choose_next)) continue;
        }
        disengage_if_empty(worker);
        if (CCO_LOAD(pool->references, acquire) == 0) break;
        CCO_STORE(worker->is_idle, true, relaxed);
        cco_worker_idle(worker);
        CCO_STORE(worker->is_idle, false, relaxed);
    }
    cco_loop_leave(outer);
    drop_thread(pool);
    return NULL;
}

/* Threads start with the first coroutine. If some cannot, the pool works with fewer and tries again next time. */
static cco_status admit(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    if (CCO_LIKELY(CCO_LOAD(pool->running, acquire) == pool->size)) return CCO_OK;
    pthread_mutex_lock(&pool->starting);
    size_t running = CCO_LOAD(pool->running, relaxed);
    for (; running < pool->size; running++) {
        atomic_fetch_add(&pool->threads, 1);
        if (cco_spawn_thread("cokit-pool", serve, &pool->workers[running]) != CCO_OK) {
            atomic_fetch_sub(&pool->threads, 1);
            break;
        }
    }
    CCO_STORE(pool->running, running, release);
    pthread_mutex_unlock(&pool->starting);
    if (running == 0) return CCO_OUT_OF_RESOURCES;
    cco_take_reason();
    return CCO_OK;
}

/* The worker that the calling thread is driving, or was until another thread seized it. NULL outside the pool. */
static cco_worker *worker_at_hand(cco_scheduler *scheduler, cco_thread *thread) {
    return thread->loop && thread->loop->scheduler == scheduler ? (cco_worker *)thread->loop : NULL;
}

static void submit(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    cco_worker *worker = worker_at_hand(scheduler, cco_this_thread());
    if (!worker) {
        cco_pool_place((cco_pool *)scheduler, &coroutine->ready, CCO_PLACED);
    } else if (at_once) {
        coroutine->ready.waiter.loop = &worker->loop;
        cco_worker_count_residents(worker, 1);
    } else {
        cco_worker_push(worker, &coroutine->ready, CCO_FORKS);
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
    cco_worker_push(worker, &job->ready, CCO_JOBS);
}

static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    (void)scheduler;
    if (loop) cco_worker_count_residents((cco_worker *)loop, -1);
}

cco_scheduler *cco_pool_create(size_t threads) {
    static const cco_scheduler_kind kind = {admit, submit, dismiss, submit_job};
    cco_pool *pool = cco_allocate_zeroed(sizeof *pool, CCO_CACHE_LINE);
    pool->scheduler = (cco_scheduler){&kind, pool};
    pool->workers = cco_allocate_zeroed(threads * sizeof(cco_worker), CCO_CACHE_LINE);
    pool->size = threads;
    pthread_mutex_init(&pool->starting, NULL);
    atomic_init(&pool->references, 1);
    atomic_init(&pool->threads, 1);
    for (cco_worker *worker = pool->workers; worker < pool->workers + threads; worker++) {
        cco_loop_init(&worker->loop);
        worker->loop.scheduler = &pool->scheduler;
        worker->pool = pool;
        worker->aged_ticket = UINT32_MAX;
        for (int queue = 0; queue < CCO_BACKLOG_QUEUES; queue++) TAILQ_INIT(&worker->queues[queue]);
    }
    return &pool->scheduler;
}

void cco_pool_release(cco_scheduler *scheduler) {
    cco_pool *pool = (cco_pool *)scheduler;
    if (atomic_fetch_sub(&pool->references, 1) != 1) return;
    for (size_t i = 0; i < pool->size; i++) cco_loop_poke(&pool->workers[i].loop);
    drop_thread(pool);
}

static cco_scheduler *shared_pool;

static void create_shared_pool(void) { shared_pool = cco_pool_create(cco_cpu_count()); }

cco_scheduler *cco_pool_shared(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_shared_pool);
    return shared_pool;
}
