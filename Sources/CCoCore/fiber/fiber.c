#include "fiber/guard.h"
#include "fiber/swift_state.h"
#include "fiber/switch.h"

#if CCO_ASAN
#include <sanitizer/asan_interface.h>
#endif
#if CCO_TSAN
#include <sanitizer/tsan_interface.h>
#endif

/* Called by cco_fiber_base. */
CCO_HIDDEN cco_fiber_exit cco_fiber_begin(cco_fiber *fiber);

/* A running fiber's own copies are NULL, so a plain switch need not write them. */
CCO_INLINE void swap_swift_words(cco_thread *thread, cco_fiber *from, cco_fiber *to) {
    for (int i = 0; i < CCO_SWIFT_WORDS; i++) {
        void **word = cco_fibers_of(thread)->swift_words[i];
        from->has_swift_words |= (uintptr_t)(from->swift_words[i] = *word);
        *word = to->swift_words[i];
        to->swift_words[i] = NULL;
    }
    to->has_swift_words = 0;
}

/* Code that an actor's code runs on another fiber is still isolated to that actor. The fiber gets a copy of the
 * executor's record, since it may outlast the frame that holds the original, and a record that the runtime has put on
 * the fiber's own stack links to the one before it. */
CCO_INLINE void lend_executor(cco_thread *thread, cco_fiber *to) {
    const cco_executor_record *current = *cco_fibers_of(thread)->swift_words[CCO_SWIFT_EXECUTOR];
    void **seen = &to->swift_words[CCO_SWIFT_EXECUTOR];
    if (current && current->executor.identity) {
        to->lent_executor = (cco_executor_record){.executor = current->executor};
        if (!*seen) *seen = &to->lent_executor;
    } else if (*seen) {
        to->lent_executor = (cco_executor_record){0};
        if (*seen == &to->lent_executor) *seen = NULL;
    }
}

CCO_INLINE void before_switch(cco_thread *thread, cco_fiber *from, cco_fiber *to, bool for_good) {
    if (CCO_UNLIKELY(cco_fibers_of(thread)->swaps_by_calls)) cco_swift_swap_by_calls(from, to);
    swap_swift_words(thread, from, to);
#if CCO_ASAN
    cco_fibers_of(thread)->switched_from = from;
    __sanitizer_start_switch_fiber(for_good ? NULL : &from->sanitizer_state, to->sanitizer_bottom, to->sanitizer_size);
#elif CCO_TSAN
    from->sanitizer_state = __tsan_get_current_fiber();
    __tsan_release(&thread->fiber); /* what the assembly does by storing it; see loop/ownership.h */
    __tsan_switch_to_fiber(to->sanitizer_state, 0);
#endif
    (void)for_good;
}

CCO_INLINE void after_switch(cco_fiber *fiber) {
#if CCO_ASAN
    /* This is how a thread's own stack gets its bounds. Any other fiber may belong to another thread by now. */
    cco_fiber *root = cco_this_thread()->root;
    bool left_root = cco_fibers_of(cco_this_thread())->switched_from == root;
    __sanitizer_finish_switch_fiber(fiber->sanitizer_state, left_root ? &root->sanitizer_bottom : NULL,
                                    left_root ? &root->sanitizer_size : NULL);
#endif
    (void)fiber;
}

__attribute__((noreturn)) CCO_NOINLINE static void leave_for_good(cco_fiber_exit exit) {
    cco_thread *thread = cco_this_thread();
    cco_fiber *fiber = thread->fiber;
    if (!cco_switch_is_plain(thread, exit.to)) before_switch(thread, fiber, exit.to, true);
    cco_switch_stacks(fiber, exit.to, exit.value, thread);
    __builtin_unreachable();
}

cco_fiber_exit cco_fiber_begin(cco_fiber *fiber) {
    after_switch(fiber);
    cco_fiber_exit exit = fiber->main(fiber);
#if defined(__x86_64__)
    cco_thread *thread = cco_thread_if_attached(); /* only a thread with a record runs a fiber */
    if (CCO_LIKELY(cco_switch_is_plain(thread, exit.to))) {
        thread->fiber = exit.to;
        return exit; /* cco_fiber_base does the rest */
    }
#endif
    leave_for_good(exit);
}

uintptr_t cco_fiber_switch_slowly(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread) {
    lend_executor(thread, to);
    before_switch(thread, from, to, false);
    uintptr_t result = cco_switch_stacks(from, to, value, thread);
    after_switch(from);
    return result;
}

cco_status cco_fiber_suspend_slowly(cco_fiber *from, cco_fiber *to, uintptr_t value, cco_thread *thread) {
    before_switch(thread, from, to, false);
    cco_status result = cco_switch_stacks_for_status(from, to, value, thread);
    after_switch(from);
    return result;
}

void cco_thread_watch_words(cco_thread *thread) {
    static void *never_null = &never_null;
    cco_fiber_state *state = cco_fibers_of(thread);
    bool has_observation = state->swift_words[CCO_SWIFT_READS] != &state->unswapped_word;
    bool needs_care = !state->prepared || state->swaps_by_calls || has_observation || CCO_SANITIZED;
    for (int i = 0; i < CCO_WATCHED_WORDS; i++)
        state->watched_words[i] = needs_care ? &never_null : state->swift_words[i];
    void ***executor = &state->watched_words[CCO_SWIFT_EXECUTOR];
    if (*executor == &state->unswapped_word) *executor = state->swift_words[CCO_SWIFT_TASK];
}

void cco_thread_prepare_slowly(cco_thread *thread) {
    cco_overflow_watch_thread();
    /* On a fiber, the words that the thread's own stack left behind were never saved. */
    if (thread->fiber == thread->root) cco_fibers_of(thread)->prepared = cco_swift_locate_words(thread);
    cco_thread_watch_words(thread);
}
