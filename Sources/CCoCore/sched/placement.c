/* Where a pool's coroutines start. A started one never moves, so this is the only chance to spread the load.
 *
 *   - A worker starts its newest fork first, which keeps a fork-join tree to a few live stacks.
 *   - Before it does, it gives its oldest to a worker that has fewer coroutines and no forks. The launcher is not
 *     counted, so a parent and its only child stay together, while workers that start and park are dealt out evenly.
 *   - An idle worker steals, but only a coroutine that it has seen waiting for a while. Stealing at once split
 *     talkative pairs, and made short coroutines cost more in cache misses than they take to run.
 *
 * No wake is lost: a worker announces that it is dormant and then looks at every queue under that queue's lock, while
 * a launcher adds under the lock and then looks for the dormant. Whichever locks second sees the other. */
#include "sched/worker.h"

/* How long a coroutine waits before it may be stolen: many times what a short one takes, yet little for a long one. */
#define PATIENCE (20 * CCO_MICROSECOND)
/* The same, for a theft that would leave the thief with more coroutines than its victim. Longer than it takes a thread
 * to wake or to map fresh stacks, so that those delays do not undo an even deal. */
#define RELUCTANCE CCO_MILLISECOND
/* How often an idle worker looks while the others are launching. Each look costs it a few microseconds. */
#define WATCH_INTERVAL (100 * CCO_MICROSECOND)
/* How long the oldest fork may be passed over. Shorter, and a fork-join tree spreads out in breadth. */
#define LONGEST_NEGLECT CCO_MILLISECOND
/* A victim slower than this for each coroutine has work that is worth moving in bulk. */
#define COARSE_WORK CCO_MICROSECOND

enum { CANDIDATES = 3, BULK_BACKLOG = 16, LARGEST_THEFT = 256 };

static size_t running_count(cco_pool *pool) { return CCO_LOAD(pool->running, acquire); }

static uint32_t load_of(cco_worker *worker) {
    return CCO_LOAD(worker->residents, relaxed) + CCO_LOAD(worker->placed_count, relaxed);
}

/* The next three need the worker's lock. */

static cco_coroutine *oldest_of(cco_worker *worker) {
    return TAILQ_FIRST(TAILQ_EMPTY(&worker->forks) ? &worker->placed : &worker->forks);
}

CCO_INLINE void add(cco_worker *worker, cco_coroutine *coroutine, bool as_fork) {
    if (as_fork && TAILQ_EMPTY(&worker->forks)) CCO_STORE(worker->has_forks, true, relaxed);
    TAILQ_INSERT_TAIL(as_fork ? &worker->forks : &worker->placed, coroutine, unstarted);
    CCO_BUMP(*(as_fork ? &worker->fork_count : &worker->placed_count), 1);
    CCO_BUMP(worker->activity, 1);
    if (!worker->is_engaged) atomic_fetch_add(&worker->pool->references, 1);
    worker->is_engaged = true;
}

CCO_INLINE cco_coroutine *extract(cco_worker *worker, cco_coroutine *coroutine, bool is_fork) {
    if (coroutine == oldest_of(worker)) CCO_BUMP(worker->ticket, 1);
    TAILQ_REMOVE(is_fork ? &worker->forks : &worker->placed, coroutine, unstarted);
    CCO_BUMP(*(is_fork ? &worker->fork_count : &worker->placed_count), -1);
    CCO_BUMP(worker->activity, 1);
    if (is_fork && TAILQ_EMPTY(&worker->forks)) CCO_STORE(worker->has_forks, false, relaxed);
    return coroutine;
}

static bool end_dormancy(cco_worker *worker) {
    if (!CCO_LOAD(worker->is_dormant, relaxed) || !atomic_exchange(&worker->is_dormant, false)) return false;
    atomic_fetch_sub(&worker->pool->dormant, 1);
    return true;
}

/* Sees that some idle worker is watching the queues, if there is one. */
static void recruit(cco_pool *pool) {
    if (CCO_LIKELY(CCO_LOAD(pool->dormant, seq_cst) == 0 || CCO_LOAD(pool->watching, seq_cst) > 0)) return;
    for (size_t i = 0, count = running_count(pool); i < count; i++) {
        if (!end_dormancy(&pool->workers[i])) continue;
        cco_loop_poke(&pool->workers[i].loop);
        return;
    }
}

/* The caller keeps the pool alive. */
static void place_on(cco_worker *worker, cco_coroutine *coroutine) {
    cco_spin_lock(&worker->lock);
    add(worker, coroutine, false);
    cco_spin_unlock(&worker->lock);
    bool was_dormant = end_dormancy(worker);
    cco_loop_poke(&worker->loop);
    if (!was_dormant) recruit(worker->pool); /* it may be busy for long */
}

/* Looks at a few of the others, a different few each time. */
static cco_worker *less_loaded_than(cco_worker *worker) {
    uint32_t least = load_of(worker);
    if (least-- <= 1) return NULL; /* the launcher is not counted */
    cco_pool *pool = worker->pool;
    size_t count = running_count(pool);
    cco_worker *best = NULL;
    for (size_t i = 0; i < count && i <= CANDIDATES; i++) {
        if (++worker->next_candidate >= count) worker->next_candidate = 0;
        cco_worker *other = &pool->workers[worker->next_candidate];
        if (other == worker || CCO_LOAD(other->has_forks, relaxed) || load_of(other) >= least) continue;
        best = other;
        least = load_of(other);
    }
    return best;
}

static void share_forks(cco_worker *worker) {
    for (cco_worker *other; CCO_LOAD(worker->fork_count, relaxed) > 0 && (other = less_loaded_than(worker));) {
        cco_spin_lock(&worker->lock);
        cco_coroutine *oldest = TAILQ_FIRST(&worker->forks);
        if (oldest) extract(worker, oldest, true);
        cco_spin_unlock(&worker->lock);
        if (oldest) place_on(other, oldest);
    }
}

static bool oldest_is_neglected(cco_worker *worker) {
    int64_t now = cco_clock();
    uint32_t ticket = CCO_LOAD(worker->ticket, relaxed);
    if (ticket == worker->aged_ticket) return now - worker->aged_since >= LONGEST_NEGLECT;
    worker->aged_ticket = ticket;
    worker->aged_since = now;
    return false;
}

/* Notes the worker with the longest queue, and returns whether any other has been busy since the last look. */
static bool look_around(cco_worker *worker) {
    cco_pool *pool = worker->pool;
    cco_worker *victim = NULL;
    uint32_t longest = 0;
    uint32_t activity = 0;
    for (cco_worker *other = pool->workers; other < pool->workers + running_count(pool); other++) {
        if (other == worker) continue;
        activity += CCO_LOAD(other->activity, relaxed);
        if (cco_worker_backlog(other) <= longest) continue;
        longest = cco_worker_backlog(other);
        victim = other;
    }
    worker->sighting.victim = victim;
    if (victim) {
        worker->sighting =
            (cco_sighting){victim, CCO_LOAD(victim->ticket, relaxed), CCO_LOAD(victim->activity, relaxed), cco_clock()};
    }
    bool has_changed = activity != worker->pool_activity;
    worker->pool_activity = activity;
    return victim || has_changed;
}

/* Whether the coroutine that it saw waiting is still there. */
static bool sighting_holds(cco_sighting *seen) {
    return seen->victim && CCO_LOAD(seen->victim->ticket, relaxed) == seen->ticket &&
           cco_worker_backlog(seen->victim) > 0;
}

static int64_t patience_with(cco_worker *worker, cco_worker *victim) {
    return load_of(worker) + 1 < load_of(victim) + CCO_LOAD(victim->fork_count, relaxed) ? PATIENCE : RELUCTANCE;
}

static bool steal(cco_worker *worker) {
    cco_sighting seen = worker->sighting;
    if (!sighting_holds(&seen)) return false;
    int64_t waited = cco_clock() - seen.time;
    if (waited < patience_with(worker, seen.victim)) return false;

    cco_worker *victim = seen.victim;
    cco_queue loot = {0};
    cco_spin_lock(&victim->lock);
    uint32_t backlog = cco_worker_backlog(victim);
    bool is_coarse = (CCO_LOAD(victim->activity, relaxed) - seen.activity) * COARSE_WORK < waited;
    uint32_t wanted = is_coarse && backlog > BULK_BACKLOG ? backlog / 2 : backlog > 0;
    for (uint32_t i = 0; i < wanted && i < LARGEST_THEFT; i++) {
        cco_queue_push(&loot, &extract(victim, oldest_of(victim), !TAILQ_EMPTY(&victim->forks))->waiter);
    }
    if (wanted) atomic_fetch_add(&worker->pool->references, 1); /* the loot may be all that keeps the pool alive */
    cco_spin_unlock(&victim->lock);
    if (!wanted) return false;

    cco_spin_lock(&worker->lock);
    add(worker, cco_coroutine_of(cco_queue_pop(&loot)), false); /* as placed, so that it is not given back */
    for (cco_waiter *rest; (rest = cco_queue_pop(&loot));) add(worker, cco_coroutine_of(rest), true);
    cco_spin_unlock(&worker->lock);
    cco_pool_release(&worker->pool->scheduler);
    look_around(worker);
    if (worker->sighting.victim || wanted > 1) recruit(worker->pool);
    return true;
}

static bool any_backlog(cco_pool *pool) {
    bool found = false;
    for (cco_worker *each = pool->workers; !found && each < pool->workers + running_count(pool); each++) {
        cco_spin_lock(&each->lock);
        found = cco_worker_backlog(each) > 0;
        cco_spin_unlock(&each->lock);
    }
    return found;
}

/* For an idle worker that has found work of its own, while launchers may be counting on it to steal. */
static void pass_on_watch(cco_pool *pool) {
    if (CCO_LOAD(pool->dormant, seq_cst) > 0 && any_backlog(pool)) recruit(pool);
}

void cco_worker_fork(cco_worker *worker, cco_coroutine *coroutine) {
    cco_spin_lock(&worker->lock);
    add(worker, coroutine, true);
    cco_spin_unlock(&worker->lock);
    recruit(worker->pool);
}

void cco_pool_place(cco_pool *pool, cco_coroutine *coroutine) {
    cco_worker *best = NULL;
    uint32_t least = UINT32_MAX;
    for (cco_worker *each = pool->workers; each < pool->workers + running_count(pool); each++) {
        uint32_t load = load_of(each) + CCO_LOAD(each->fork_count, relaxed);
        if (load >= least) continue;
        best = each;
        least = load;
    }
    assert(best);
    atomic_fetch_add(&pool->references, 1); /* the coroutine may end before this returns */
    place_on(best, coroutine);
    cco_pool_release(&pool->scheduler);
}

cco_coroutine *cco_worker_take(cco_worker *worker, bool in_turn) {
    if (cco_worker_backlog(worker) == 0) return NULL;
    if (worker->pool->size > 1) share_forks(worker);
    bool takes_oldest = in_turn && oldest_is_neglected(worker);
    cco_coroutine *coroutine = NULL;
    cco_spin_lock(&worker->lock);
    bool has_forks = !TAILQ_EMPTY(&worker->forks);
    if (has_forks && takes_oldest) {
        coroutine = extract(worker, TAILQ_FIRST(&worker->forks), true);
    } else if (!TAILQ_EMPTY(&worker->placed) && (in_turn || !has_forks)) {
        coroutine = extract(worker, TAILQ_FIRST(&worker->placed), false);
    } else if (has_forks) {
        coroutine = extract(worker, TAILQ_LAST(&worker->forks, cco_unstarted), true);
    }
    if (coroutine) CCO_BUMP(worker->residents, 1);
    cco_spin_unlock(&worker->lock);
    if (coroutine) coroutine->waiter.loop = &worker->loop;
    return coroutine;
}

void cco_worker_idle(cco_worker *worker) {
    cco_pool *pool = worker->pool;
    cco_loop *loop = &worker->loop;
    if (steal(worker)) return;
    bool others_are_busy = sighting_holds(&worker->sighting) || look_around(worker);
    if (cco_loop_spin(loop)) {
        if (others_are_busy) pass_on_watch(pool);
        return;
    }
    if (steal(worker)) return;
    if (others_are_busy) {
        atomic_fetch_add(&pool->watching, 1);
        cco_worker *victim = worker->sighting.victim;
        bool is_eager = victim && patience_with(worker, victim) == PATIENCE;
        cco_loop_sleep(loop, cco_clock() + (is_eager ? PATIENCE : WATCH_INTERVAL));
        atomic_fetch_sub(&pool->watching, 1);
        cco_loop_collect(loop);
        if (loop->ready.first || cco_worker_backlog(worker) > 0) pass_on_watch(pool);
        return;
    }
    atomic_fetch_add(&pool->dormant, 1);
    CCO_STORE(worker->is_dormant, true, seq_cst);
    if (!any_backlog(pool)) cco_loop_sleep(loop, CCO_NEVER);
    end_dormancy(worker);
}
