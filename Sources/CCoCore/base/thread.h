/* The engine's state for one thread. Records are reused but never freed, since a lock may still be biased to one.
 *
 * The fiber, loop and task layers each keep their own state after it, in a struct that begins with that of the layer
 * below. So one pointer reaches all of them at no cost. */
#pragma once

#include "base/base.h"

struct cco_thread {
    /* What it is running, which every layer reads. */
    cco_fiber *fiber;                 /* first, since the assembly sets it */
    cco_fiber *root;                  /* the thread's own stack */
    cco_loop *loop;                   /* the innermost that this thread is driving, or has lost while it drove */
    _Atomic(cco_fiber *) loop_holder; /* see loop/ownership.h */
    int64_t coarse_now;               /* the time when it last looked, with which it dates waits */
    int32_t budget;                   /* calls left before the running coroutine must yield */

    uint16_t number;
    _Atomic(struct cco_lock *) holding; /* see lock.h */
    uint64_t random;
    _Atomic long census[CCO_COUNT_KINDS]; /* created here minus destroyed here */
    const char *reason;
    char *reason_text; /* the last that was not static */
    _Atomic int tid;   /* the kernel's number for the thread */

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

/* A hook, in task/attach.c, since a record holds parts of several layers. */
CCO_HIDDEN CCO_ASIDE __attribute__((returns_nonnull, cold)) cco_thread *cco_thread_attach(void);

/* For that hook: a zeroed record of `size` bytes that starts with a cco_thread, or one whose thread has exited. */
__attribute__((returns_nonnull)) cco_thread *cco_thread_record_take(size_t size);
void cco_thread_record_retire(cco_thread *thread);
/* The first of all records. The rest follow through `next`, which never changes. */
cco_thread *cco_thread_records(void);

/* As opposed to running or waiting for a CPU. Without /proc it is taken to be. */
bool cco_thread_is_blocked(cco_thread *thread);

/* Stale after anything that can suspend. */
CCO_INLINE cco_thread *cco_this_thread(void) {
    cco_thread *thread = cco_thread_if_attached();
    return CCO_LIKELY(thread) ? thread : cco_thread_attach();
}

CCO_INLINE void cco_count_add(cco_thread *thread, cco_count kind, long amount) {
    CCO_BUMP(thread->census[kind], amount);
}

/* A number below `bound`, by SplitMix64. */
CCO_INLINE size_t cco_random_from(uint64_t *state, size_t bound) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (size_t)(((bits >> 32) * bound) >> 32);
}

CCO_INLINE size_t cco_random_below(cco_thread *thread, size_t bound) { return cco_random_from(&thread->random, bound); }

/* A zeroed engine object, counted in the census. */
__attribute__((returns_nonnull)) void *cco_object_create(size_t size);
void cco_object_free(void *object);
