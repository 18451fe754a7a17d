/* A worker with nothing to do. It steals from another's backlog, but only what it has seen waiting for a while:
 * stealing at once split talkative pairs, and made short coroutines cost more in cache misses than they take to run.
 *
 * While the others are launching, one idle worker, the lookout, naps and looks in turn. The rest are dormant: they
 * sleep until they are recruited. No backlog is left unwatched beside a dormant worker, for two reasons.
 *   - A worker announces that it is dormant and then looks at every backlog under that backlog's lock, while a launcher
 *     adds under the lock and then looks for the dormant. Whichever locks second sees the other.
 *   - A launcher recruits nobody if there is a lookout, and only one worker otherwise. So a lookout or a recruit that
 *     finds work of its own looks at every backlog in the same way first, and recruits the next. */
#include "sched/backlog.h"

/* How long work waits before it may be stolen: many times what a short coroutine takes, yet little for a long one. */
#define PATIENCE (20 * CCO_MICROSECOND)
/* The same, for a theft that would leave the thief with more coroutines than its victim. Longer than it takes a thread
 * to wake or to map fresh stacks, so that those delays do not undo an even deal. */
#define RELUCTANCE CCO_MILLISECOND
/* How often the lookout looks while the others are launching. Each look costs it a few microseconds. */
#define WATCH_INTERVAL (100 * CCO_MICROSECOND)
/* A victim slower than this for each coroutine has work that is worth moving in bulk. */
#define COARSE_WORK CCO_MICROSECOND

enum { BULK_BACKLOG = 16, LARGEST_THEFT = 256 };

/* Notes the worker with the longest backlog, and returns whether any other has been busy since the last look. */
static bool look_around(cco_worker *worker) {
    cco_worker *victim = NULL;
    uint32_t longest = 0;
    uint32_t activity = 0;
    CCO_EACH_WORKER (other, worker->pool) {
        if (other == worker) continue;
        activity += CCO_LOAD(other->activity, relaxed);
        if (cco_backlog_size(other) <= longest) continue;
        longest = cco_backlog_size(other);
        victim = other;
    }
    worker->sighting.victim = victim;
    if (victim) {
        worker->sighting =
            (cco_sighting){victim, CCO_LOAD(victim->ticket, relaxed), CCO_LOAD(victim->activity, relaxed),
                           CCO_LOAD(victim->jobs_added, relaxed), cco_clock()};
    }
    bool has_changed = activity != worker->pool_activity;
    worker->pool_activity = activity;
    return victim || has_changed;
}

/* One of the jobs that were seen is still there if more are waiting than have come since. */
static bool job_still_waits(cco_sighting *seen) {
    return cco_backlog_count(seen->victim, CCO_JOBS) > CCO_LOAD(seen->victim->jobs_added, relaxed) - seen->jobs_added;
}

static bool sighting_holds(cco_sighting *seen) {
    if (!seen->victim) return false;
    return job_still_waits(seen) ||
           (CCO_LOAD(seen->victim->ticket, relaxed) == seen->ticket && cco_backlog_coroutines(seen->victim) > 0);
}

static int64_t patience_with(cco_worker *worker, cco_worker *victim) {
    bool evens_out = cco_worker_load(worker) + 1 < cco_worker_load(victim) + cco_backlog_count(victim, CCO_FORKS);
    return evens_out || cco_backlog_count(victim, CCO_JOBS) > 0 ? PATIENCE : RELUCTANCE;
}

/* With the victim's lock held. */
static uint32_t fair_share(cco_sighting *seen, bool of_jobs, int64_t waited) {
    uint32_t backlog = of_jobs ? cco_backlog_count(seen->victim, CCO_JOBS) : cco_backlog_coroutines(seen->victim);
    bool is_coarse = (CCO_LOAD(seen->victim->activity, relaxed) - seen->activity) * COARSE_WORK < waited;
    if (of_jobs) return is_coarse || backlog >= CCO_CROWD ? (backlog + 1) / 2 : backlog > 0;
    return is_coarse && backlog > BULK_BACKLOG ? backlog / 2 : backlog > 0;
}

static bool steal(cco_worker *worker) {
    cco_sighting seen = worker->sighting;
    if (!sighting_holds(&seen)) return false;
    cco_worker *victim = seen.victim;
    int64_t waited = cco_clock() - seen.time;
    if (waited < patience_with(worker, victim)) return false;

    cco_queue loot = {0};
    cco_spin_lock(&victim->lock);
    bool takes_jobs = job_still_waits(&seen);
    uint32_t wanted = fair_share(&seen, takes_jobs, waited);
    for (uint32_t i = 0; i < wanted && i < LARGEST_THEFT; i++) {
        cco_runnable *work =
            takes_jobs ? cco_backlog_steal_job(victim) : cco_backlog_take(victim, cco_backlog_exposed(victim), false);
        cco_queue_push(&loot, &work->waiter);
    }
    if (wanted) atomic_fetch_add(&worker->pool->references, 1); /* the loot may be all that keeps the pool alive */
    cco_spin_unlock(&victim->lock);
    if (!wanted) return false;

    cco_spin_lock(&worker->lock);
    /* The first coroutine counts as placed, so that it is not dealt back. */
    cco_backlog_add(worker, cco_runnable_of(cco_queue_pop(&loot)), takes_jobs ? CCO_JOBS : CCO_PLACED);
    while (loot.first)
        cco_backlog_add(worker, cco_runnable_of(cco_queue_pop(&loot)), takes_jobs ? CCO_JOBS : CCO_FORKS);
    cco_spin_unlock(&worker->lock);
    cco_pool_release(&worker->pool->scheduler);
    look_around(worker);
    worker->is_lookout = true;
    return true;
}

static bool backlogs_exceed(cco_pool *pool, uint32_t limit) {
    uint32_t total = 0;
    CCO_EACH_WORKER (each, pool) {
        cco_spin_lock(&each->lock);
        total += cco_backlog_size(each);
        cco_spin_unlock(&each->lock);
        if (total > limit) return true;
    }
    return false;
}

static void nap(cco_worker *worker) {
    cco_worker *victim = worker->sighting.victim;
    bool is_eager = victim && patience_with(worker, victim) == PATIENCE;
    atomic_fetch_add(&worker->pool->watching, 1);
    cco_loop_sleep(&worker->loop, cco_clock() + (is_eager ? PATIENCE : WATCH_INTERVAL));
    atomic_fetch_sub(&worker->pool->watching, 1);
}

static void lie_dormant(cco_worker *worker) {
    atomic_fetch_add(&worker->pool->dormant, 1);
    CCO_STORE(worker->is_dormant, true, seq_cst);
    bool has_seen_work = backlogs_exceed(worker->pool, 0);
    if (!has_seen_work) cco_loop_sleep(&worker->loop, CCO_NEVER);
    bool was_recruited = !cco_worker_end_dormancy(worker);
    worker->is_lookout = has_seen_work || was_recruited;
}

/* Returns whether to go round again. A thread that has lost its worker is still running, so then spinning has no CPU to
 * use. A lookout never dozes, since others count on it. */
static bool wait_a_moment(cco_worker *worker) {
    uint32_t strays = CCO_LOAD(worker->pool->strays, relaxed);
    if (strays == 0) return cco_loop_spin(&worker->loop);
    if (strays < worker->pool->size || worker->is_lookout) return false;
    return cco_loop_doze(&worker->loop, CCO_LOAD(worker->loop.calls, relaxed) - worker->calls_before_spell);
}

void cco_worker_idle(cco_worker *worker) {
    if (steal(worker)) return;
    bool others_are_busy = sighting_holds(&worker->sighting) || look_around(worker);
    worker->is_lookout |= others_are_busy;
    if (wait_a_moment(worker) || steal(worker)) return;
    cco_relief relief = worker->loop.is_movable ? cco_worker_relieve_another(worker) : CCO_NOTHING_TO_TAKE;
    if (relief != CCO_NOTHING_TO_TAKE) worker->is_lookout = true;
    if (relief == CCO_TAKEN) return;
    if (others_are_busy || relief == CCO_WORTH_WATCHING) {
        nap(worker);
    } else {
        lie_dormant(worker);
    }
}

void cco_worker_pass_on_watch(cco_worker *worker) {
    worker->is_lookout = false;
    if (CCO_LOAD(worker->pool->dormant, seq_cst) == 0) return;
    /* One entry of its own backlog needs no watching if that is what it will run next. */
    bool runs_own_backlog = !worker->loop.ready.first && cco_backlog_size(worker) > 0;
    if (backlogs_exceed(worker->pool, runs_own_backlog)) cco_pool_recruit(worker->pool);
}

bool cco_worker_end_dormancy(cco_worker *worker) {
    if (!CCO_LOAD(worker->is_dormant, relaxed) || !atomic_exchange(&worker->is_dormant, false)) return false;
    atomic_fetch_sub(&worker->pool->dormant, 1);
    return true;
}

void cco_pool_recruit_slowly(cco_pool *pool) {
    CCO_EACH_WORKER (each, pool) {
        if (!cco_worker_end_dormancy(each)) continue;
        cco_loop_poke(&each->loop);
        return;
    }
}
