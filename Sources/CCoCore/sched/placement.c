/* Which worker new work goes to, and in what order a worker starts it.
 *
 *   - A worker starts its newest fork first, which keeps a fork-join tree to a few live stacks.
 *   - Before it does, it gives its oldest to a worker that has fewer coroutines and no forks. The launcher is not
 *     counted, so a parent and its only child stay together, while workers that start and park are dealt out evenly.
 *   - Jobs stay with the worker that submitted them until another is idle and steals them. */
#include "sched/backlog.h"

/* How long the oldest fork may be passed over. Shorter, and a fork-join tree spreads out in breadth. */
#define LONGEST_NEGLECT CCO_MILLISECOND

enum { CANDIDATES = 3 };

CCO_INLINE void add_locking(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue) {
    cco_spin_lock(&worker->lock);
    cco_backlog_add(worker, work, queue);
    cco_spin_unlock(&worker->lock);
}

CCO_INLINE cco_runnable *take_oldest_locking(cco_worker *worker, cco_backlog_queue queue) {
    cco_spin_lock(&worker->lock);
    cco_runnable *oldest = cco_backlog_take(worker, queue, false);
    cco_spin_unlock(&worker->lock);
    return oldest;
}

/* Looks at a few of the others, a different few each time. */
static cco_worker *less_loaded_than(cco_worker *worker) {
    uint32_t least = cco_worker_load(worker);
    if (least-- <= 1) return NULL; /* the launcher is not counted */
    cco_pool *pool = worker->pool;
    size_t count = CCO_LOAD(pool->running, acquire);
    cco_worker *best = NULL;
    for (size_t i = 0; i < count && i <= CANDIDATES; i++) {
        if (++worker->next_candidate >= count) worker->next_candidate = 0;
        cco_worker *other = &pool->workers[worker->next_candidate];
        if (other == worker || CCO_LOAD(other->has_forks, relaxed) || cco_worker_load(other) >= least) continue;
        best = other;
        least = cco_worker_load(other);
    }
    return best;
}

CCO_NOINLINE static void share_forks(cco_worker *worker) {
    for (cco_worker *other; cco_backlog_count(worker, CCO_FORKS) > 0 && (other = less_loaded_than(worker));) {
        cco_runnable *oldest = take_oldest_locking(worker, CCO_FORKS);
        if (oldest) cco_worker_place(other, oldest, CCO_PLACED);
    }
}

CCO_NOINLINE static bool oldest_is_neglected(cco_worker *worker) {
    int64_t now = cco_clock();
    uint32_t ticket = CCO_LOAD(worker->ticket, relaxed);
    if (ticket == worker->aged_ticket) return now - worker->aged_since >= LONGEST_NEGLECT;
    worker->aged_ticket = ticket;
    worker->aged_since = now;
    return false;
}

void cco_worker_place(cco_worker *worker, cco_runnable *work, cco_backlog_queue queue) {
    add_locking(worker, work, queue);
    bool was_dormant = cco_worker_end_dormancy(worker);
    cco_loop_poke(&worker->loop);
    if (!was_dormant) cco_pool_recruit(worker->pool); /* it may be busy for long */
}

/* A coroutine may stay for long, so it goes where there are fewest. A job goes where it can run soonest. */
void cco_pool_place(cco_pool *pool, cco_runnable *work, cco_backlog_queue queue) {
    cco_worker *best = NULL;
    uint32_t least = UINT32_MAX;
    CCO_EACH_WORKER (each, pool) {
        uint32_t load = queue == CCO_JOBS ? cco_backlog_size(each) + !CCO_LOAD(each->is_idle, relaxed)
                                          : cco_worker_load(each) + cco_backlog_count(each, CCO_FORKS);
        if (load >= least) continue;
        best = each;
        least = load;
    }
    assert(best);
    atomic_fetch_add(&pool->references, 1); /* the work may end before this returns */
    cco_worker_place(best, work, queue);
    cco_pool_release(&pool->scheduler);
}

CCO_INLINE cco_runnable *take_coroutine(cco_worker *worker, bool in_turn, bool takes_oldest) {
    cco_spin_lock(&worker->lock);
    bool has_forks = cco_backlog_count(worker, CCO_FORKS) > 0;
    bool takes_placed = (!has_forks || (in_turn && !takes_oldest)) && cco_backlog_count(worker, CCO_PLACED) > 0;
    cco_runnable *next =
        takes_placed ? cco_backlog_take(worker, CCO_PLACED, false) : cco_backlog_take(worker, CCO_FORKS, !takes_oldest);
    if (next) cco_worker_count_residents(worker, 1);
    cco_spin_unlock(&worker->lock);
    if (next) next->waiter.loop = &worker->loop;
    return next;
}

CCO_NOINLINE static cco_runnable *take_coroutine_in_turn(cco_worker *worker) {
    return take_coroutine(worker, true, oldest_is_neglected(worker));
}

cco_runnable *cco_worker_take_coroutine(cco_worker *worker, bool in_turn) {
    if (cco_backlog_coroutines(worker) == 0) return NULL;
    if (worker->pool->size > 1 && cco_worker_load(worker) > 1) share_forks(worker);
    return CCO_UNLIKELY(in_turn) ? take_coroutine_in_turn(worker) : take_coroutine(worker, false, false);
}
