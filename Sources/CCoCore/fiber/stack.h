/* Guarded stacks that never move, in sizes that are powers of two. */
#pragma once

#include "base/thread.h"

enum {
    CCO_GUARD_SIZE = 64 << 10, /* Swift emits no stack probes, and single frames in Foundation reach 33 KiB */
    CCO_SMALLEST_STACK_CLASS = 16,
    CCO_DEFAULT_STACK_CLASS = 20, /* JSON nested 512 deep takes 861 KiB */
    CCO_THREAD_STACK_CLASS = 23   /* as much as a thread has */
};

typedef struct {
    char *bottom; /* the guard ends here */
    char *top;
    struct cco_slab *slab;
    uint8_t size_class;
} cco_stack;

/* The logarithm of the size that is given for `size` bytes, or for 0 of the default. */
CCO_INLINE uint8_t cco_stack_class(size_t size) {
    if (CCO_LIKELY(size == 0)) return CCO_DEFAULT_STACK_CLASS;
    return size <= (size_t)1 << CCO_SMALLEST_STACK_CLASS ? CCO_SMALLEST_STACK_CLASS : 64 - __builtin_clzl(size - 1);
}

/* The pool that all threads share. On failure the first leaves a reason. */
bool cco_stack_take_from_pool(uint8_t size_class, cco_stack *stack);
void cco_stack_return_to_pool(cco_stack stack);

/* Without the page that staggers it. */
CCO_INLINE size_t cco_stack_size(cco_stack stack) { return (size_t)1 << stack.size_class; }

/* Between a change of 1 and one of -1 no stack is unmapped, so a dump can read one that has just been freed. */
void cco_stacks_keep_mapped(int change);
/* A hook, in loop/background.c, which has the timers: it sees that `trim` is called soon. */
void cco_stacks_trim_later(cco_action trim);
