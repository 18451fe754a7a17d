/* Pinning: code asks to come back to the same thread after every wait.
 *
 * Most loops keep their thread, and then there is nothing to do. Without a loop, wait.c refuses the wait. A balanced
 * pool neither moves a coroutine that has `pinned_to` nor runs it elsewhere, and keeps a thread that counts any pins.
 */
#pragma once

#include "task/coroutine.h"

/* A fiber's `pinning`. A generator's body that has none of its own has its consumer's. */
enum { CCO_UNPINNED, CCO_PINNED, CCO_PINS_HIDDEN /* on a visit: a pin holds only where it was taken */ };

/* Whether the running fiber, or one that it is a generator for, is inside an isolated deinit. The Swift runtime then
 * has a record on that stack, and keeps the address of this thread's word in order to unlink the record afterwards. */
CCO_INLINE bool cco_holds_executor_record(cco_fiber *fiber) {
    for (void *record = *cco_fibers_of(cco_this_thread())->swift_words[CCO_SWIFT_EXECUTOR];;) {
        if (CCO_UNLIKELY(record) && record != &fiber->lent_executor) return true;
        if (!fiber->generator) return false;
        fiber = fiber->consumer;
        record = fiber->swift_words[CCO_SWIFT_EXECUTOR];
    }
}

/* For the running fiber. */
CCO_INLINE bool cco_is_pinned(cco_fiber *fiber) {
    if (cco_holds_executor_record(fiber)) return true;
    while (fiber->pinning == CCO_UNPINNED && fiber->generator) fiber = fiber->consumer;
    return fiber->pinning == CCO_PINNED;
}

/* A quick test, which is true whenever cco_is_pinned is. */
CCO_INLINE bool cco_may_be_pinned(cco_thread *thread, cco_fiber *fiber) {
    return fiber->generator || fiber->pinning == CCO_PINNED || *cco_fibers_of(thread)->swift_words[CCO_SWIFT_EXECUTOR];
}

/* Around an absence from the thread. The first returns NULL if the running code is not pinned. */
cco_thread *cco_pin_take(cco_thread *thread);
void cco_pin_give_back(cco_thread *pin);
