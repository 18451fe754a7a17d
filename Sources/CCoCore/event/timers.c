#include "event/timers.h"
#include "core/wait.h"
#include "event/background.h"

/* Never equal, so timers that fall due together fire in the order they were started. */
static int compare(const cco_timer *newcomer, const cco_timer *other) { return newcomer->due < other->due ? -1 : 1; }

RB_GENERATE_INTERNAL(cco_timer_tree, cco_timer, link, compare, __attribute__((unused)) static)

int64_t cco_timer_due(cco_thread *thread, int64_t delay) {
    int64_t due;
    if (delay == CCO_NEVER) return CCO_NEVER;
    return __builtin_add_overflow(cco_loop_now(thread->loop), delay, &due) ? CCO_NEVER : due;
}

void cco_timer_start_on(cco_timer *timer, cco_loop *loop, int64_t due, cco_timer_fire fire) {
    cco_thread *thread = cco_this_thread();
    cco_timers *timers = &loop->timers;
    timer->due = due;
    timer->fire = fire;
    timer->loop = loop;
    cco_lock_acquire(&timers->lock, thread);
    timer->pending = true;
    RB_INSERT(cco_timer_tree, &timers->tree, timer);
    bool is_sooner = due < CCO_LOAD(timers->next_check, relaxed);
    if (is_sooner) CCO_STORE(timers->next_check, due, relaxed);
    cco_lock_release(&timers->lock, thread);
    if (is_sooner && loop != thread->loop) cco_loop_poke(loop);
}

cco_status cco_timer_start(cco_timer *timer, cco_thread *thread, int64_t due, cco_timer_fire fire) {
    /* A generator may outlive its consumer's loop, so it uses that only where the time is virtual. */
    bool is_simulated = thread->loop && thread->loop->is_simulated;
    cco_coroutine *coroutine = thread->fiber->generator ? NULL : thread->fiber->coroutine;
    cco_loop *loop = is_simulated ? thread->loop : cco_loop_serving(coroutine);
    if (!loop) return CCO_OUT_OF_RESOURCES;
    cco_timer_start_on(timer, loop, due, fire);
    return CCO_OK;
}

void cco_timer_stop(cco_timer *timer, cco_thread *thread) {
    if (CCO_UNLIKELY(!timer->loop)) return;
    cco_timers *timers = &timer->loop->timers;
    cco_lock_acquire(&timers->lock, thread);
    if (timer->pending) RB_REMOVE(cco_timer_tree, &timers->tree, timer);
    cco_lock_release(&timers->lock, thread);
}

int64_t cco_timers_fire(cco_timers *timers, int64_t now) {
    cco_thread *thread = cco_this_thread();
    cco_queue claimed = {0};
    cco_timer *timer;
    cco_lock_acquire(&timers->lock, thread);
    while ((timer = RB_MIN(cco_timer_tree, &timers->tree)) && timer->due <= now) {
        RB_REMOVE(cco_timer_tree, &timers->tree, timer);
        timer->pending = false;
        timer->fire(timer, &claimed);
        if (CCO_UNLIKELY(timer->loop->is_simulated)) timer->loop = NULL; /* see cco_timers_abandon */
    }
    int64_t next = timer ? timer->due : CCO_NEVER;
    CCO_STORE(timers->next_check, next, relaxed);
    cco_lock_release(&timers->lock, thread);
    cco_wake_all(&claimed);
    return next;
}

void cco_timers_abandon(cco_timers *timers) {
    for (cco_timer *timer; (timer = RB_ROOT(&timers->tree));) {
        RB_REMOVE(cco_timer_tree, &timers->tree, timer);
        timer->loop = NULL;
    }
}
