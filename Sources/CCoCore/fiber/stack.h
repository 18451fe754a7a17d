/* Guarded stacks that never move, in sizes that are powers of two. */
#pragma once

#include "base/base.h"

enum {
    CCO_GUARD_SIZE = 64 << 10, /* Swift emits no stack probes, and single frames in Foundation reach 33 KiB */
    CCO_SMALLEST_STACK_CLASS = 16,
    CCO_DEFAULT_STACK_CLASS = 20 /* JSON nested 512 deep takes 861 KiB */
};

typedef struct {
    char *bottom; /* the guard ends here */
    char *top;
    struct cco_slab *slab;
} cco_stack;

enum { CCO_CACHED_STACKS = 16 };

/* One thread's free stacks of the default size. */
typedef struct cco_stack_cache {
    unsigned count;
    cco_stack stacks[CCO_CACHED_STACKS];
} cco_stack_cache;

/* The logarithm of the size that is given for `size` bytes, or for 0 of the default. */
CCO_INLINE uint8_t cco_stack_class(size_t size) {
    if (CCO_LIKELY(size == 0)) return CCO_DEFAULT_STACK_CLASS;
    return size <= (size_t)1 << CCO_SMALLEST_STACK_CLASS ? CCO_SMALLEST_STACK_CLASS : 64 - __builtin_clzl(size - 1);
}

/* On failure it leaves a reason. */
bool cco_stack_acquire(cco_thread *thread, uint8_t size_class, cco_stack *stack);
void cco_stack_release(cco_thread *thread, cco_stack stack);
void cco_stack_flush_cache(cco_thread *thread);
/* Without the page that staggers it. */
size_t cco_stack_size(cco_stack stack);

/* Gives the pages of the free stacks back to the system. */
void cco_stacks_trim(void);
/* A hook, in loop/background.c, which has the timers: it sees that cco_stacks_trim is called soon. */
void cco_stacks_trim_later(void);
