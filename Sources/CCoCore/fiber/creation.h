/* Making a fiber and giving it back. A thread keeps a few that have ended, each still on its stack, so that a launch
 * takes no lock and finds the stack's top in its cache. They are of the default size, but for one of a thread's size,
 * on which CoKitLinux makes its blocking calls. */
#pragma once

#include "fiber/switch.h"

enum { CCO_MOST_SPARE_FIBERS = 16 };

/* A fiber that has only its `stack`. NULL, with a reason, when there is none. */
cco_fiber *cco_fiber_on_new_stack(uint8_t stack_class);
void cco_fibers_free_spares(cco_thread *thread);

/* These tell the sanitizers, in a build that has one. */
void cco_fiber_announce_birth(cco_fiber *fiber);
void cco_fiber_announce_death(cco_fiber *fiber);

CCO_INLINE cco_spare_fibers *cco_spare_fibers_for(cco_thread *thread, uint8_t stack_class) {
    return &cco_fibers_of(thread)->spares[stack_class != CCO_DEFAULT_STACK_CLASS];
}

/* A spare of that class, or NULL. */
CCO_INLINE cco_fiber *cco_fiber_take_spare(cco_thread *thread, uint8_t stack_class) {
    cco_spare_fibers *spares = cco_spare_fibers_for(thread, stack_class);
    cco_fiber *fiber = spares->first;
    if (CCO_UNLIKELY(!fiber || fiber->stack.size_class != stack_class)) return NULL;
    spares->first = fiber->next_spare;
    spares->count--;
    return fiber;
}

/* For a spare or one on a new stack. `main` starts at the first switch. */
CCO_INLINE void cco_fiber_init(cco_fiber *fiber, cco_thread *thread, cco_fiber_main main) {
    cco_count_add(thread, CCO_COUNT_STACKS, 1);
    cco_saved_registers *registers = (cco_saved_registers *)fiber - 1;
    *registers = (cco_saved_registers){.argument = fiber, .return_address = cco_fiber_base};
#if defined(__x86_64__)
    registers->rounded[0] = 1; /* to nearest */
    registers->rounded[1] = -1;
#endif
    memset(fiber, 0, offsetof(cco_fiber, entry));
    fiber->stack_pointer = registers;
    fiber->entry.waiter = NULL;
    fiber->entry.status = CCO_OK;
    fiber->name = NULL;
    fiber->main = main;
    fiber->swift_context[0] = fiber->swift_context[1] = NULL;
    if (CCO_SANITIZED) cco_fiber_announce_birth(fiber);
}

/* NULL, with a reason, when there is no stack. */
CCO_INLINE cco_fiber *cco_fiber_create(cco_thread *thread, uint8_t stack_class, cco_fiber_main main) {
    cco_fiber *fiber = cco_fiber_take_spare(thread, stack_class);
    if (CCO_UNLIKELY(!fiber) && !(fiber = cco_fiber_on_new_stack(stack_class))) return NULL;
    cco_fiber_init(fiber, thread, main);
    return fiber;
}

/* The limits may be passed by a few, if other fibers end between this and cco_fiber_keep. */
CCO_INLINE bool cco_fiber_is_worth_keeping(cco_fiber *fiber, cco_thread *thread) {
    uint8_t stack_class = fiber->stack.size_class;
    unsigned count = cco_spare_fibers_for(thread, stack_class)->count;
    if (CCO_LIKELY(stack_class == CCO_DEFAULT_STACK_CLASS)) return count < CCO_MOST_SPARE_FIBERS;
    return stack_class == CCO_THREAD_STACK_CLASS && count == 0;
}

/* Only this thread can take it, so it may be the running fiber, if that does nothing more but leave. */
CCO_INLINE void cco_fiber_keep(cco_fiber *fiber, cco_thread *thread) {
    cco_spare_fibers *spares = cco_spare_fibers_for(thread, fiber->stack.size_class);
    fiber->next_spare = spares->first;
    spares->first = fiber;
    spares->count++;
}

CCO_INLINE void cco_fiber_destroy(cco_fiber *fiber, cco_thread *thread) {
    if (CCO_SANITIZED) cco_fiber_announce_death(fiber);
    cco_count_add(thread, CCO_COUNT_STACKS, -1);
    if (CCO_LIKELY(cco_fiber_is_worth_keeping(fiber, thread))) {
        cco_fiber_keep(fiber, thread);
    } else {
        cco_stack_return_to_pool(fiber->stack);
    }
}
