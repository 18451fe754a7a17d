/* When work moves to another worker. Coroutines that only talk are several times faster on one thread, and those that
 * compute want a CPU each. So it goes by a worker's pace: the time between its coroutines' calls.
 *
 *   - An idle worker steals half of a backlog that has waited: briefly behind computing, or long behind talk.
 *   - It also steals half of the ready coroutines of a worker that computes.
 *   - A worker that talks, and wakes a coroutine of an idle worker that talked, keeps that coroutine.
 *
 * A pinning pool has only the first rule, and deals coroutines out evenly as they start instead. A coroutine that moves
 * leaves its timers where they are. Its descriptors follow at its next wait for them. */
#include "loop/ownership.h"
#include "sched/pool.h"

/* About what a message between two CPUs costs. With less work than this for each call, a second CPU gains nothing. */
#define WORK_FOR_A_CALL (CCO_MICROSECOND / 2)
/* About what waking a thread costs. Work that has waited for less is not worth moving, and neither is a burst of work
 * that is shorter. */
#define WAKE_COST (5 * CCO_MICROSECOND)
/* The shortest time over which a worker judges its own pace. */
#define SAMPLE (4 * WAKE_COST)

/* Bounds how long a thief keeps a backlog locked, or looks for a coroutine that is not pinned. */
enum { LARGEST_THEFT = 256 };

static void begin_sample(cco_worker *worker, int64_t now, bool is_computing) {
    CCO_STORE(worker->pace.is_computing, is_computing, relaxed);
    CCO_STORE(worker->pace.sample_began, now, relaxed);
    CCO_STORE(worker->pace.calls_before_sample, CCO_LOAD(worker->loop.calls, relaxed), relaxed);
}

static void judge(cco_worker *worker, int64_t now, int64_t shortest) {
    int64_t time = now - CCO_LOAD(worker->pace.sample_began, relaxed);
    uint32_t calls = CCO_LOAD(worker->loop.calls, relaxed) - CCO_LOAD(worker->pace.calls_before_sample, relaxed);
    if (time >= shortest) begin_sample(worker, now, calls * WORK_FOR_A_CALL < time);
}

void cco_pace_resume(cco_worker *worker) {
    int64_t now = cco_clock();
    CCO_BUMP(worker->pace.sample_began, now - CCO_LOAD(worker->changed_at, relaxed));
    CCO_STORE(worker->changed_at, now, relaxed);
    CCO_BUMP(worker->loop.calls, WAKE_COST / WORK_FOR_A_CALL);
}

void cco_pace_pause(cco_worker *worker) {
    int64_t now = cco_clock();
    judge(worker, now, SAMPLE);
    CCO_STORE(worker->changed_at, now, relaxed);
}

/* A coroutine's calls are counted when its turn ends, so this sample must be as long as a whole turn of talk. */
void cco_pace_observe(cco_worker *worker, int64_t now) { judge(worker, now, CCO_QUICK_LOOK); }

/* The owner writes the queue's head plainly. One aligned word cannot be torn, and it is only compared with NULL. */
__attribute__((no_sanitize("thread"))) CCO_NOINLINE bool cco_worker_has_ready(cco_worker *worker) {
    return *(cco_waiter *volatile *)&worker->loop.ready.first || CCO_LOAD(worker->loop.has_news, relaxed);
}

static bool backlog_waits(cco_worker *worker, int64_t now, bool is_eager) {
    return cco_backlog_size(&worker->backlog) > 0 &&
           cco_backlog_age(&worker->backlog, now) >= (is_eager ? WAKE_COST : CCO_LOOK);
}

static bool ready_wait(cco_worker *worker, int64_t now) {
    return worker->loop.is_movable && cco_worker_is_computing(worker) &&
           now - CCO_LOAD(worker->changed_at, relaxed) >= SAMPLE && cco_worker_has_ready(worker);
}

/* Behind computing, a backlog has waited long enough by the time that a thief is awake. */
bool cco_worker_needs_help(cco_worker *worker, int64_t now) {
    return backlog_waits(worker, now, false) || ready_wait(worker, now) ||
           (cco_worker_is_computing(worker) && cco_backlog_size(&worker->backlog) > 0);
}

void cco_pool_wake_idle_worker(cco_pool *pool) {
    CCO_EACH_WORKER (each, pool) {
        if (!cco_worker_is_idle(each) || CCO_LOAD(each->loop.has_news, relaxed)) continue;
        cco_loop_poke(&each->loop);
        return;
    }
}

/* The arrivals come first, so that the pool never seems empty. */
static void count_move(cco_worker *from, cco_worker *to, uint32_t count) {
    atomic_fetch_add(&to->arrivals, count);
    atomic_fetch_add(&from->departures, count);
}

/* Leaves the two backlogs equally long. In a pinning pool it is slow to undo an even deal. */
static bool steal_backlog(cco_worker *thief, cco_worker *victim, int64_t now) {
    bool is_eager = cco_worker_is_computing(victim) &&
                    (victim->loop.is_movable || cco_worker_load(thief) + 1 < cco_worker_load(victim));
    if (!backlog_waits(victim, now, is_eager)) return false;
    uint32_t theirs = cco_backlog_size(&victim->backlog);
    uint32_t ours = cco_backlog_size(&thief->backlog);
    uint32_t share = theirs > ours ? (theirs - ours + 1) / 2 : 0;
    uint32_t count = cco_backlog_move(&victim->backlog, &thief->backlog, share < LARGEST_THEFT ? share : LARGEST_THEFT);
    count_move(victim, thief, count);
    return count > 0;
}

/* Every other one, starting with the oldest. Only a ready coroutine can move: nobody else points to its waiter. */
static bool steal_ready(cco_worker *thief, cco_worker *victim) {
    cco_loop *loop = &victim->loop;
    cco_thread *owner = cco_loop_seize(loop);
    if (!owner) return false;
    cco_loop_take_inbox(loop);
    cco_queue kept = {0};
    for (unsigned movable = 0, pinned = 0; loop->ready.first && pinned < LARGEST_THEFT;) {
        cco_waiter *waiter = cco_queue_pop(&loop->ready);
        bool is_pinned = cco_coroutine_of(waiter)->pinned_to;
        pinned += is_pinned;
        if (is_pinned || movable++ % 2 == 1) {
            cco_queue_push(&kept, waiter);
        } else {
            waiter->loop = &thief->loop;
            cco_queue_push(&thief->loop.ready, waiter);
        }
    }
    cco_queue_append(&kept, &loop->ready);
    loop->ready = kept;
    cco_loop_poke(loop); /* the news may have been a poke, which is the owner's to see */
    cco_loop_end_seizure(loop, owner);
    return thief->loop.ready.first;
}

/* A different one each time, which may be the worker itself. */
static cco_worker *next_peer(cco_worker *worker) {
    if (++worker->next_peer >= CCO_LOAD(worker->pool->running, acquire)) worker->next_peer = 0;
    return &worker->pool->workers[worker->next_peer];
}

bool cco_worker_steal(cco_worker *thief) {
    for (size_t i = CCO_LOAD(thief->pool->running, acquire); i > 0; i--) {
        cco_worker *victim = next_peer(thief);
        if (cco_worker_is_idle(victim)) continue;
        int64_t now = cco_clock();
        if (!steal_backlog(thief, victim, now) && !(ready_wait(victim, now) && steal_ready(thief, victim))) continue;
        begin_sample(thief, CCO_LOAD(thief->changed_at, relaxed), cco_worker_is_computing(victim));
        return true;
    }
    return false;
}

/* A worker that is never idle would not steal, and its few clients would be served far more often than another's many.
 */
void cco_worker_even_out(cco_worker *worker) {
    if (!cco_worker_is_computing(worker)) return;
    cco_worker *peer = next_peer(worker);
    uint32_t theirs = cco_backlog_size(&peer->backlog);
    if (theirs > 2 * cco_backlog_size(&worker->backlog) + 2) steal_backlog(worker, peer, cco_clock());
}

/* The launcher is not counted, so a parent and its only child stay together. Nothing is dealt twice, or back. */
bool cco_worker_deal(cco_worker *worker, cco_runnable *work) {
    if (work->is_job || work->has_moved) return false;
    uint64_t load = cco_worker_load(worker);
    uint64_t unstarted = cco_backlog_size(&worker->backlog) + 1;
    if (load <= unstarted + 1) return false;
    cco_worker *peer = next_peer(worker);
    if (peer == worker) peer = next_peer(worker);
    if (cco_worker_load(peer) + 1 >= load - unstarted) return false;
    work->has_moved = true;
    count_move(worker, peer, 1);
    cco_worker_give(peer, work);
    return true;
}

void cco_pool_wake_across(cco_coroutine *coroutine, cco_thread *thread) {
    cco_waiter *waiter = &coroutine->ready.waiter;
    cco_worker *home = (cco_worker *)waiter->loop;
    cco_worker *waker = (cco_worker *)thread->loop;
    /* Acquire: a worker that has gone idle has finished switching away from the coroutine, which may then run here. */
    if (!CCO_LOAD(home->is_idle, acquire) || !cco_loop_is_driven_by(&waker->loop, thread)) {
        cco_loop_post(&home->loop, waiter);
    } else if (cco_worker_is_computing(waker) || cco_worker_is_computing(home) || coroutine->pinned_to) {
        /* Waking a thread is slow, and would make talk across two workers pass for computing. */
        int64_t start = cco_clock();
        cco_loop_post(&home->loop, waiter);
        CCO_BUMP(waker->pace.sample_began, cco_clock() - start);
    } else {
        waiter->loop = &waker->loop;
        cco_loop_deliver(&waker->loop, thread, waiter);
    }
}
