/* The pool: a loop on each of a fixed number of threads. A started coroutine stays on its worker. That keeps
 * thread-local state safe across a suspension and lets a wake on the same thread skip the handshake; a pool that
 * moved started coroutines would balance better, and could offer neither.
 *
 * Coroutines keep the pool alive without each taking a reference: a worker holds one for as long as it has any. */
#include "sched/cpu_count.h"
#include "sched/worker.h"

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
    bool lets_go = worker->is_engaged && cco_worker_backlog(worker) == 0;
    if (lets_go) worker->is_engaged = false;
    cco_spin_unlock(&worker->lock);
    if (lets_go) cco_pool_release(&worker->pool->scheduler);
}

/* Returns whether there may be more to do. */
static bool run_round(cco_worker *worker) {
    cco_loop *loop = &worker->loop;
    cco_loop_collect(loop);

    /* The unstarted get a turn even while the ready keep each other busy, and all get one when somebody yields. */
    uint32_t backlog = cco_worker_backlog(worker);
    uint32_t owed = !loop->was_yielded ? 1 : backlog < STARTS_FOR_A_YIELD ? backlog : STARTS_FOR_A_YIELD;
    loop->was_yielded = false;
    loop->turns = 0;
    cco_coroutine *next;
    for (uint32_t i = 0; i < owed && (next = cco_worker_take(worker, i % CCO_TURNS == 0)); i++) {
        cco_coroutine_resume(next);
    }

    for (loop->turns = CCO_TURNS; loop->turns > 0;) {
        next = loop->ready.first ? cco_coroutine_of(cco_queue_pop(&loop->ready)) : cco_worker_take(worker, false);
        if (!next) return false;
        loop->turns--;
        cco_coroutine_resume(next);
    }
    return true;
}

static void *serve(void *context) {
    cco_worker *worker = context;
    cco_pool *pool = worker->pool;
    cco_loop_enter(&worker->loop);
    for (;;) {
        if (run_round(worker)) continue;
        disengage_if_empty(worker);
        if (CCO_LOAD(pool->references, acquire) == 0) break;
        cco_worker_idle(worker);
    }
    cco_loop_leave(&worker->loop);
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

static void submit(cco_scheduler *scheduler, cco_coroutine *coroutine, bool at_once) {
    cco_loop *loop = cco_this_thread()->loop;
    if (!loop || loop->scheduler != scheduler) {
        cco_pool_place((cco_pool *)scheduler, coroutine);
    } else if (at_once) {
        coroutine->waiter.loop = loop;
        CCO_BUMP(((cco_worker *)loop)->residents, 1);
    } else {
        cco_worker_fork((cco_worker *)loop, coroutine);
    }
}

static void dismiss(cco_scheduler *scheduler, cco_loop *loop) {
    (void)scheduler;
    CCO_BUMP(((cco_worker *)loop)->residents, -1);
}

cco_scheduler *cco_pool_create(size_t threads) {
    static const cco_scheduler_kind kind = {admit, submit, dismiss};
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
        TAILQ_INIT(&worker->forks);
        TAILQ_INIT(&worker->placed);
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
