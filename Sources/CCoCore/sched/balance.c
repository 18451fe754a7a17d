/* When a balanced pool moves a started coroutine. It goes by the time between calls: coroutines that only talk are
 * several times faster on one thread, and those that compute want a CPU each.
 *
 *   - An idle worker takes half of the ready coroutines of one that it has seen working slowly for a while.
 *   - A worker that does nothing but answer another, which does nothing but answer it, sends its coroutines there.
 *
 * Only a ready coroutine moves, since nobody else has a pointer to its waiter. It arrives through the backlog, as a
 * visitor does. Its timers stay where they are, and its descriptors follow at its next wait for them. */
#include "loop/ownership.h"
#include "sched/backlog.h"

/* About what a message between two CPUs costs. With less work than this for each call, a second CPU gains nothing. */
enum { LABOUR_FOR_A_CALL = 500 };
/* The shortest time over which a worker's pace is judged. */
#define OBSERVATION (20 * CCO_MICROSECOND)
/* How long a worker that was needed keeps looking, so that work which comes in short bursts need not wait for the
 * monitor each time. */
#define WATCH (2 * CCO_MILLISECOND)
#define BRIEF_WATCH (500 * CCO_MICROSECOND)

enum { SPELLS_TO_REJOIN = 128, LARGEST_MOVE = 256 };

bool cco_is_laborious(uint32_t calls, int64_t time) { return (int64_t)calls * LABOUR_FOR_A_CALL < time; }

/* The owner writes the queue's head plainly. One aligned word cannot be torn, and it is only compared with NULL. */
__attribute__((no_sanitize("thread"))) CCO_NOINLINE bool cco_worker_seems_to_have_ready(cco_worker *worker) {
    return *(cco_waiter *volatile *)&worker->loop.ready.first || CCO_LOAD(worker->loop.has_news, relaxed);
}

/* The caller holds the loop of `from`, or has seized it. The new worker takes its reference to the pool first. */
static void move(cco_waiter *waiter, cco_worker *from, cco_worker *to) {
    cco_worker_place(to, cco_runnable_of(waiter), CCO_PLACED);
    cco_worker_count_residents(from, -1);
}

/* Every other one, starting with the oldest. */
static bool take_half(cco_worker *worker, cco_worker *victim) {
    cco_loop *loop = &victim->loop;
    cco_thread *owner = cco_loop_seize(loop);
    if (!owner) return false;
    cco_loop_take_inbox(loop);
    cco_queue kept = {0};
    cco_queue taken = {0};
    for (unsigned movable = 0; loop->ready.first && movable < 2 * LARGEST_MOVE;) {
        cco_waiter *waiter = cco_queue_pop(&loop->ready);
        cco_queue_push(!cco_coroutine_of(waiter)->pinned_to && movable++ % 2 == 0 ? &taken : &kept, waiter);
    }
    cco_queue_append(&kept, &loop->ready);
    loop->ready = kept;
    bool took_any = taken.first;
    while (taken.first) move(cco_queue_pop(&taken), victim, worker);
    cco_loop_end_seizure(loop, owner);
    return took_any;
}

/* A different one each time. */
static cco_worker *busy_with_ready(cco_worker *worker) {
    size_t count = CCO_LOAD(worker->pool->running, acquire);
    for (size_t i = 0; i < count; i++) {
        if (++worker->next_candidate >= count) worker->next_candidate = 0;
        cco_worker *other = &worker->pool->workers[worker->next_candidate];
        if (!CCO_LOAD(other->is_idle, relaxed) && cco_worker_seems_to_have_ready(other)) return other;
    }
    return NULL;
}

static bool has_not_rested_since(cco_ready_sighting *seen) {
    return CCO_LOAD(seen->victim->spells, relaxed) == seen->spells && !CCO_LOAD(seen->victim->is_idle, relaxed);
}

cco_relief cco_worker_relieve_another(cco_worker *worker) {
    cco_ready_sighting *seen = &worker->ready_sighting;
    cco_worker *victim = seen->victim;
    int64_t now = cco_clock();
    bool is_asked = now < CCO_LOAD(worker->watches_until, relaxed);
    if (victim && has_not_rested_since(seen)) {
        if (now - seen->time < OBSERVATION) return CCO_WORTH_WATCHING;
        bool is_slow = cco_is_laborious(CCO_LOAD(victim->loop.calls, relaxed) - seen->calls, now - seen->time);
        seen->victim = NULL;
        if (is_slow && cco_worker_seems_to_have_ready(victim) && take_half(worker, victim)) {
            CCO_STORE(worker->watches_until, now + WATCH, relaxed);
            return CCO_TAKEN;
        }
    }
    seen->victim = NULL;
    if (victim && !is_asked) return CCO_NOTHING_TO_TAKE;
    victim = busy_with_ready(worker);
    if (!victim) return is_asked ? CCO_WORTH_WATCHING : CCO_NOTHING_TO_TAKE;
    *seen = (cco_ready_sighting){victim, CCO_LOAD(victim->spells, relaxed), CCO_LOAD(victim->loop.calls, relaxed), now};
    return CCO_WORTH_WATCHING;
}

static void ask_to_watch(cco_worker *worker, int64_t time) {
    CCO_STORE(worker->watches_until, cco_clock() + time, relaxed);
    cco_worker_end_dormancy(worker);
    cco_loop_poke(&worker->loop);
}

bool cco_pool_ask_for_relief(cco_pool *pool) {
    CCO_EACH_WORKER (each, pool) {
        if (!CCO_LOAD(each->is_idle, relaxed)) continue;
        ask_to_watch(each, WATCH);
        return true;
    }
    return false;
}

/* It ends every doze. And the end of one computation often starts the next ones: two workers watch for those, since
 * either may be the one on which they queue. */
void cco_pool_offer_cpu(cco_pool *pool) {
    int asked = 0;
    CCO_EACH_WORKER (each, pool) {
        if (!CCO_LOAD(each->is_idle, relaxed)) continue;
        if (asked++ < 2 || CCO_LOAD(each->loop.is_dozing, relaxed)) ask_to_watch(each, BRIEF_WATCH);
    }
}

/* Only towards the front of the pool, so that two workers never swap. */
static cco_worker *partner_to_rejoin(cco_worker *worker) {
    if (CCO_LIKELY(CCO_LOAD(worker->talkative_spells, relaxed) < SPELLS_TO_REJOIN)) return NULL;
    CCO_STORE(worker->talkative_spells, 0, relaxed);
    cco_loop *poster = CCO_LOAD(worker->loop.last_poster, relaxed);
    for (cco_worker *other = worker->pool->workers; other < worker; other++) {
        if (&other->loop == poster && CCO_LOAD(other->talkative_spells, relaxed) >= SPELLS_TO_REJOIN / 4) return other;
    }
    return NULL;
}

/* NULL for one that stays. */
static cco_worker *destination(cco_worker *worker) {
    cco_pool *pool = worker->pool;
    if (CCO_LIKELY(pool->policy != CCO_POOL_RESTLESS))
        return worker == pool->workers ? NULL : partner_to_rejoin(worker);
    return worker + 1 < pool->workers + CCO_LOAD(pool->running, acquire) ? worker + 1 : pool->workers;
}

cco_runnable *cco_worker_take_ready(cco_worker *worker) {
    cco_worker *elsewhere = destination(worker);
    for (cco_waiter *waiter; (waiter = cco_queue_pop(&worker->loop.ready));) {
        cco_thread *pin = cco_coroutine_of(waiter)->pinned_to;
        if (CCO_LIKELY(pin ? pin == cco_this_thread() : !elsewhere)) return cco_runnable_of(waiter);
        if (pin) {
            cco_loop_post(pin->pinned_inbox, waiter);
        } else {
            move(waiter, worker, elsewhere);
        }
    }
    return NULL;
}

void cco_worker_begin_spell(cco_worker *worker) {
    CCO_BUMP(worker->spells, 1);
    CCO_STORE(worker->is_idle, false, seq_cst); /* see monitor.c */
    cco_monitor_rouse(worker->pool);
    worker->spell_began = cco_clock();
    worker->calls_before_spell = CCO_LOAD(worker->loop.calls, relaxed);
}

/* A spell in which nothing ran, such as the end of a nap, says nothing. */
void cco_worker_end_spell(cco_worker *worker) {
    uint32_t calls = CCO_LOAD(worker->loop.calls, relaxed) - worker->calls_before_spell;
    if (calls == 0) return;
    bool only_talked = !cco_is_laborious(calls, cco_clock() - worker->spell_began);
    CCO_STORE(worker->talkative_spells, only_talked ? CCO_LOAD(worker->talkative_spells, relaxed) + 1 : 0, relaxed);
}
