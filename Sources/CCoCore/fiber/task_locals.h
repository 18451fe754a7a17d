/* Passing Swift's task-local values on to code that runs on another stack. */
#pragma once

#include "fiber/fiber.h"
#include "host/fiber.h"

CCO_INLINE bool cco_task_locals_may_be_bound(cco_thread *thread) {
    return (uintptr_t)*cco_fibers_of(thread)->watched_words[CCO_SWIFT_EXECUTOR] |
           (uintptr_t)*cco_fibers_of(thread)->watched_words[CCO_SWIFT_TASK_LOCALS];
}

/* cco_task_locals_capture, with no call where no value can be bound. */
CCO_INLINE cco_task_locals *cco_task_locals_of(cco_thread *thread) {
    return cco_task_locals_may_be_bound(thread) ? cco_task_locals_capture() : NULL;
}

/* cco_task_locals_call, for `locals` that may be NULL. */
CCO_INLINE void cco_task_locals_enter(cco_task_locals *locals, cco_completion entry, void *context) {
    if (CCO_UNLIKELY(locals)) {
        cco_task_locals_call(locals, entry, context);
    } else {
        entry(context, CCO_OK);
    }
}

/* Shows the calling code's values to a suspended Task that has none, with no copy. The caller's bindings must stand
 * until it has taken them back. */
void cco_task_locals_lend(void *task);
void cco_task_locals_take_back(void *task);

/* For the probe: whether the list at `head` starts with a binding of `key`, laid out as expected. */
bool cco_task_locals_start_with(const void *head, const void *key);
