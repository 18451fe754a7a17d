/* The backtrace of another thread, taken in a way that the thread does not notice. */
#pragma once

#include "debug/backtrace.h"

#include <time.h>

enum { CCO_SAMPLED_WORDS = 16 << 10 };

typedef enum { CCO_THREAD_COMPUTES, CCO_THREAD_BLOCKS, CCO_THREAD_AWAITS_LOCK } cco_thread_state;

/* A few registers, and a copy of the top of the stack. */
typedef struct {
    cco_thread_state state;
    uint64_t program_counter; /* 0 if there is no backtrace to be had */
    uint64_t stack_pointer;
    uint64_t frame_pointer; /* this and `link` are 0 when unknown */
    uint64_t link;
    size_t count; /* of `words`, which start at the stack pointer */
    uintptr_t words[CCO_SAMPLED_WORDS];
} cco_sample;

/* On each thread that may be sampled. */
void cco_sample_allow(void);

/* Sets only `state`, and is cheap. */
void cco_sample_glance(cco_sample *sample, pid_t thread);
/* Sets all of it. Only one thread may call this. */
void cco_sample_take(cco_sample *sample, pid_t thread, clockid_t cpu_clock);

/* The caller has locked the symbols, and unwinds one sample before it unlocks them. */
void cco_sample_unwind(const cco_sample *sample, cco_frames *frames);
