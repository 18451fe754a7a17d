/* This library defines functions that belong to the C library, libdispatch and Swift's runtime. The linker prefers a
 * program's own definitions, so every caller comes here first. Outside an exploration each goes on to the original.
 * Those that CoNonblocking needs too are defined by CCoLibc, which is given handlers for them. */
#pragma once

#include "callers.h"
#include "cco_libc.h"

#include <stdatomic.h>
#include <stdbool.h>

#define CCT_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))

/* A sanitizer's runtime calls some of them before it can handle instrumented code. */
#define CCT_REPLACEMENT __attribute__((visibility("default"))) CCO_UNINSTRUMENTED
/* Weak, so that a program which links the other definition statically still links. Thread Sanitizer has weak ones of
 * its own, which would win. */
#if __has_feature(thread_sanitizer)
#define CCT_WEAK_REPLACEMENT CCT_REPLACEMENT
#else
#define CCT_WEAK_REPLACEMENT CCT_REPLACEMENT __attribute__((weak))
#endif

void *cct_find_original(const char *name);

#define CCT_ORIGINAL_OF(function, symbol)                                                                              \
    __extension__({                                                                                                    \
        static void *_Atomic cached;                                                                                   \
        void *found = atomic_load_explicit(&cached, memory_order_relaxed);                                             \
        if (!found) atomic_store_explicit(&cached, found = cct_find_original(symbol), memory_order_relaxed);           \
        (__typeof__(function) *)found;                                                                                 \
    })
#define CCT_ORIGINAL(function) CCT_ORIGINAL_OF(function, #function)
/* The same for a function of CCoLibc's. */
#define CCT_BELOW(function) cco_libc_below[CCO_LIBC_TESTING].function

/* Each sets the handlers of its own file. */
void cct_handle_locks(cco_libc_calls *handlers);
void cct_handle_sleeps(cco_libc_calls *handlers);
void cct_handle_socket_pairs(cco_libc_calls *handlers);
