/* The one place that saves and restores all that belongs to a fiber rather than to a thread. */
#pragma once

#include "base/thread.h"
#include "fiber/fiber.h"

/* What cco_switch_stacks leaves on a suspended stack, lowest address first. */
typedef struct {
#if defined(__x86_64__)
    int32_t rounded[2];
    uintptr_t r15_to_r12[4];
    cco_fiber *argument; /* rbx */
#else
    uint64_t fpcr;
    uint64_t padding;
    uint64_t d8_to_d15[8];
    cco_fiber *argument; /* x19 */
    uintptr_t x20_to_x28[9];
#endif
    uintptr_t frame_pointer;
    void (*return_address)(void);
} cco_saved_registers;

/* In assembly: the base frame of every fiber. */
void cco_fiber_base(void);

/* Sets `watched_words` from the rest of the record. */
void cco_thread_watch_words(cco_thread *thread);
void cco_thread_prepare_slowly(cco_thread *thread);

/* Before the thread switches to a fiber. */
CCO_INLINE void cco_thread_prepare(cco_thread *thread) {
    if (CCO_UNLIKELY(!cco_fibers_of(thread)->prepared)) cco_thread_prepare_slowly(thread);
}

/* In assembly. Saves the callee-saved registers on this stack, continues on the other, makes `to` the thread's fiber
 * and makes the call that suspended `to` return `value`. */
uintptr_t cco_switch_stacks(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread);

/* The same code. A tail call needs the caller's own return type. */
cco_status cco_switch_stacks_for_status(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread);

/* The same two, with Swift's words swapped and the sanitizers told. */
uintptr_t cco_fiber_switch_slowly(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread);
cco_status cco_fiber_suspend_slowly(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread);

/* Most code suspends outside any exclusive access, Task or task-local value, and then there is nothing to swap. */
CCO_INLINE bool cco_switch_is_plain(cco_thread *thread, cco_fiber *to) {
    uintptr_t any = to->has_swift_words;
    for (int i = 0; i < CCO_WATCHED_WORDS; i++) any |= (uintptr_t)*cco_fibers_of(thread)->watched_words[i];
    return !any;
}

/* To a fiber that runs on behalf of `from`, and so on its executor.
 * All the work comes before the switch, so that callers can make this a tail call. */
CCO_INLINE uintptr_t cco_fiber_switch(cco_thread *thread, cco_fiber *from, cco_fiber *to, uintptr_t value) {
    if (CCO_UNLIKELY(!cco_switch_is_plain(thread, to))) return cco_fiber_switch_slowly(from, to, value, thread);
    return cco_switch_stacks(from, to, value, thread);
}

/* For a fiber that will be resumed with a status. */
CCO_INLINE cco_status cco_fiber_suspend(cco_thread *thread, cco_fiber *from, cco_fiber *to, uintptr_t value) {
    if (CCO_UNLIKELY(!cco_switch_is_plain(thread, to))) return cco_fiber_suspend_slowly(from, to, value, thread);
    return cco_switch_stacks_for_status(from, to, value, thread);
}
