/* The engine's state for one thread. Records are reused but never freed, since a lock may still be biased to one. */
#pragma once

#include "fiber/fiber.h"

enum { CCO_CACHED_STACKS = 16, CCO_CACHED_COROUTINES = 1024 };

typedef struct cco_deferred cco_deferred;

/* How deeply cco_call_outside is nested, and the calls that it has put off. */
typedef struct {
    unsigned depth;
    cco_deferred *first;
    cco_deferred *last;
} cco_callbacks;

struct cco_thread {
    cco_fiber *fiber; /* running now; first, since the assembly sets it */
    int32_t budget;   /* calls left before the running coroutine must yield */
    uint16_t number;
    bool is_ahead; /* its last wait was for room in a long buffer, so nobody needs it back at once */
    _Atomic(struct cco_lock *) holding; /* see lock.h */
    cco_loop *loop;                     /* the innermost that this thread is running */
    /* `swift_words`; or, if every switch needs care, words that are never NULL. */
    void **watched_words[CCO_SWIFT_WORDS];
    uint64_t random;
    void **swift_words[CCO_SWIFT_WORDS];
    bool prepared;
    bool swaps_by_calls;

    cco_waiter *spare_coroutines;
    unsigned spare_coroutine_count;
    unsigned spare_stack_count;
    cco_stack spare_stacks[CCO_CACHED_STACKS];
    _Atomic long census[CCO_COUNT_KINDS]; /* created here minus destroyed here */

    cco_coroutine *resubmitting; /* see resume.c */
    unsigned resume_depth;
    void *queue_at_resume;
    cco_callbacks callbacks;
    const char *reason;
    bool watched; /* for overflow */
    void *signal_stack;
    void *unswapped_word; /* stands in for a word that Swift does not have */
    cco_fiber *switched_from;

    cco_fiber root;          /* the thread's own stack */
    cco_thread *next;        /* among all records */
    cco_thread *next_unused; /* among those whose thread has exited */
};

extern __attribute__((tls_model("initial-exec"), visibility("hidden"))) _Thread_local cco_thread *cco_thread_record;

/* Volatile, because a compiler would keep a thread-local's address across a switch that changes the thread. */
CCO_INLINE cco_thread *cco_thread_if_attached(void) {
    cco_thread *thread;
#if defined(__x86_64__)
    __asm__ volatile("movq cco_thread_record@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0" : "=r"(thread) : : "memory");
#else
    uintptr_t base;
    __asm__ volatile("mrs %1, tpidr_el0\n\tadrp %0, :gottprel:cco_thread_record\n\t"
                     "ldr %0, [%0, #:gottprel_lo12:cco_thread_record]\n\tldr %0, [%1, %0]"
                     : "=&r"(thread), "=&r"(base)
                     :
                     : "memory");
#endif
    return thread;
}

__attribute__((returns_nonnull)) cco_thread *cco_thread_attach(void);

/* Stale after anything that can suspend. */
CCO_INLINE cco_thread *cco_this_thread(void) {
    cco_thread *thread = cco_thread_if_attached();
    return CCO_LIKELY(thread) ? thread : cco_thread_attach();
}

void cco_thread_prepare_slowly(cco_thread *thread);

/* Before the thread switches to a fiber. */
CCO_INLINE void cco_thread_prepare(cco_thread *thread) {
    if (CCO_UNLIKELY(!thread->prepared)) cco_thread_prepare_slowly(thread);
}

CCO_INLINE void cco_count_add(cco_thread *thread, cco_count kind, long amount) {
    CCO_BUMP(thread->census[kind], amount);
}

/* A number below `bound`, by SplitMix64. */
CCO_INLINE size_t cco_random_below(cco_thread *thread, size_t bound) {
    uint64_t bits = thread->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (size_t)(((bits >> 32) * bound) >> 32);
}

/* A zeroed engine object, counted in the census. */
__attribute__((returns_nonnull)) void *cco_object_create(size_t size);
void cco_object_free(void *object);
