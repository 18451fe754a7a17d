/* Making a fiber and giving it back. A thread keeps a few that have ended, each still on its stack, so that a launch
 * takes no lock and finds the stack's top in its cache. */
#pragma once

#include "fiber/switch.h"

enum { CCO_MOST_SPARE_FIBERS = 16 };

/* A fiber that has only its `stack`. NULL, with a reason, when there is none. */
cco_fiber *cco_fiber_on_new_stack(uint8_t stack_class);
void cco_fibers_free_spares(cco_thread *thread);

/* These tell the sanitizers, in a build that has one. */
void cco_fiber_announce_birth(cco_fiber *fiber);
void cco_fiber_announce_death(cco_fiber *fiber);

/* A spare of that class, or NULL. Only stacks of the default size are kept. */
CCO_INLINE cco_fiber *cco_fiber_take_spare(cco_thread *thread, uint8_t stack_class) {
    cco_fiber *fiber = cco_fibers_of(thread)->spare_fibers;
    if (CCO_UNLIKELY(!fiber || stack_class != CCO_DEFAULT_STACK_CLASS)) return NULL;
    cco_fibers_of(thread)->spare_fibers = fiber->next_spare;
    cco_fibers_of(thread)->spare_fiber_count--;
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

CCO_INLINE void cco_fiber_destroy(cco_fiber *fiber, cco_thread *thread) {
    if (CCO_SANITIZED) cco_fiber_announce_death(fiber);
    cco_count_add(thread, CCO_COUNT_STACKS, -1);
    if (CCO_LIKELY(fiber->stack.size_class == CCO_DEFAULT_STACK_CLASS &&
                   cco_fibers_of(thread)->spare_fiber_count < CCO_MOST_SPARE_FIBERS)) {
        fiber->next_spare = cco_fibers_of(thread)->spare_fibers;
        cco_fibers_of(thread)->spare_fibers = fiber;
        cco_fibers_of(thread)->spare_fiber_count++;
    } else {
        cco_stack_return_to_pool(fiber->stack);
    }
}
