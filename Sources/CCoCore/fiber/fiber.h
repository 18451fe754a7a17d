/* A fiber is a stack and what is needed to continue on it. Its record sits at the top of that stack. */
#pragma once

#include "core/waiter.h"
#include "fiber/stack.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define CCO_ASAN 1
#else
#define CCO_ASAN 0
#endif
#if __has_feature(thread_sanitizer) || defined(__SANITIZE_THREAD__)
#define CCO_TSAN 1
#else
#define CCO_TSAN 0
#endif
#define CCO_SANITIZED (CCO_ASAN || CCO_TSAN)

enum { CCO_SWIFT_ACCESSES, CCO_SWIFT_TASK, CCO_SWIFT_TASK_LOCALS, CCO_SWIFT_WORDS };

struct cco_fiber {
    void *stack_pointer;       /* first: the assembly relies on it */
    uintptr_t has_swift_words; /* whether any of `swift_words` is set */

    /* Whose code this is. cco_mask_enter hides these four. */
    cco_coroutine *coroutine; /* for a generator, its consumer's during a step */
    cco_region *region;       /* the innermost */
    cco_generator *generator;
    uint64_t serial; /* the generator's */

    cco_fiber *consumer; /* a generator's, during a step */

    void *swift_words[CCO_SWIFT_WORDS];

    cco_entry entry;      /* for a wait on one source; `waiter` is NULL between waits */
    const char *waits_on; /* on a coroutine's own fiber, even when a generator does the waiting */

    cco_stack stack; /* all NULL for a thread's own */
    void (*main)(cco_fiber *fiber);
    const char *name;
    cco_site site;
    void *swift_context[2]; /* when the accesses are swapped by runtime calls */
#if CCO_SANITIZED
    void *sanitizer_state;
    const void *sanitizer_bottom;
    size_t sanitizer_size;
#endif
};

/* `main` starts at the first switch, and ends with cco_fiber_exit. NULL, with a reason, when there is no stack. */
cco_fiber *cco_fiber_create(cco_thread *thread, uint8_t stack_class, void (*main)(cco_fiber *fiber));
__attribute__((noreturn)) void cco_fiber_exit(cco_fiber *fiber, cco_fiber *to, uintptr_t value);
void cco_fiber_destroy(cco_fiber *fiber, cco_thread *thread);

/* The return addresses on a suspended fiber. If it resumes meanwhile they are wrong, but reading them is safe. */
size_t cco_fiber_backtrace(const cco_fiber *fiber, uintptr_t *addresses, size_t capacity);
