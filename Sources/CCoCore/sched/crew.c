/* A pool's threads. In a pinning pool each drives one worker for life. In a balanced pool one can lose its worker while
 * it is held up in user code. When that code lets go, the thread serves the coroutines that are pinned to it for as
 * long as there are any, and then waits as a spare for another worker, or retires. */
#include "loop/ownership.h"
#include "sched/worker.h"
#include "task/pin.h"

/* Threads beyond one for each worker. Past this many, a coroutine that holds its thread holds up its worker too. */
enum { MOST_SPARE_THREADS = 64 };
#define RETIREMENT CCO_SECOND

struct cco_spare {
    cco_loop inbox;             /* where it sleeps when it has no worker */
    LIST_ENTRY(cco_spare) link; /* `crew_lock` */
    cco_worker *next_worker;    /* `crew_lock` */
};

static void sleep_until(cco_spare *spare, int64_t until) {
    cco_loop_sleep(&spare->inbox, until);
    cco_loop_take_inbox(&spare->inbox);
}

/* They run as strays, so each goes back to its worker at its first wait outside the pin. */
static void serve_pinned(cco_spare *spare, cco_thread *thread) {
    while (thread->pins > 0) {
        sleep_until(spare, CCO_NEVER);
        while (spare->inbox.ready.first) cco_coroutine_resume(cco_coroutine_of(cco_queue_pop(&spare->inbox.ready)));
    }
}

/* NULL when it is time to retire. */
static cco_worker *wait_for_worker(cco_pool *pool, cco_spare *spare) {
    int64_t until = cco_clock() + RETIREMENT;
    pthread_mutex_lock(&pool->crew_lock);
    spare->next_worker = NULL;
    LIST_INSERT_HEAD(&pool->spares, spare, link);
    while (!spare->next_worker && !cco_pool_has_ended(pool) && cco_clock() < until) {
        pthread_mutex_unlock(&pool->crew_lock);
        sleep_until(spare, until);
        pthread_mutex_lock(&pool->crew_lock);
    }
    cco_worker *worker = spare->next_worker;
    if (!worker) LIST_REMOVE(spare, link);
    pthread_mutex_unlock(&pool->crew_lock);
    return worker;
}

static void *work(void *first_worker) {
    cco_worker *worker = first_worker;
    cco_pool *pool = worker->pool;
    cco_thread *thread = cco_this_thread();
    cco_spare spare;
    cco_loop_init(&spare.inbox);
    thread->pinned_inbox = &spare.inbox;
    clockid_t cpu_clock = CLOCK_THREAD_CPUTIME_ID;
    pthread_getcpuclockid(pthread_self(), &cpu_clock);
    while (worker) {
        CCO_STORE(worker->cpu_clock, cpu_clock, relaxed);
        cco_outer_loop outer = cco_loop_enter(&worker->loop);
        bool has_lost_it = cco_worker_serve(worker);
        if (has_lost_it) {
            atomic_fetch_sub(&pool->strays, 1);
            cco_pool_offer_cpu(pool);
            pool->scheduler.kind->dismiss(&pool->scheduler, &worker->loop); /* see cco_crew_replace */
            serve_pinned(&spare, thread);
        }
        cco_loop_leave(outer);
        worker = has_lost_it ? wait_for_worker(pool, &spare) : NULL;
    }
    cco_loop_destroy(&spare.inbox);
    cco_pool_drop_thread(pool);
    return NULL;
}

static bool spawn(cco_pool *pool, const char *name, void *(*main)(void *), void *argument) {
    atomic_fetch_add(&pool->threads, 1);
    if (cco_spawn_thread(name, main, argument) == CCO_OK) return true;
    atomic_fetch_sub(&pool->threads, 1);
    return false;
}

/* If some cannot start, the pool works with fewer and tries again next time. */
cco_status cco_crew_start(cco_pool *pool) {
    pthread_mutex_lock(&pool->crew_lock);
    bool needs_monitor = pool->policy != CCO_POOL_PINNING;
    if (needs_monitor && !pool->has_monitor) pool->has_monitor = spawn(pool, "cokit-monitor", cco_monitor_run, pool);
    size_t running = CCO_LOAD(pool->running, relaxed);
    if (pool->has_monitor == needs_monitor) {
        while (running < pool->size && spawn(pool, "cokit-pool", work, &pool->workers[running])) running++;
    }
    CCO_STORE(pool->running, running, release);
    pthread_mutex_unlock(&pool->crew_lock);
    if (running == 0) return CCO_OUT_OF_RESOURCES;
    cco_take_reason();
    return CCO_OK;
}

bool cco_crew_replace(cco_worker *worker) {
    cco_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->crew_lock);
    cco_spare *spare = LIST_FIRST(&pool->spares);
    if (spare) {
        LIST_REMOVE(spare, link);
        spare->next_worker = worker;
        cco_loop_poke(&spare->inbox);
    }
    pthread_mutex_unlock(&pool->crew_lock);
    size_t driving_threads = CCO_LOAD(pool->threads, relaxed) - 2; /* less the monitor, and the references' share */
    bool is_replaced =
        spare || (driving_threads < pool->size + MOST_SPARE_THREADS && spawn(pool, "cokit-pool", work, worker));
    if (!is_replaced) return false;
    atomic_fetch_add(&pool->strays, 1);
    /* The old thread counts as a resident until it is back. It may be in a job, which nothing else counts, and the pool
     * must not end while that can still launch. */
    cco_worker_count_residents(worker, 1);
    return true;
}

/* The other half is kept for code that cannot yield. */
bool cco_crew_can_spare_thread(cco_scheduler *scheduler) {
    return CCO_LOAD(((cco_pool *)scheduler)->strays, relaxed) <= MOST_SPARE_THREADS / 2;
}

void cco_crew_dismiss_spares(cco_pool *pool) {
    pthread_mutex_lock(&pool->crew_lock);
    cco_spare *spare;
    LIST_FOREACH (spare, &pool->spares, link) cco_loop_poke(&spare->inbox);
    pthread_mutex_unlock(&pool->crew_lock);
}

bool cco_may_block(void) {
    cco_thread *thread = cco_this_thread();
    cco_coroutine *coroutine = thread->fiber->coroutine;
    cco_loop *loop = thread->loop;
    if (!coroutine || !loop || !loop->is_movable || coroutine->ready.waiter.loop != loop) return false;
    return thread->pins == 0 && !cco_is_pinned(thread->fiber) && cco_crew_can_spare_thread(loop->scheduler);
}
