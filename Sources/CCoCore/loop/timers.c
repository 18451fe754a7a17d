#include "loop/timers.h"
#include "loop/ownership.h"

static cco_timer *timer_at(cco_heap_node node) { return CCO_CONTAINER(node.place, cco_timer, place); }

int64_t cco_timer_due(cco_thread *thread, int64_t delay) {
    int64_t due;
    if (delay == CCO_NEVER) return CCO_NEVER;
    return __builtin_add_overflow(cco_loop_now(thread->loop), delay, &due) ? CCO_NEVER : due;
}

void cco_timer_start_on(cco_timer *timer, cco_loop *loop, int64_t due, cco_timer_fire fire) {
    cco_thread *thread = cco_this_thread();
    cco_timers *timers = &loop->timers;
    timer->fire = fire;
    timer->loop = loop;
    cco_lock_acquire(&timers->lock, thread);
    timer->pending = true;
    cco_heap_add(&timers->heap, &timer->place, due);
    bool is_sooner = due < CCO_LOAD(timers->next_check, relaxed);
    if (is_sooner) CCO_STORE(timers->next_check, due, relaxed);
    cco_lock_release(&timers->lock, thread);
    if (is_sooner && !cco_loop_is_driven_by(loop, thread)) cco_loop_poke(loop);
}

CCO_HOT void cco_timer_stop(cco_timer *timer, cco_thread *thread) {
    if (CCO_UNLIKELY(!timer->loop)) return;
    cco_timers *timers = &timer->loop->timers;
    cco_lock_acquire(&timers->lock, thread);
    if (timer->pending) cco_heap_remove(&timers->heap, &timer->place);
    cco_lock_release(&timers->lock, thread);
}

int64_t cco_timers_fire(cco_timers *timers, int64_t now) {
    cco_thread *thread = cco_this_thread();
    cco_queue claimed = {0};
    cco_timer_heap *heap = &timers->heap;
    cco_lock_acquire(&timers->lock, thread);
    while (heap->count > 0 && heap->nodes[0].due <= now) {
        cco_timer *timer = timer_at(heap->nodes[0]);
        cco_heap_remove(heap, &timer->place);
        timer->pending = false;
        timer->fire(timer, &claimed);
        if (CCO_UNLIKELY(timer->loop->is_simulated)) timer->loop = NULL; /* see cco_timers_abandon */
    }
    int64_t next = heap->count > 0 ? heap->nodes[0].due : CCO_NEVER;
    CCO_STORE(timers->next_check, next, relaxed);
    cco_lock_release(&timers->lock, thread);
    cco_wake_all(&claimed);
    return next;
}

void cco_timers_abandon(cco_timers *timers) {
    for (size_t i = 0; i < timers->heap.count; i++) timer_at(timers->heap.nodes[i])->loop = NULL;
    free(timers->heap.nodes);
}
