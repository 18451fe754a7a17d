#include "task/pin.h"

cco_thread *cco_pin_take(cco_thread *thread) {
    if (CCO_LIKELY(!cco_is_pinned(thread->fiber))) return NULL;
    CCO_BUMP(cco_tasks_of(thread)->pins, 1);
    return thread->fiber->coroutine->pinned_to = thread;
}

void cco_pin_give_back(cco_thread *pin) {
    if (CCO_LIKELY(!pin)) return;
    cco_thread *thread = cco_this_thread();
    assert(thread == pin);
    thread->fiber->coroutine->pinned_to = NULL;
    CCO_BUMP(cco_tasks_of(thread)->pins, -1);
}

void cco_pin_enter(cco_frame *frame) {
    cco_fiber *fiber = cco_this_thread()->fiber;
    *CCO_FRAME_AS(uint8_t, frame) = fiber->pinning;
    fiber->pinning = CCO_PINNED;
}

void cco_pin_leave(cco_frame *frame) { cco_this_thread()->fiber->pinning = *CCO_FRAME_AS(uint8_t, frame); }
