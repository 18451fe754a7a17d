/* A fiber is a stack and what is needed to continue on it. Its record sits at the top of that stack. */
#pragma once

#include "base/thread.h"
#include "claim/waiter.h"
#include "fiber/stack.h"

/* See fiber/swift_state.c. A switch looks only at the first three: a Task never runs without an executor, and few
 * processes have the last. */
enum {
    CCO_SWIFT_ACCESSES,
    CCO_SWIFT_EXECUTOR,
    CCO_SWIFT_TASK_LOCALS,
    CCO_SWIFT_TASK,
    CCO_SWIFT_READS,
    CCO_SWIFT_WORDS
};
enum { CCO_WATCHED_WORDS = CCO_SWIFT_TASK };

/* Swift's reference to a serial executor, such as an actor. `identity` is NULL for none. */
typedef struct {
    void *identity;
    uintptr_t implementation;
} cco_swift_executor;

/* Stands in for Swift's record of the current executor. The runtime uses the rest only in records of its own. */
typedef struct {
    cco_swift_executor executor;
    uintptr_t unused[6];
} cco_executor_record;

/* Where a fiber goes when it ends, and what the call that suspended that one returns. */
typedef struct {
    cco_fiber *to;
    uintptr_t value;
} cco_fiber_exit;

typedef cco_fiber_exit (*cco_fiber_main)(cco_fiber *fiber);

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
    struct cco_task_locals *inherited_locals;
    uint8_t pinning;                         /* see task/pin.h */
    int32_t held_locks;                      /* pthread locks; see sync/foreign_calls.c */
    struct cco_foreign_scope *foreign_scope; /* the innermost */

    cco_entry entry;        /* for a wait on one source; between waits `waiter` is NULL and `status` CCO_OK */
    cco_region *own_region; /* a generator's outermost */

    cco_stack stack; /* all NULL for a thread's own */
    union {
        cco_fiber_main main;
        cco_fiber *next_spare; /* see creation.h */
    };
    const char *name;
    cco_site site;
    void *swift_context[2];            /* when the accesses are swapped by runtime calls */
    cco_executor_record lent_executor; /* see lend_executor in fiber.c */
#if CCO_SANITIZED
    void *sanitizer_state;
    const void *sanitizer_bottom;
    size_t sanitizer_size;
#endif
};

typedef struct {
    cco_fiber *first;
    unsigned count;
} cco_spare_fibers;

/* This layer's part of a thread's record. */
typedef struct {
    cco_thread below;
    /* `swift_words`; or, if every switch needs care, words that are never NULL. */
    void **watched_words[CCO_WATCHED_WORDS];
    void **swift_words[CCO_SWIFT_WORDS];
    void *unswapped_word; /* stands in for a word that Swift does not have */
    bool prepared;
    bool swaps_by_calls;
    cco_fiber *switched_from;
    cco_spare_fibers spares[2]; /* see creation.h */
} cco_fiber_state;

CCO_INLINE cco_fiber_state *cco_fibers_of(cco_thread *thread) { return (cco_fiber_state *)thread; }
