/* The one place that saves and restores all that belongs to a fiber rather than to a thread. */
#pragma once

#include "core/thread.h"

/* In assembly. Saves the callee-saved registers on this stack, continues on the other, stores `to` in `*running` and
 * makes the call that suspended `to` return `value`. */
uintptr_t cco_switch_stacks(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_fiber **running);

/* The same code. A tail call needs the caller's own return type. */
cco_status cco_switch_stacks_for_status(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_fiber **running);

uintptr_t cco_fiber_switch_slowly(cco_thread *thread, cco_fiber *from, cco_fiber *to, uintptr_t value);

CCO_INLINE void cco_swap_swift_words(cco_thread *thread, cco_fiber *from, cco_fiber *to) {
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) {
        void **word = thread->swift_words[i];
        from->swift_words[i] = *word;
        *word = to->swift_words[i];
    }
}

/* All the work comes before the switch, so that callers can make this a tail call. */
CCO_INLINE uintptr_t cco_fiber_switch(cco_thread *thread, cco_fiber *from, cco_fiber *to, uintptr_t value) {
    if (CCO_UNLIKELY(!thread->switches_plainly)) return cco_fiber_switch_slowly(thread, from, to, value);
    cco_swap_swift_words(thread, from, to);
    return cco_switch_stacks(from, to, value, &thread->fiber);
}

/* For a fiber that will be resumed with a status. */
CCO_INLINE cco_status cco_fiber_suspend(cco_thread *thread, cco_fiber *from, cco_fiber *to, uintptr_t value) {
    if (CCO_UNLIKELY(!thread->switches_plainly)) return (cco_status)cco_fiber_switch_slowly(thread, from, to, value);
    cco_swap_swift_words(thread, from, to);
    return cco_switch_stacks_for_status(from, to, value, &thread->fiber);
}
